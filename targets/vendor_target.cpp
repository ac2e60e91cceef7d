#include "targets/vendor_target.h"

#include <algorithm>

#include "targets/torch/cpu_fallback.h"

namespace layoutfuzz {
namespace {

class VendorKernel final : public Kernel {
 public:
  // Only a fallback of `watched` counts, or of any operator when that is empty.
  VendorKernel(std::unique_ptr<Kernel> kernel, std::string watched,
               std::function<void()> synchronize)
      : kernel_(std::move(kernel)),
        watched_(std::move(watched)),
        synchronize_(std::move(synchronize)) {}

  Ending call(const Call& call, const Tensors& tensors, Device device, Tensors& returned) override {
    Ending ending;
    std::optional<Ending> failed_wait;
    const std::vector<std::string> fallbacks = cpu_fallbacks_in([&] {
      ending = kernel_->call(call, tensors, device, returned);
      try {
        synchronize_();
      } catch (const std::exception& error) {
        failed_wait = {Ending::How::kRaised, error.what()};
      }
    });
    if (failed_wait) return *failed_wait;
    const auto fallen = std::ranges::find_if(
        fallbacks, [&](const std::string& name) { return watched_.empty() || name == watched_; });
    fallback_ = fallen == fallbacks.end() ? "" : *fallen + " fell back to the CPU";
    if (fallback_.empty()) return ending;
    // What the CPU's kernel or the fallback refuses says nothing about the device either.
    if (ending.how == Ending::How::kDeclined) return {Ending::How::kCannotRun, fallback_};
    return ending.returned() ? Ending{Ending::How::kNotExercised, fallback_} : ending;
  }

  std::vector<std::string> remarks() const override {
    std::vector<std::string> remarks = kernel_->remarks();
    if (!fallback_.empty()) remarks.push_back(fallback_);
    return remarks;
  }

  LaunchMode launch_mode() const override { return kernel_->launch_mode(); }

 private:
  std::unique_ptr<Kernel> kernel_;
  std::string watched_;
  std::function<void()> synchronize_;
  std::string fallback_;
};

class VendorTarget final : public Target {
 public:
  VendorTarget(std::unique_ptr<Target> target, std::function<void()> synchronize)
      : target_(std::move(target)), synchronize_(std::move(synchronize)) {}

  TargetTraits traits() const override { return target_->traits(); }

  // A user's own kernel has run even if a helper that it calls fell back.
  std::unique_ptr<Kernel> kernel(const Operator& op) override {
    return std::make_unique<VendorKernel>(target_->kernel(op),
                                          is_native_ ? "" : op.schema.base_name(), synchronize_);
  }

 private:
  std::unique_ptr<Target> target_;
  std::function<void()> synchronize_;
  bool is_native_ = target_->traits().is_native;
};

}  // namespace

std::unique_ptr<Target> on_vendor_device(std::unique_ptr<Target> target,
                                         std::function<void()> synchronize) {
  return std::make_unique<VendorTarget>(std::move(target), std::move(synchronize));
}

}  // namespace layoutfuzz
