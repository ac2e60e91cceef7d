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
};

// Lines that assign each tensor to its name. Throws an InputError where that takes helpers.
std::vector<std::string> short_inputs(const Call& call, const std::vector<std::string>& names,
                                      const ShortInputStyle& style, Dependencies& needs);

// What such a script has in the gaps and margins of a tensor's storage.
Bytes filler_of(const Call& call, const Tensor& tensor, bool keeps_poison);
// How many elements come before the storage in its buffer, to misalign it.
std::int64_t shift_of(const Call& call, const Tensor& tensor);

}  // namespace layoutfuzz
