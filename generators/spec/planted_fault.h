// The targets of the self-check: a clone of a float32 vector, right or with one fault.
#pragma once

#include <optional>
#include <string>

namespace layoutfuzz {

enum class PlantedFault : std::uint8_t {
  kNone,
  kWrongValue,
  kReadPastInput,
  kWritePastInput,
  kChangedInput,
  kUnwrittenResult,
  kWritePastResult,
  kMaskedOverRead,
};

inline std::string target_with(PlantedFault fault) {
  return "self-check-" + std::to_string(static_cast<int>(fault));
}

inline std::optional<PlantedFault> planted_fault_of(const std::string& target) {
  for (int number = 0; number <= static_cast<int>(PlantedFault::kMaskedOverRead); ++number) {
    if (target == target_with(static_cast<PlantedFault>(number)))
      return static_cast<PlantedFault>(number);
  }
  return std::nullopt;
}

}  // namespace layoutfuzz
