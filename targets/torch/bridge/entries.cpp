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

LfbStatus error_status(LfbErrorKind kind, const char* message, const char* text) {
  thread_local std::string last_message;
  thread_local LfbError error;
  last_message = message;
  error = {kind, last_message.c_str(), kept(text)};
  return &error;
}

}  // namespace

LfbStatus current_error() noexcept {
  try {
    throw;
  } catch (const c10::Error& error) {
    return error_status(kind_of(error), error.what_without_backtrace(), error.what());
  } catch (const std::exception& error) {
    return error_status(LFB_FOREIGN_ERROR, error.what(), error.what());
  } catch (...) {
    const char* message = "the kernel threw something other than a std::exception";
    return error_status(LFB_FOREIGN_ERROR, message, message);
  }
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
