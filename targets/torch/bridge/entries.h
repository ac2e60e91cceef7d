// How the bridge's sources fill the table.
#pragma once

#include <stdexcept>
#include <string>

#include "targets/torch/bridge/table.h"

namespace layoutfuzz::bridge {

void add_runtime(LfbTable& table);
void add_tensors(LfbTable& table);
void add_tensor_ops(LfbTable& table);
void add_allocation_hook(LfbTable& table);
void add_operators(LfbTable& table);
void add_fallback_watch(LfbTable& table);

LfbStatus status_of(const std::exception& error);
// A copy that lasts until this thread's next one.
const char* kept(std::string text);

// As an entry of the table: no exception may cross it. The entry's type gives the arguments.
template <auto Function, class... Arguments>
LfbStatus entry(Arguments... arguments) {
  try {
    Function(arguments...);
    return nullptr;
  } catch (const std::exception& error) {
    return status_of(error);
  } catch (...) {
    return status_of(std::runtime_error("the kernel threw something other than a std::exception"));
  }
}

}  // namespace layoutfuzz::bridge
