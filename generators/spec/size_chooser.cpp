#include "generators/spec/size_chooser.h"

#include <algorithm>
#include <cmath>

#include "generators/spec/sizes.h"
#include "support/errors.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

// The product of all free sizes, as a multiple of one tensor's elements.
std::int64_t total_factor(const DrawLimits& limits) {
  if (limits.large_dims || limits.long_dim) return 4;
  return limits.balanced && limits.elements < 1 << 16 ? 64 : 16;
}

}  // namespace

SizeChooser::SizeChooser(ChoiceSource& choices, DrawLimits limits)
    : choices_(choices),
      limits_(std::move(limits)),
      tensor_budget_(limits_.elements),
      total_budget_(limits_.elements * total_factor(limits_)) {}

std::int64_t SizeChooser::size(std::int64_t low, std::int64_t high, std::int64_t multiple,
                               const Value* hint) {
  if (multiple < 1) throw InputError("a size's multiple must be at least 1");
  const std::int64_t least = (std::max<std::int64_t>(low, 0) + multiple - 1) / multiple;
  const std::int64_t most = std::max(least, high / multiple);
  std::int64_t count = 0;
  if (hint != nullptr && hint->is<std::int64_t>()) {
    count = std::clamp(hint->integer() / multiple + (hint->integer() % multiple > 0 ? 1 : 0), least,
                       most);
  } else if (limits_.large_dims || limits_.long_dim) {
    count = outsize_count(std::min(std::max<std::int64_t>(least, 1), most), most, multiple);
  } else if (least > 0 || !limits_.allow_empty || !choices_.percent(35)) {
    const std::int64_t floor = std::min(std::max<std::int64_t>(least, 1), most);
    const std::int64_t budget = std::min(tensor_budget_, total_budget_) / multiple;
    const auto side = static_cast<std::int64_t>(1.25 * std::sqrt(limits_.elements));
    const std::int64_t ceiling =
        std::clamp(limits_.balanced ? std::min(budget, side) : budget, floor, most);
    // Equal sizes let a kernel confuse two dims without any error.
    const bool repeats =
        last_size_ >= floor && last_size_ <= ceiling && choices_.percent(limits_.balanced ? 25 : 5);
    count = repeats ? last_size_
                    : draw_size(choices_, floor, ceiling, limits_.prefer_long || limits_.balanced);
    last_size_ = count;
  }
  tensor_budget_ /= std::max<std::int64_t>(1, count * multiple);
  total_budget_ /= std::max<std::int64_t>(1, count * multiple);
  return count * multiple;
}

std::int64_t SizeChooser::outsize_count(std::int64_t least, std::int64_t most,
                                        std::int64_t multiple) {
  const std::int64_t budget = std::min(tensor_budget_, total_budget_) / multiple;
  const std::int64_t ceiling = std::clamp(budget, least, most);
  // One that cannot be long would only take room from one that can.
  const bool stays_short = limits_.long_dim && most * multiple < std::min(kLeastLongDim, budget);
  if (stays_short || choices_.percent(limits_.long_dim ? 55 : 45))
    return std::min(ceiling, least + choices_.pick({0, 0, 1, 1, 2, 3}));
  if (limits_.long_dim)
    return choices_.percent(60) ? ceiling : choices_.between(std::max(least, ceiling / 4), ceiling);
  return std::max(least,
                  draw_large_size(choices_, least * multiple, ceiling * multiple) / multiple);
}

Value SizeChooser::shape(std::int64_t low_rank, std::int64_t high_rank, std::int64_t low_size,
                         const Value* hint) {
  if (low_rank < 0 || low_rank > high_rank || high_rank > kMaxRank) {
    throw InputError(fmt::format("ranks must lie in order between 0 and {}", kMaxRank));
  }
  if (hint != nullptr && hint->is_dims()) {
    Dims sizes = hint->dims();
    while (std::ssize(sizes) < low_rank) sizes.insert(sizes.begin(), 1);
    while (std::ssize(sizes) > high_rank) sizes.erase(sizes.begin());
    for (std::int64_t& extent : sizes) extent = std::max(extent, low_size);
    return sizes;
  }
  Dims sizes(draw_rank(choices_, low_rank, high_rank));
  for (auto dim = std::ssize(sizes) - 1; dim >= 0; --dim) {
    // Keep some elements for the remaining dims: few when one dim is to be long.
    const std::int64_t reserved =
        limits_.balanced || limits_.large_dims || limits_.long_dim || dim == 0 ? 1
        : limits_.prefer_long ? choices_.pick({1, 2, 3})
                              : std::int64_t{1} << std::min<std::int64_t>(dim, 3);
    const std::int64_t high = std::max<std::int64_t>({2, low_size, tensor_budget_ / reserved});
    sizes[dim] = size(low_size, high, 1, nullptr);
  }
  if (choices_.percent(limits_.balanced ? 30 : 60)) choices_.shuffle(sizes);
  return sizes;
}

}  // namespace layoutfuzz
