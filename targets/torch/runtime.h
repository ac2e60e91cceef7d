// LibTorch's process-wide state, and its devices.
#pragma once

#include <functional>
#include <string>

#include "oracles/memory/device.h"

namespace layoutfuzz {

std::string torch_version();

// Sets the number of threads, and turns off warnings and backtraces.
void configure_torch(int threads);

// Initialises the device and makes it the current one. Throws CannotTest.
Device open_torch_device(const std::string& name);
// "cuda:0"
std::string name_of(Device device);

// A vendor's backend may implement none.
bool has_events(Device device);
// How long `work` keeps the device's current stream busy.
double seconds_by_events(Device device, const std::function<void()>& work);

}  // namespace layoutfuzz
