#include "generators/spec/lengths.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "generators/spec/arithmetic.h"
#include "generators/spec/sizes.h"
#include "support/errors.h"

namespace layoutfuzz {
namespace {

constexpr std::int64_t kLongestSequence = INT32_MAX;

// The first sequence takes the growth, so that in an enlarged call the others start at large
// offsets.
void grow_first(Dims& lengths, std::int64_t total, std::int64_t high) {
  const auto first = std::ranges::find_if(lengths, [](std::int64_t length) { return length > 0; });
  if (first != lengths.end()) *first = std::min(high, *first + total - sum_of(lengths));
}

Dims draw_lengths(const Invocation& call, std::int64_t count, std::int64_t low, std::int64_t high) {
  ChoiceSource& choices = call.choices();
  const int share_of_shortest = choices.pick({0, 0, 25, 60});
  Dims lengths(count);
  for (std::int64_t& length : lengths) {
    length = choices.percent(share_of_shortest)
                 ? low
                 : draw_size(choices, std::min(std::max<std::int64_t>(low, 1), high), high, false);
  }
  return lengths;
}

}  // namespace

std::int64_t sum_of(const Dims& lengths) {
  return std::reduce(lengths.begin(), lengths.end(), std::int64_t{0});
}

void fit_to_total(Dims& lengths, std::int64_t total, std::int64_t high) {
  for (std::int64_t excess = sum_of(lengths) - total; excess > 0;) {
    const std::int64_t longest = std::ranges::max(lengths);
    const std::int64_t step = std::max<std::int64_t>(1, excess / std::ssize(lengths));
    const std::int64_t cap = std::max<std::int64_t>(longest - step, 0);
    for (auto length = lengths.rbegin(); length != lengths.rend(); ++length) {
      const std::int64_t cut = std::clamp<std::int64_t>(*length - cap, 0, excess);
      *length -= cut;
      excess -= cut;
    }
  }
  for (std::int64_t missing = total - sum_of(lengths); missing > 0;) {
    const auto longest_with_room = std::ranges::max_element(
        lengths, {}, [&](std::int64_t length) { return length < high ? length : -1; });
    const std::int64_t room = *longest_with_room < high ? high - *longest_with_room : missing;
    *longest_with_room += std::min(room, missing);
    missing -= std::min(room, missing);
  }
}

Value choose_lengths(const Invocation& call) {
  const std::int64_t count = call[0].integer();
  if (count < 0 || count > kMaxListLength) throw InputError("lengths() is given no usable count");
  if (count == 0) return Dims();
  const std::int64_t low = std::clamp<std::int64_t>(call.integer_or(1, 0), 0, kLongestSequence);
  const std::int64_t high = std::clamp(call.integer_or(2, kLongestSequence), low, kLongestSequence);
  std::int64_t total = std::min(call.integer_or(3, -1), kLongestSequence);
  const Value* hinted_sum = call.evaluator.hint_of_sum();
  if (total < 0 && hinted_sum != nullptr && hinted_sum->is<std::int64_t>())
    total = std::clamp(hinted_sum->integer(), count * low, count * high);

  Dims lengths;
  if (call.hint != nullptr && call.hint->is_dims()) {
    lengths = call.hint->dims();
    lengths.resize(count, 1);
    for (std::int64_t& length : lengths) length = std::clamp(length, low, high);
    if (total >= 2 * sum_of(lengths)) grow_first(lengths, total, high);
  } else {
    // The sum is one size of a tensor, whose other sizes need room too.
    const auto room = static_cast<std::int64_t>(4 * std::sqrt(call.evaluator.limits().elements));
    const std::int64_t typical = 2 * (total < 0 ? room : total) / count;
    lengths = draw_lengths(call, count, low, std::min(high, std::max(low + 2, typical)));
  }
  if (total >= 0) fit_to_total(lengths, total, high);
  return lengths;
}

Dims offsets_of(const Dims& lengths) {
  Dims offsets{0};
  for (const std::int64_t length : lengths)
    offsets.push_back(offsets.back() + std::clamp<std::int64_t>(length, 0, kLongestSequence));
  return offsets;
}

Dims lengths_between(const Dims& offsets) {
  Dims lengths;
  for (std::size_t i = 1; i < offsets.size(); ++i) {
    const auto at = [&](std::size_t j) { return std::clamp(offsets[j], {}, kLongestSequence); };
    lengths.push_back(std::max<std::int64_t>(at(i) - at(i - 1), 0));
  }
  return lengths;
}

}  // namespace layoutfuzz
