// Notes each operator that enters PyTorch's boxed CPU fallback. That fallback, and nothing else,
// begins by calling aten::_to_cpu.
#include <ATen/record_function.h>

#include "targets/torch/bridge/entries.h"

struct LfbFallbackWatch {
  void* context;
  void (*add)(void* context, const char* name);
  at::CallbackHandle handle;
  std::vector<std::string> stack;
};

namespace layoutfuzz::bridge {
namespace {

thread_local LfbFallbackWatch* watching = nullptr;

std::unique_ptr<at::ObserverContext> enter_operator(const at::RecordFunction& function) {
  if (watching == nullptr) return nullptr;  // PyTorch copies callbacks to its other threads.
  if (std::string_view(function.name()) == "aten::_to_cpu" && !watching->stack.empty())
    watching->add(watching->context, watching->stack.back().c_str());
  watching->stack.emplace_back(function.name());
  return nullptr;
}

void leave_operator(const at::RecordFunction&, at::ObserverContext*) {
  if (watching != nullptr && !watching->stack.empty()) watching->stack.pop_back();
}

void watch_fallbacks(void* context, void (*add)(void*, const char*), LfbFallbackWatch** watch) {
  const at::CallbackHandle handle =
      at::addThreadLocalCallback(at::RecordFunctionCallback(enter_operator, leave_operator)
                                     .scopes({at::RecordScope::FUNCTION}));
  *watch = watching = new LfbFallbackWatch{context, add, handle, {}};
}

void release_fallback_watch(LfbFallbackWatch* watch) {
  at::removeCallback(watch->handle);
  watching = nullptr;
  delete watch;
}

}  // namespace

void add_fallback_watch(LfbTable& table) {
  table.watch_fallbacks = entry<watch_fallbacks>;
  table.release_fallback_watch = release_fallback_watch;
}

}  // namespace layoutfuzz::bridge
