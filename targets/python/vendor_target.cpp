#include "targets/python/vendor_target.h"

#include <ATen/record_function.h>

#include <algorithm>

namespace layoutfuzz {
namespace {

// While it lives, notes each operator that enters PyTorch's boxed CPU fallback. That fallback, and
// nothing else, begins by calling aten::_to_cpu.
class FallbackWatch {
 public:
  FallbackWatch()
      : handle_(at::addThreadLocalCallback(
            at::RecordFunctionCallback(enter, leave).scopes({at::RecordScope::FUNCTION}))) {
    current = this;
  }
  ~FallbackWatch() {
    at::removeCallback(handle_);
    current = nullptr;
  }
  FallbackWatch(const FallbackWatch&) = delete;
  FallbackWatch& operator=(const FallbackWatch&) = delete;

  const std::vector<std::string>& fallen() const { return fallen_; }

 private:
  static std::unique_ptr<at::ObserverContext> enter(const at::RecordFunction& function) {
    if (current == nullptr) return nullptr;  // PyTorch copies callbacks to its other threads.
    std::vector<std::string>& stack = current->stack_;
    if (std::string_view(function.name()) == "aten::_to_cpu" && !stack.empty())
      current->fallen_.push_back(stack.back());
    stack.emplace_back(function.name());
    return nullptr;
  }
  static void leave(const at::RecordFunction&, at::ObserverContext*) {
    if (current != nullptr && !current->stack_.empty()) current->stack_.pop_back();
  }

  static inline thread_local FallbackWatch* current = nullptr;
  at::CallbackHandle handle_;
  std::vector<std::string> stack_;
  std::vector<std::string> fallen_;
};

class VendorKernel final : public Kernel {
 public:
  // Only a fallback of `watched` counts, or of any operator when that is empty.
  VendorKernel(std::unique_ptr<Kernel> kernel, std::string watched,
               std::function<void()> synchronize)
      : kernel_(std::move(kernel)),
        watched_(std::move(watched)),
        synchronize_(std::move(synchronize)) {}

  Ending call(const Call& call, const Tensors& tensors, c10::Device device,
              Tensors& returned) override {
    const FallbackWatch watch;
    Ending ending = kernel_->call(call, tensors, device, returned);
    try {
      synchronize_();
    } catch (const std::exception& error) {
      return {Ending::How::kRaised, error.what()};
    }
    const auto fallen = std::ranges::find_if(watch.fallen(), [&](const std::string& name) {
      return watched_.empty() || name == watched_;
    });
    fallback_ = fallen == watch.fallen().end() ? "" : *fallen + " fell back to the CPU";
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
