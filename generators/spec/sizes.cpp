#include "generators/spec/sizes.h"

#include <algorithm>
#include <bit>

namespace layoutfuzz {
namespace {

bool is_prime(std::int64_t number) {
  for (std::int64_t divisor = 2; divisor * divisor <= number; ++divisor) {
    if (number % divisor == 0) return false;
  }
  return true;
}

}  // namespace

std::int64_t draw_size(ChoiceSource& choices, std::int64_t low, std::int64_t high,
                       bool prefer_long) {
  if (low >= high) return low;
  if (choices.percent(8)) return std::clamp(choices.verbatim(high + 1), low, high);
  const std::int64_t top = std::bit_width(static_cast<std::uint64_t>(high)) - 1;
  const bool is_long = prefer_long && choices.percent(75);
  const int style = choices.weighted({is_long ? 0 : 32, 36, 10, 6, 16});
  if (style == 0) return std::min(high, low + choices.pick({0, 0, 1, 1, 2, 2, 3, 4}));
  // Few draws may exceed a grid's 65,535 blocks, so most of those that may, do.
  constexpr std::int64_t kGridBits = 16;
  const std::int64_t bits = !is_long ? choices.between(1, top)
                            : top >= kGridBits && choices.percent(70)
                                ? kGridBits
                                : top - choices.below(std::min<std::int64_t>(top, 3));
  const std::int64_t power = std::int64_t{1} << bits;
  std::int64_t size = power + (style == 1 ? choices.pick({0, 1, -1}) : choices.below(power));
  if (style == 3) size = power + power / 2;  // A multiple of small blocks but not of large ones.
  while (style == 2 && !is_prime(size)) ++size;
  return size < low || size > high ? choices.between(low, high) : size;
}

std::int64_t draw_large_size(ChoiceSource& choices, std::int64_t low, std::int64_t high) {
  const std::int64_t power = std::int64_t{64} << choices.weighted({14, 20, 16, 12, 26, 8, 4});
  const std::int64_t size =
      power + (choices.percent(40) ? choices.pick({0, 1, 1, 16, 64}) : choices.below(power));
  return size >= low && size <= high ? size : choices.between(std::max(low, high / 2), high);
}

std::int64_t draw_rank(ChoiceSource& choices, std::int64_t low, std::int64_t high) {
  constexpr std::int64_t kRanks[] = {1, 2, 3, 4, 0, 5, 6, 7, 8};
  for (int attempt = 0; attempt < 4; ++attempt) {
    const std::int64_t rank = kRanks[choices.weighted({18, 32, 22, 14, 3, 6, 3, 1, 1})];
    if (rank >= low && rank <= high) return rank;
  }
  return choices.between(low, high);
}

Value choose_dtype(ChoiceSource& choices, const std::vector<DType>& dtypes, const Value* hint) {
  const auto hinted =
      hint != nullptr && hint->is<std::string>() ? find_dtype(hint->text()) : std::nullopt;
  if (hinted && std::ranges::count(dtypes, *hinted) != 0) return *hint;
  // The first dtype, float32 where there is one, shows faults most sharply.
  return name_of(choices.percent(70) ? choices.pick(dtypes) : dtypes.front());
}

}  // namespace layoutfuzz
