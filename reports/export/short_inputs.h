// A call's tensors as a person would build them: one line each, with no helper.
#pragma once

#include <optional>
#include <set>

#include "generators/case/call.h"
#include "reports/export/dependencies.h"

namespace layoutfuzz {

inline constexpr const char* kBufferName = "buffer";

struct ShortInputStyle {
  std::string device;
  bool keeps_poison = false;
  std::set<std::size_t> with_margins;        // Storages.
  std::optional<std::size_t> named_storage;  // It is the flat variable kBufferName.
  std::set<std::size_t> differentiated;      // Tensors.
  std::set<std::size_t> randomised;          // Tensors for which is_worth_randomising() holds.
};

// Lines that assign each tensor to its name. Throws an InputError where that takes helpers.
std::vector<std::string> short_inputs(const Call& call, const std::vector<std::string>& names,
                                      const ShortInputStyle& style, Dependencies& needs);

// Whether its values would take several lines, and random ones could stand in for them.
bool is_worth_randomising(const Call& call, std::size_t tensor);

// What such a script has in the gaps and margins of a tensor's storage.
Bytes filler_of(const Call& call, const Tensor& tensor, bool keeps_poison);
// How many elements come before the storage in its buffer, to misalign it.
std::int64_t shift_of(const Call& call, const Tensor& tensor);

}  // namespace layoutfuzz
