#include "targets/torch/cpu_fallback.h"

#include <ATen/record_function.h>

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

}  // namespace

std::vector<std::string> cpu_fallbacks_in(const std::function<void()>& work) {
  const FallbackWatch watch;
  work();
  return watch.fallen();
}

}  // namespace layoutfuzz
