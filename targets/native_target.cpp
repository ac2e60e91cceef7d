#include "targets/native_target.h"

#include "support/errors.h"
#include "targets/torch/dispatcher.h"

namespace layoutfuzz {
namespace {

class NativeTarget final : public Target {
 public:
  TargetTraits traits() const override {
    std::vector<std::string> names = dispatcher_names();
    std::erase_if(names, [](const std::string& name) { return !name.starts_with("aten::"); });
    return {.is_native = true, .idle_modes = kPythonModes, .operators = std::move(names)};
  }

  std::unique_ptr<Kernel> kernel(const Operator& op) override {
    std::unique_ptr<Kernel> native = make_dispatcher_kernel(op.name());
    if (!native) throw CannotTest("PyTorch has no operator " + op.name());
    return native;
  }
};

}  // namespace

std::unique_ptr<Target> make_native_target() { return std::make_unique<NativeTarget>(); }

}  // namespace layoutfuzz
