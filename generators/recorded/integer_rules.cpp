#include "generators/recorded/integer_rules.h"

#include <algorithm>
#include <numeric>

#include "generators/case/contents.h"
#include "generators/spec/lengths.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

using Meaning = IntegerRule::Meaning;

constexpr std::size_t kMostBounds = 3;
constexpr std::size_t kMostOtherBounds = 12;
constexpr std::int64_t kMostColumns = 10;

bool is_named_as_lengths(const std::string& name) {
  return std::ranges::any_of(split(lowercase(name), "_"), [](const std::string& word) {
    return word.ends_with("len") || word.ends_with("lens") || word.starts_with("length") ||
           word == "sizes" || word.starts_with("count");
  });
}

std::optional<std::size_t> symbol_of_total(const Guess& guess, std::int64_t total) {
  const auto found = std::ranges::find(guess.symbols, total, &Symbol::recorded);
  if (found == guess.symbols.end() || total < 2) return std::nullopt;
  return found - guess.symbols.begin();
}

// Every size and product of two that the values have always stayed within, the tightest first.
std::vector<Term> possible_bounds(const RecordedCall& recorded, const std::string& name,
                                  std::int64_t largest, const Guess& guess) {
  std::vector<Term> bounds;
  const auto consider = [&](Term term) {
    const auto slack_in = [&](std::size_t sighting) {
      if (sighting == 0) return guess.value_of(term) - largest;
      const auto& seen = recorded.sightings[sighting - 1].largest;
      if (!seen.contains(name) || seen.at(name) < 0) return INT64_MAX;  // Only padding, then.
      return std::max<std::int64_t>(guess.value_of(term, sighting), -1) - seen.at(name);
    };
    std::int64_t slack = INT64_MAX;
    for (std::size_t i = 0; i <= recorded.sightings.size(); ++i)
      slack = std::min(slack, slack_in(i));
    if (slack < 0) return;
    term.addend = slack == 0 || is_named_as_lengths(name) ? 1 : 0;  // A length may reach its bound.
    bounds.push_back(std::move(term));
  };
  const auto is_size = [&](std::size_t symbol) { return guess.symbols[symbol].recorded() > 1; };
  for (std::size_t a = 0; a < guess.symbols.size(); ++a) {
    if (is_size(a)) consider({{a}});
  }
  for (std::size_t a = 0; a < guess.symbols.size(); ++a) {
    for (std::size_t b = a; is_size(a) && b < guess.symbols.size(); ++b) {
      // Where one of them alone is enough, their product adds nothing.
      const auto is_enough = [&](std::size_t one) {
        return guess.symbols[one].recorded() > largest;
      };
      if (is_size(b) && !is_enough(a) && !is_enough(b)) consider({{a, b}});
    }
  }
  std::ranges::stable_sort(bounds, {}, [&](const Term& term) { return guess.value_of(term); });
  return bounds;
}

// An index below all that may be its bound is valid, whichever of them is.
void choose_bounds(std::vector<Term> possible, const Guess& guess, IntegerRule& rule) {
  const std::int64_t tightest = guess.value_of(possible[0]);
  const auto is_single = [](const Term& term) { return term.symbols.size() == 1; };
  // A product may be the tightest by chance, so the tightest plain size always counts.
  const auto single = std::ranges::find_if(possible, is_single);
  for (auto term = possible.begin(); term != possible.end(); ++term) {
    if (term == single ||
        (rule.bounds.size() < kMostBounds && guess.value_of(*term) <= 2 * tightest)) {
      rule.bounds.push_back(*term);
    } else if (rule.other_bounds.size() < kMostOtherBounds) {
      rule.other_bounds.push_back(*term);
    }
  }
}

// A count such as `num_segments` may bound indices into a tensor that the kernel allocates. One
// that equals no size never changes.
std::optional<std::int64_t> count_above(const Call& call, std::int64_t largest,
                                        const Guess& guess) {
  std::optional<std::int64_t> least;
  for (const Argument& argument : call.arguments) {
    if (!argument.value.is<std::int64_t>()) continue;
    const std::int64_t count = argument.value.integer();
    if (count > largest && !symbol_of_total(guess, count))
      least = std::min(count, least.value_or(count));
  }
  return least;
}

