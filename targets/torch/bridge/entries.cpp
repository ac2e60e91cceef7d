#include "targets/torch/bridge/entries.h"

#include <c10/util/Exception.h>

namespace layoutfuzz::bridge {
namespace {

template <class... Types>
bool is_any_of(const c10::Error& error) {
  return ((dynamic_cast<const Types*>(&error) != nullptr) || ...);
}

LfbErrorKind kind_of(const c10::Error& error) {
  if (is_any_of<c10::OutOfMemoryError>(error)) return LFB_OUT_OF_MEMORY;
  const bool is_refusal =
      is_any_of<c10::NotImplementedError, c10::ValueError, c10::TypeError, c10::IndexError>(error);
  return is_refusal ? LFB_REFUSED : LFB_CHECK_FAILED;
}

}  // namespace

LfbStatus status_of(const std::exception& error) {
  thread_local std::string message;
  thread_local LfbError status;
  const auto* own = dynamic_cast<const c10::Error*>(&error);
  message = own == nullptr ? error.what() : own->what_without_backtrace();
  status = {own == nullptr ? LFB_FOREIGN_ERROR : kind_of(*own), message.c_str(),
            kept(error.what())};
  return &status;
}

const char* kept(std::string text) {
  thread_local std::string last;
  last = std::move(text);
  return last.c_str();
}

}  // namespace layoutfuzz::bridge

const LfbTable* layoutfuzz_bridge() {
  static const LfbTable table = [] {
    using namespace layoutfuzz::bridge;
    LfbTable filled{};
    for (const auto add : {add_runtime, add_tensors, add_tensor_ops, add_allocation_hook,
                           add_operators, add_fallback_watch})
      add(filled);
    return filled;
  }();
  return &table;
}
