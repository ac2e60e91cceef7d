#include "targets/target.h"

#include <ATen/ops/empty.h>
#include <c10/core/impl/VirtualGuardImpl.h>
#include <torch/version.h>
#include <unistd.h>

#include "generators/spec/target_name.h"
#include "support/json.h"
#include "support/text.h"
#include "targets/library/library_target.h"
#include "targets/native.h"

namespace layoutfuzz {

std::unique_ptr<Target> Host::load(const std::string& target) {
  if (target == "aten") return make_native_target();
  const Scheme scheme = parse_target_name(target).scheme;
  if (scheme == Scheme::kLibrary) return load_library_target(target);
  if (target == "flaggems" || target == "cutlass" || scheme == Scheme::kPython) {
    throw CannotTest("the target '" + target +
                     "' needs Python, and this layoutfuzz was built without it");
  }
  throw InputError("unknown target '" + target + "'; write " + kTargetForms);
}

c10::Device Host::open_device(const std::string& name) {
  try {
    const c10::Device named(name);
    if (named.is_cpu()) return c10::kCPU;
    const c10::Device device = at::empty({1}, at::TensorOptions(named)).device();
    const c10::impl::VirtualGuardImpl backend(device.type());
    backend.setDevice(device);
    at::empty({1}, at::TensorOptions(device)).cpu();
    return device;
  } catch (const std::exception& error) {
    const std::string message = error.what();
    throw CannotTest(fmt::format("the device '{}' is not available: {}", name,
                                 message.substr(0, message.find('\n')).substr(0, 200)));
  }
}

Json Host::environment() const { return {{"packages", {{"torch", {{"version", TORCH_VERSION}}}}}}; }

Json Host::loaded_code() const { return Json::object(); }

int Host::fork() { return ::fork(); }

}  // namespace layoutfuzz
