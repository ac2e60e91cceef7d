#include "targets/target.h"

#include <unistd.h>

#include "generators/spec/target_name.h"
#include "support/json.h"
#include "targets/library/library_target.h"
#include "targets/native_target.h"
#include "targets/planted_target.h"
#include "targets/torch/runtime.h"

namespace layoutfuzz {

std::unique_ptr<Target> Host::load(const std::string& target) {
  if (target == "aten") return make_native_target();
  if (const auto fault = planted_fault_of(target)) return make_planted_target(*fault);
  const Scheme scheme = parse_target_name(target).scheme;
  if (scheme == Scheme::kLibrary) return load_library_target(target);
  if (target == "flaggems" || target == "cutlass" || target == "specs" || scheme != Scheme::kNone) {
    throw CannotTest("the target '" + target +
                     "' needs Python, and this layoutfuzz was built without it");
  }
  throw InputError("unknown target '" + target + "'; write " + kTargetForms);
}

Device Host::open_device(const std::string& name) { return open_torch_device(name); }

Json Host::environment() const {
  return {{"packages", {{"torch", {{"version", torch_version()}}}}}};
}

Json Host::limits() const { return Json::object(); }

Json Host::loaded_code() const { return Json::object(); }

int Host::fork() { return ::fork(); }

}  // namespace layoutfuzz
