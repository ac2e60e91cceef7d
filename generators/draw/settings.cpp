#include "generators/draw/settings.h"

#include <algorithm>
#include <array>

#include "support/errors.h"
#include "support/text.h"

namespace layoutfuzz {

void Checks::turn_off(const std::string& name) {
  std::vector<std::string> known;
  for (const auto& [own, member] : {std::pair("extreme_values", &Checks::extreme_values),
                                    std::pair("dead_elements", &Checks::dead_elements),
                                    std::pair("large_dims", &Checks::large_dims),
                                    std::pair("generic_kernels", &Checks::generic_kernels)}) {
    if (known.emplace_back(own) == name) this->*member = false;
  }
  for (int index = 1; index < kCallModeCount; ++index) {
    const auto mode = static_cast<CallMode>(index);
    if (known.emplace_back(name_of(mode)) == name) modes &= ~modes_of(mode);
  }
  if (std::ranges::count(known, name) == 0) {
    throw InputError(fmt::format("unknown check '{}'{} (the checks are {})", name,
                                 did_you_mean(name, known), join(known)));
  }
}

bool is_miscomputed_by_interpreter(DType dtype) {
  return dtype == DType::kBFloat16 || dtype == DType::kFloat8E4M3 || dtype == DType::kFloat8E5M2;
}

std::vector<DType> usable_dtypes(const Operator& op, const DrawSettings& settings) {
  std::vector<DType> dtypes =
      settings.dtypes.empty() ? op.dtypes : common_dtypes(op.dtypes, settings.dtypes);
  // With no other dtype the cases stay, and each says why it could not run.
  if (settings.is_interpreted && !std::ranges::all_of(dtypes, is_miscomputed_by_interpreter))
    std::erase_if(dtypes, is_miscomputed_by_interpreter);
  return dtypes;
}

}  // namespace layoutfuzz
