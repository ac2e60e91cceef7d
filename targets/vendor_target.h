// A target on a vendor's PrivateUse1 device. Such a backend silently runs on the CPU whatever it
// has no kernel for, and that must not count as a pass.
#pragma once

#include "targets/target.h"

namespace layoutfuzz {

// `synchronize` is the backend's own, and throws a std::exception when the device has failed.
std::unique_ptr<Target> on_vendor_device(std::unique_ptr<Target> target,
                                         std::function<void()> synchronize);

}  // namespace layoutfuzz
