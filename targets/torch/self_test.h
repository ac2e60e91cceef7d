// A fork of PyTorch may differ in ways that no header shows, so each worker tries its bridge first.
#pragma once

namespace layoutfuzz {

// On the CPU: a view, a call of the dispatcher, and an allocation. Throws CannotTest.
void test_bridge();

}  // namespace layoutfuzz
