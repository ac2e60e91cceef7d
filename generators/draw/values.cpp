#include "generators/draw/values.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <map>
#include <numeric>
#include <set>
#include <tuple>
#include <utility>

#include "generators/case/choice_source.h"
#include "generators/case/same_bytes.h"
#include "generators/draw/matrices.h"

namespace layoutfuzz {
namespace {

constexpr std::int64_t kCoarsePoints = 256;  // As many as bfloat16 tells apart.
constexpr std::int64_t kFinePoints = 4096;
constexpr std::int64_t kPoolBlocks = 16;

struct Range {
  double low;
  double high;
};

Range range_of(DType dtype, const ValueRule& rule) {
  const double reach = is_inexact(dtype) ? 4 : 60;
  const double low = rule.min.value_or(std::min(-reach, rule.max.value_or(0) - reach));
  const double high = rule.max.value_or(std::max(reach, low + reach));
  Range range{std::max(low, info(dtype).lowest), std::min(high, info(dtype).highest)};
  if (!is_inexact(dtype)) range = {std::ceil(range.low), std::floor(range.high)};
  range.high = std::max(range.low, range.high);
  return range;
}

// Shuffled copies of a grid, already encoded: drawing a tensor is then a few copies.
struct Pool {
  std::int64_t points = 0;
  Bytes blocks;
};

Pool make_pool(DType dtype, Range range, bool nonzero, std::int64_t points) {
  std::vector<double> grid;
  const double step =
      is_inexact(dtype) ? (range.high - range.low) / static_cast<double>(points) : 1;
  for (std::int64_t i = 0; i < points && range.low + static_cast<double>(i) * step <= range.high;
       ++i) {
    const double value = range.low + static_cast<double>(i) * step;
    if (value != 0 || !nonzero) grid.push_back(value);
  }
  if (grid.empty()) grid.push_back(range.high);
  Pool pool{std::ssize(grid), Bytes(grid.size() * kPoolBlocks * element_bytes(dtype))};
  ChoiceSource choices(1);
  std::byte* element = pool.blocks.data();
  for (int block = 0; block < kPoolBlocks; ++block) {
    choices.shuffle(grid);
    for (const double value : grid) {
      write_number(dtype, element, {value, choices.pick(grid)});
      element += element_bytes(dtype);
    }
  }
  return pool;
}

void fill_from_pool(Bytes& values, DType dtype, const ValueRule& rule, ChoiceSource& choices) {
  thread_local std::map<std::tuple<DType, double, double, bool, std::int64_t>, Pool> pools;
  const Range range = range_of(dtype, rule);
  const std::int64_t bytes = element_bytes(dtype);
  const bool fine = std::ssize(values) >= kCoarsePoints * bytes && info(dtype).precision >= 24;
  const std::int64_t points = fine ? kFinePoints : kCoarsePoints;
  if (pools.size() > 256) pools.clear();  // A spec can compute ever new ranges.
  Pool& pool = pools[{dtype, range.low, range.high, rule.nonzero, points}];
  if (pool.points == 0) pool = make_pool(dtype, range, rule.nonzero, points);
  for (std::int64_t done = 0; done < std::ssize(values);) {
    const std::byte* block = pool.blocks.data() + choices.below(kPoolBlocks) * pool.points * bytes;
    const std::int64_t turn = choices.below(pool.points) * bytes;
    for (const auto& [start, length] :
         {std::pair(turn, pool.points * bytes - turn), std::pair(std::int64_t{0}, turn)}) {
      const std::int64_t count = std::min(length, std::ssize(values) - done);
      std::memcpy(values.data() + done, block + start, count);
      done += count;
    }
  }
}

// Positions of the lines along a dim; without a dim, the whole tensor is one line.
template <class Visit>
void for_each_line(const Dims& sizes, std::optional<std::int64_t> dim, Visit visit) {
  const bool whole = !dim || sizes.empty();
  const std::int64_t length = whole ? product(sizes) : sizes[*dim];
  const std::int64_t step = whole ? 1 : Layout::packed(sizes).strides[*dim];
  Dims line(length);
  for (std::int64_t i = 0; length > 0 && i < product(sizes) / length; ++i) {
    for (std::int64_t j = 0; j < length; ++j) line[j] = (i / step * length + j) * step + i % step;
    visit(line);
  }
}

// Whole numbers: unique ones by a partial shuffle, others at random.
std::vector<double> draw_integers(const Dims& sizes, Range range, const ValueRule& rule,
                                  ChoiceSource& choices) {
  const auto count = static_cast<std::int64_t>(std::min(range.high - range.low + 1, 0x1p40));
  std::vector<double> numbers(product(sizes));
  for_each_line(sizes, rule.unique_along, [&](const Dims& line) {
    std::map<std::int64_t, std::int64_t> swapped;
    const auto at = [&](std::int64_t slot) {
      return swapped.contains(slot) ? swapped[slot] : slot;
    };
    for (std::int64_t i = 0; i < std::ssize(line); ++i) {
      const bool unique = (rule.unique || rule.unique_along) && i < count;
      const std::int64_t slot = choices.between(unique ? i : 0, count - 1);
      numbers[line[i]] = range.low + static_cast<double>(unique ? at(slot) : slot);
      if (unique) swapped[slot] = at(i);
      if (rule.padding && !unique && (rule.unique || rule.unique_along))
        numbers[line[i]] = *rule.padding;
      if (rule.nonzero && numbers[line[i]] == 0)
        numbers[line[i]] = range.high != 0 ? range.high : range.low;
    }
  });
  return numbers;
}

void encode(Bytes& values, DType dtype, const std::vector<double>& numbers) {
  const std::size_t bytes = element_bytes(dtype);
  for (std::size_t i = 0; i * bytes < values.size(); ++i)
    write_number(dtype, &values[i * bytes], numbers[i % numbers.size()]);
}

void make_ties(Bytes& values, std::int64_t bytes, ChoiceSource& choices) {
  const std::int64_t count = std::ssize(values) / bytes;
  const std::int64_t kept = std::min(choices.between(2, 4), std::max<std::int64_t>(1, count - 1));
  for (std::int64_t i = kept; i < count; ++i)
    std::memcpy(&values[i * bytes], &values[choices.below(kept) * bytes], bytes);
}

void sprinkle_specials(Bytes& values, DType dtype, const ValueRule& rule, ChoiceSource& choices) {
  const Range range = range_of(dtype, rule);
  std::vector<double> specials;
  if (!rule.nonzero && range.low <= 0 && range.high >= 0) specials = {0.0, -0.0};
  if (!rule.finite && info(dtype).category == Category::kFloat) {
    specials.insert(specials.end(), {NAN, NAN});
    if (!rule.max && dtype != DType::kFloat8E4M3) specials.push_back(INFINITY);
    if (!rule.min && dtype != DType::kFloat8E4M3) specials.push_back(-INFINITY);
  }
  const std::int64_t count = std::ssize(values) / element_bytes(dtype);
  // Few, so that most rows of a reduction still prove something.
  for (std::int64_t left = std::min<std::int64_t>(1 + count / 8, choices.between(1, 6));
       left > 0 && !specials.empty(); --left) {
    const double special = choices.pick(specials);
    write_number(dtype, &values[choices.below(count) * element_bytes(dtype)], special);
  }
}

// The only special value among a spec's own choices is the other zero.
void negate_some_zeros(Bytes& values, DType dtype, ChoiceSource& choices) {
  for (std::size_t at = 0; is_inexact(dtype) && at < values.size(); at += element_bytes(dtype)) {
    if (read_number(dtype, &values[at]) == 0.0 && choices.percent(50))
      write_number(dtype, &values[at], -0.0);
  }
}

ValueRule of_one_sign(ValueRule rule, DType dtype, ValueStyle style) {
  if (rule.min || rule.max || info(dtype).lowest >= 0) return rule;
  (style == ValueStyle::kNegative ? rule.max : rule.min) = style == ValueStyle::kNegative ? -1 : 1;
  return rule;
}

// Past the integers that the next narrower type holds, and the float of the same width, or float32.
double large_unit(DType dtype) {
  const std::int64_t bytes = is_inexact(dtype) ? 0 : element_bytes(dtype);
  return bytes == 8 ? 0x1p40 : bytes == 4 ? 0x1p28 : bytes == 2 ? 0x1p13 : 0;
}

// Some then differ only in their high bits, and some only in their low ones.
void add_high_bits(Bytes& values, DType dtype, ChoiceSource& choices) {
  const double unit = large_unit(dtype);
  for (std::size_t at = 0; unit != 0 && at < values.size(); at += element_bytes(dtype)) {
    const double high = unit * choices.pick({-2, 2, 3});
    write_number(dtype, &values[at], read_number(dtype, &values[at]) + high);
  }
}

void sort_rows(Bytes& values, DType dtype, const Dims& sizes) {
  std::vector<double> numbers(product(sizes));
  for (std::size_t i = 0; i < numbers.size(); ++i)
    numbers[i] = read_number(dtype, &values[i * element_bytes(dtype)]).real();
  const std::int64_t width = sizes.empty() ? 1 : sizes.back();
  for (auto row = numbers.begin(); row != numbers.end(); row += width) std::sort(row, row + width);
  encode(values, dtype, numbers);
}

void wrap_into_columns(Bytes& values, DType dtype, const ValueRule& rule) {
  const double low = rule.min.value_or(0);
  for (std::size_t i = 0; i * element_bytes(dtype) < values.size(); ++i) {
    std::byte* element = &values[i * element_bytes(dtype)];
    const double count = std::max(rule.column_max[i % rule.column_max.size()] - low, 0.0) + 1;
    write_number(dtype, element, low + std::fmod(read_number(dtype, element).real() - low, count));
  }
}

// None, one, some, the end of each row, or all.
void add_padding(Bytes& values, DType dtype, const Dims& sizes, double padding,
                 ChoiceSource& choices) {
  const int style = choices.weighted({25, 20, 25, 22, 8});
  const std::int64_t count = product(sizes);
  const std::int64_t width = sizes.empty() ? 1 : sizes.back();
  const std::int64_t chosen = choices.below(count);
  std::int64_t used = width;
  for (std::int64_t i = 0; style != 0 && i < count; ++i) {
    if (style == 3 && i % width == 0) used = choices.below(width + 1);
    const bool pads = style == 1   ? i == chosen
                      : style == 2 ? choices.percent(40)
                                   : style == 4 || i % width >= used;
    if (pads) write_number(dtype, &values[i * element_bytes(dtype)], padding);
  }
}

bool lines_hold(const Tensor& tensor, const ValueRule& rule) {
  const auto pads = [&](std::int64_t i) { return tensor.at(i).real() == rule.padding; };
  bool holds = true;
  if (rule.unique || rule.unique_along) {
    for_each_line(tensor.layout.sizes, rule.unique_along, [&](const Dims& line) {
      std::set<double> seen;
      for (const std::int64_t position : line)
        holds = holds && (pads(position) || seen.insert(tensor.at(position).real()).second);
    });
  }
  for (std::int64_t i = 1; rule.sorted && i < tensor.layout.numel(); ++i) {
    holds = holds && (i % tensor.layout.sizes.back() == 0 || pads(i - 1) || pads(i) ||
                      tensor.at(i - 1).real() <= tensor.at(i).real());
  }
  return holds;
}

}  // namespace

std::shared_ptr<const Bytes> draw_values(DType dtype, const Dims& sizes, const ValueRule& rule,
                                         ValueStyle style, std::uint64_t seed) {
  if (rule.example) return rule.example;
  if (style == ValueStyle::kNegative || style == ValueStyle::kPositive)
    return draw_values(dtype, sizes, of_one_sign(rule, dtype, style), ValueStyle::kDistinct, seed);
  auto values = std::make_shared<Bytes>(product(sizes) * element_bytes(dtype));
  if (values->empty()) return values;
  ChoiceSource choices(seed);
  if (rule.matrix)
    return std::make_shared<const Bytes>(draw_matrices(dtype, sizes, *rule.matrix, choices));
  if (!rule.required.empty()) {
    encode(*values, dtype, rule.required);
    return values;
  }
  if (!rule.choices.empty()) {
    std::vector<double> numbers(product(sizes));
    for (double& number : numbers) number = choices.pick(rule.choices);
    encode(*values, dtype, numbers);
  } else if (rule.unique || rule.unique_along || dtype == DType::kBool ||
             (!is_inexact(dtype) && rule.max)) {
    encode(*values, dtype, draw_integers(sizes, range_of(dtype, rule), rule, choices));
  } else {
    fill_from_pool(*values, dtype, rule, choices);
  }
  if (style == ValueStyle::kTies && !rule.unique && !rule.unique_along)
    make_ties(*values, element_bytes(dtype), choices);
  if (style == ValueStyle::kSpecial && !rule.links_elements() && rule.choices.empty())
    sprinkle_specials(*values, dtype, rule, choices);
  if (style == ValueStyle::kSpecial && !rule.choices.empty())
    negate_some_zeros(*values, dtype, choices);
  if (style == ValueStyle::kLarge && !rule.sets_range()) add_high_bits(*values, dtype, choices);
  if (!rule.column_max.empty()) wrap_into_columns(*values, dtype, rule);
  if (rule.sorted) sort_rows(*values, dtype, sizes);
  if (rule.padding) add_padding(*values, dtype, sizes, *rule.padding, choices);
  return values;
}

std::shared_ptr<const Bytes> redrawn_values(const Tensor& tensor, const ValueRule& rule,
                                            std::uint64_t seed) {
  const bool keeps_padding = rule.padding && tensor.values && !rule.example;
  ValueRule plain = rule;
  if (keeps_padding) plain.padding.reset();
  auto drawn = draw_values(tensor.dtype, tensor.layout.sizes, plain, ValueStyle::kDistinct, seed);
  if (!keeps_padding) return drawn;
  auto values = std::make_shared<Bytes>(*tensor.values);
  const std::int64_t bytes = element_bytes(tensor.dtype);
  // The first that were drawn are the ones that differ from each other.
  for (std::int64_t i = 0, next = 0; i < tensor.layout.numel(); ++i) {
    if (tensor.at(i).real() == rule.padding) continue;
    const std::int64_t from = rule.unique_along ? i : next++;
    std::memcpy(values->data() + i * bytes, drawn->data() + from * bytes, bytes);
  }
  return values;
}

std::shared_ptr<const Bytes> counting_values(DType dtype, const Dims& sizes, const ValueRule& rule,
                                             double first, double step) {
  if (rule.example) return rule.example;
  const std::int64_t count = product(sizes);
  auto values = std::make_shared<Bytes>(count * element_bytes(dtype));
  for (std::int64_t i = 0; i < count; ++i) {
    const double number = first + step * static_cast<double>(i);
    write_number(dtype, values->data() + i * element_bytes(dtype),
                 dtype == DType::kBool ? std::fmod(number, 2) : Number(number, number + 1));
  }
  const Tensor tensor{.dtype = dtype, .layout = Layout::packed(sizes), .values = values};
  if (obeys(tensor, rule)) return values;
  return draw_values(dtype, sizes, rule, ValueStyle::kDistinct,
                     static_cast<std::uint64_t>(std::abs(first * 3 + step)));
}

bool obeys(const Tensor& tensor, const ValueRule& rule) {
  if (rule.exact) return same_bytes(*tensor.values, *rule.example);
  if (rule.matrix) return holds_matrices(tensor, *rule.matrix);
  const bool bounded = rule.sets_range() || rule.nonzero || rule.finite;
  // A bound that the dtype cannot represent is met by its nearest value.
  const auto rounded = [&](double bound) {
    Bytes element(element_bytes(tensor.dtype));
    write_number(tensor.dtype, element.data(), bound);
    return is_inexact(tensor.dtype) ? read_number(tensor.dtype, element.data()).real() : bound;
  };
  const double low = rounded(rule.min.value_or(-INFINITY));
  const double high = rounded(rule.max.value_or(INFINITY));
  std::vector<double> choices = rule.choices;
  std::ranges::transform(choices, choices.begin(), rounded);
  for (std::int64_t i = 0; bounded && i < tensor.layout.numel(); ++i) {
    const Number number = tensor.at(i);
    const double value = number.real();
    if (value == rule.padding) continue;
    if (value < low || value > high || (rule.nonzero && number == 0.0) ||
        (rule.finite && !is_finite(number)))
      return false;
    if (!rule.column_max.empty() && value > rule.column_max[i % rule.column_max.size()])
      return false;
    const auto is_chosen = [&](double choice) {
      return choice == value || (std::isnan(choice) && std::isnan(value));
    };
    if (!choices.empty() && std::ranges::none_of(choices, is_chosen)) return false;
    if (!rule.required.empty() && value != rounded(rule.required[i % rule.required.size()]))
      return false;
  }
  return lines_hold(tensor, rule);
}

}  // namespace layoutfuzz