// In a table of coordinates, what is valid in one column is out of range in the next. Each then
// stays within what it held, and below every size that it may index.
std::vector<std::vector<Term>> bounds_by_column(const Dims& sizes, const Dims& numbers,
                                                const Guess& guess) {
  if (sizes.size() != 2 || sizes[0] < 2 || sizes[1] > kMostColumns) return {};
  Dims largest(sizes[1], 0);
  for (std::size_t i = 0; i < numbers.size(); ++i)
    largest[i % largest.size()] = std::max(largest[i % largest.size()], numbers[i]);
  if (2 * std::ranges::min(largest) + 1 >= std::ranges::max(largest)) return {};
  std::vector<std::vector<Term>> columns;
  for (const std::int64_t value : largest) {
    std::vector<Term>& bounds = columns.emplace_back(1, Term{{}, value + 1});
    for (std::size_t symbol = 0; value > 0 && symbol < guess.symbols.size(); ++symbol) {
      if (guess.symbols[symbol].recorded() > value) bounds.push_back({{symbol}});
    }
  }
  return columns;
}

}  // namespace

IntegerRule infer_integer_rule(const RecordedCall& recorded, const Tensor& values,
                               std::size_t tensor, const Guess& guess) {
  const Argument& argument = recorded.call.arguments[values.argument];
  const std::string& name = argument.name;
  Dims numbers = integers_of(values);
  const auto [least, largest] = std::ranges::minmax(numbers);
  IntegerRule rule{.low = least, .high = largest};
  if (element_bytes(values.dtype) == 1 || largest < 0 || largest > INT32_MAX) return rule;

  const bool is_vector =
      values.layout.rank() == 1 && least >= 0 && argument.value.is<TensorRef>() &&
      values.layout.sizes == recorded.call.tensors[tensor].layout.sizes && numbers.size() <= 4096;
  const auto last = symbol_of_total(guess, largest);
  if (is_vector && numbers[0] == 0 && std::ranges::is_sorted(numbers) && last &&
      guess.symbols[guess.shapes[tensor][0]].recorded() != largest + 1) {
    const std::int64_t shortest = std::ranges::min(lengths_between(numbers));
    return {
        .meaning = Meaning::kOffsets, .low = std::min<std::int64_t>(shortest, 1), .total = *last};
  }
  const auto total =
      symbol_of_total(guess, is_vector ? std::reduce(numbers.begin(), numbers.end()) : 0);
  if (total && *total != guess.shapes[tensor][0] && is_named_as_lengths(name))
    return {.meaning = Meaning::kLengths, .low = std::min<std::int64_t>(least, 1), .total = *total};

  if (least >= 0 && values.layout.sizes == recorded.call.tensors[tensor].layout.sizes)
    rule.column_bounds = bounds_by_column(values.layout.sizes, numbers, guess);
  // One negative value is a sentinel for an unused slot; several are data.
  std::erase(numbers, std::min<std::int64_t>(least, -1));
  std::ranges::sort(numbers);
  const bool are_distinct =
      numbers.size() > 1 && std::ranges::adjacent_find(numbers) == numbers.end();
  if (are_distinct) rule.column_bounds.clear();  // As in a table of pages.
  const std::vector<Term> possible = possible_bounds(recorded, name, largest, guess);
  if (numbers[0] < 0 || possible.empty()) return rule;
  rule.meaning = Meaning::kIndices;
  if (least < 0) rule.padding = least;
  choose_bounds(possible, guess, rule);
  const bool are_lengths = is_named_as_lengths(name) || rule.bounds[0].addend == 1;
  rule.low = are_lengths ? std::min<std::int64_t>(numbers[0], 1) : 0;
  rule.is_unique = !are_lengths && are_distinct;
  const auto count = are_lengths ? std::nullopt : count_above(recorded.call, largest, guess);
  if (count) rule.bounds.push_back({{}, *count});
  // Many values that stay far below every size are flags or classes.
  if (std::ssize(numbers) >= 4 * (largest + 1) && guess.value_of(possible[0]) > 2 * (largest + 1))
    rule.bounds.push_back({{}, largest + 1});
  return rule;
}

std::optional<std::int64_t> longest_length(const Tensor& values, const IntegerRule& rule) {
  if (rule.meaning == Meaning::kData) return std::nullopt;
  const Dims numbers = integers_of(values);
  return std::ranges::max(rule.meaning == Meaning::kOffsets ? lengths_between(numbers) : numbers);
}

}  // namespace layoutfuzz
