// What decides a campaign's cases, besides the operator.
#pragma once

#include <string>
#include <vector>

#include "generators/case/call_mode.h"
#include "generators/spec/operator.h"

namespace layoutfuzz {

inline constexpr std::int64_t kGroupSize = 8;
// Where compiling is rationed, a group has further variants, for the kernel that it has compiled.
inline constexpr std::int64_t kRationedGroupSize = 6 * kGroupSize;
// Under rationing, this many groups after the first each try a dtype that chance would rarely give.
inline constexpr std::int64_t kSweptDTypes = 6;
inline constexpr std::int64_t kDefaultMaxElements = 1 << 18;
inline constexpr std::int64_t kDefaultMaxOutsizeElements = 1 << 20;

// The checks of docs/checks.md that the generator has a part in.
struct Checks {
  ModeSet modes = 0;
  bool extreme_values = true;
  bool dead_elements = true;
  bool large_dims = true;
  bool generic_kernels = true;  // No check, but a way of running more of them.

  // Throws an InputError for an unknown name.
  void turn_off(const std::string& name);
  bool has(CallMode mode) const { return (modes & modes_of(mode)) != 0; }
  bool operator==(const Checks&) const = default;
};

struct DrawSettings {
  std::uint64_t seed = 0;
  std::int64_t max_elements = kDefaultMaxElements;
  std::vector<DType> dtypes;     // Empty for all.
  std::int64_t large_bytes = 0;  // See draw_layout.
  bool guard = false;
  bool vary_tuning = false;
  Checks checks;
  // In place of `max_elements` for an outsize case, which the interpreter may give up on.
  std::int64_t max_outsize_elements = kDefaultMaxOutsizeElements;
  bool is_interpreted = false;  // Triton's interpreter runs the kernels.
  bool is_on_gpu = false;
  bool launches_triton = false;
  bool is_timed = false;  // The number of cases is not fixed.
  std::int64_t group_size = kGroupSize;

  // Whether cases are passed over to save compiling, so that which ones run depends on the clock.
  bool rations_compiling() const { return is_timed && launches_triton && !is_interpreted; }
  bool allows_generic_kernels() const { return rations_compiling() && checks.generic_kernels; }
  bool has_further_variants() const { return group_size > kGroupSize; }
  bool is_further_variant(std::int64_t number) const { return number % group_size >= kGroupSize; }
  bool operator==(const DrawSettings&) const = default;
};

// Triton's interpreter does arithmetic on the raw bits of these.
bool is_miscomputed_by_interpreter(DType dtype);

// Those of the operator's dtypes that the settings allow.
std::vector<DType> usable_dtypes(const Operator& op, const DrawSettings& settings);

}  // namespace layoutfuzz
