#include "generators/recorded/inference.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "generators/recorded/integer_rules.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

using Freedom = Symbol::Freedom;

constexpr std::int64_t kBeyondAnySize = std::int64_t{1} << 40;  // So that no sum overflows.

// A whole number inside a sighting's entry, by its positions in the lists around it.
std::optional<std::int64_t> number_at(const Sighting& sighting, const std::string& argument,
                                      const std::vector<std::size_t>& path) {
  const auto entry = sighting.sizes.find(argument);
  if (entry == sighting.sizes.end()) return std::nullopt;
  const Value* value = &entry->second;
  for (const std::size_t position : path) {
    if (!value->is<Value::List>() || position >= value->list().size()) return std::nullopt;
    value = &value->list()[position];
  }
  if (!value->is<std::int64_t>()) return std::nullopt;
  return std::clamp(value->integer(), -kBeyondAnySize, kBeyondAnySize);
}

Dims seen_at(const RecordedCall& recorded, const std::string& argument,
             const std::vector<std::size_t>& path, std::int64_t own) {
  Dims seen{own};
  for (const Sighting& sighting : recorded.sightings)
    seen.push_back(number_at(sighting, argument, path).value_or(own));
  return seen;
}

std::size_t distinct_count(const Dims& seen) { return std::set(seen.begin(), seen.end()).size(); }

// A number that merely equals a size, as `dim` or a count of bits may, must not change with it.
bool is_named_as_size(const std::string& name) {
  static const std::set<std::string> words{
      "batch", "channels", "cols",   "columns", "count", "d",       "experts", "features",
      "heads", "height",   "hidden", "k",       "len",   "m",       "length",  "n",
      "num",   "numel",    "rows",   "seqlen",  "shape", "size",    "sizes",   "tokens",
      "width", "b",        "t",      "h",       "v",     "elements"};
  const std::vector<std::string> parts = split(lowercase(name), "_");
  return (parts.size() > 1 && parts.back() == "dim") ||
         std::ranges::any_of(parts, [&](const std::string& part) { return words.contains(part); });
}

// The plainest term of the other symbols that gives `seen` every time.
std::optional<Term> term_for(const Guess& guess, const Dims& seen, std::size_t except,
                             bool tries_factors) {
  const auto fits = [&](const Term& term) {
    for (std::size_t i = 0; i < seen.size(); ++i) {
      if (guess.value_of(term, i) != seen[i]) return false;
    }
    return true;
  };
  const auto is_usable = [&](std::size_t symbol) {
    const Symbol& own = guess.symbols[symbol];
    return symbol != except && own.freedom == Freedom::kFree && own.recorded() > 0 &&
           own.recorded() < seen[0];
  };
  for (std::size_t a = 0; a < guess.symbols.size(); ++a) {
    for (std::size_t b = 0; is_usable(a) && b <= a; ++b) {
      if (is_usable(b) && fits({{b, a}})) return Term{{b, a}};
    }
  }
  for (std::size_t a = 0; tries_factors && a < guess.symbols.size(); ++a) {
    if (!is_usable(a)) continue;
    const std::int64_t own = guess.symbols[a].recorded();
    for (const Term& term : {Term{{a}, seen[0] / own}, Term{{a}, 1, seen[0] - own}}) {
      if (fits(term)) return term;
    }
  }
  return std::nullopt;
}

std::size_t add_derived(Guess& guess, Dims seen, Term term) {
  guess.symbols.push_back(
      {.seen = std::move(seen), .freedom = Freedom::kDerived, .term = std::move(term)});
  return guess.symbols.size() - 1;
}

void link_number(const RecordedCall& recorded, const std::vector<Tensor>& values, Place place,
                 const Dims& seen, Guess& guess) {
  if (seen[0] >= kBeyondAnySize) return;
  const std::string& name = recorded.call.arguments[place.argument].name;
  if (lowercase(name).find("max") != std::string::npos) {
    for (const auto& [tensor, rule] : guess.integers) {
      if (longest_length(values[tensor], rule) != seen[0]) continue;
      guess.maxima[place] = tensor;
      return;
    }
  }
  const bool has_evidence = distinct_count(seen) > 1;
  if (!has_evidence && (seen[0] < 2 || !is_named_as_size(name))) return;
  const auto equal = std::ranges::find(guess.symbols, seen, &Symbol::seen);
  if (equal != guess.symbols.end()) {
    guess.numbers[place] = equal - guess.symbols.begin();
    return;
  }
  // It may be the product of a tensor's leading sizes, as n_elements is.
  for (const std::vector<std::size_t>& shape : guess.shapes) {
    for (auto end = shape.end(); end - shape.begin() > 1; --end) {
      const Term count{{shape.begin(), end}};
      if (guess.value_of(count) != seen[0] || guess.value_of(count, seen.size() - 1) != seen.back())
        continue;
      guess.numbers[place] = add_derived(guess, seen, count);
      return;
    }
  }
  if (auto term = has_evidence ? term_for(guess, seen, SIZE_MAX, true) : std::nullopt)
    guess.numbers[place] = add_derived(guess, seen, std::move(*term));
}

void link_numbers(const RecordedCall& recorded, const std::vector<Tensor>& values, Guess& guess) {
  for (std::size_t i = 0; i < recorded.call.arguments.size(); ++i) {
    const auto& [name, value] = recorded.call.arguments[i];
    if (value.is<std::int64_t>())
      link_number(recorded, values, {i}, seen_at(recorded, name, {}, value.integer()), guess);
    for (std::size_t member = 0; value.is_dims() && member < value.list().size(); ++member) {
      link_number(recorded, values, {i, member},
                  seen_at(recorded, name, {member}, value.list()[member].integer()), guess);
    }
  }
}

// One that moved with others in several calls follows them. The largest go first, so that no
// symbol comes to depend on itself.
void derive_from_evidence(Guess& guess) {
  std::vector<std::size_t> order(guess.symbols.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(),
                           [&](std::size_t i) { return guess.symbols[i].recorded(); });
  for (const std::size_t i : order) {
    Symbol& symbol = guess.symbols[i];
    const std::size_t count = distinct_count(symbol.seen);
    if (symbol.freedom != Freedom::kFree || count < 2) continue;
    // A suite that doubles all its sizes at once shows factors that mean nothing.
    const auto is_power = [](std::int64_t size) { return (size & (size - 1)) == 0; };
    const bool is_telling = count > 2 && !std::ranges::all_of(symbol.seen, is_power);
    if (std::optional<Term> term = term_for(guess, symbol.seen, i, is_telling)) {
      symbol.freedom = Freedom::kDerived;
      symbol.term = std::move(*term);
    }
  }
}

// A list of offsets is one longer than the batch.
void derive_batch_sizes(Guess& guess) {
  for (const auto& [tensor, rule] : guess.integers) {
    if (rule.meaning != IntegerRule::Meaning::kOffsets) continue;
    Dims batch = guess.symbols[guess.shapes[tensor][0]].seen;
    for (std::int64_t& size : batch) --size;
    const auto known = std::ranges::find(guess.symbols, batch, &Symbol::seen);
    const auto index = static_cast<std::size_t>(known - guess.symbols.begin());
    if (known == guess.symbols.end())
      guess.symbols.push_back({.seen = batch, .freedom = Freedom::kFree});
    const Dims seen = guess.symbols[guess.shapes[tensor][0]].seen;
    guess.shapes[tensor][0] = add_derived(guess, seen, {{index}, 1, 1});
  }
}

void fix_symbol(Guess& guess, std::size_t symbol) {
  for (const std::size_t inner : std::exchange(guess.symbols[symbol].term, {}).symbols)
    fix_symbol(guess, inner);
  guess.symbols[symbol].freedom = Freedom::kFixed;
}

}  // namespace

Guess equal_sizes(const RecordedCall& recorded) {
  Guess guess;
  const Call& call = recorded.call;
  for (std::size_t i = 0; i < call.tensors.size(); ++i) {
    const auto& [name, value] = call.arguments[call.tensors[i].argument];
    std::vector<std::size_t> path;
    if (value.is<Value::List>())
      path.push_back(std::ranges::find(value.list(), Value(TensorRef{i})) - value.list().begin());
    path.push_back(0);
    std::vector<std::size_t>& shape = guess.shapes.emplace_back();
    for (const std::int64_t size : call.tensors[i].layout.sizes) {
      const Dims seen = seen_at(recorded, name, path, size);
      ++path.back();
      shape.push_back(std::ranges::find(guess.symbols, seen, &Symbol::seen) -
                      guess.symbols.begin());
      if (shape.back() == guess.symbols.size()) guess.symbols.push_back({.seen = seen});
    }
  }
  return guess;
}

Guess infer(const RecordedCall& recorded, const std::vector<Tensor>& values) {
  Guess guess = equal_sizes(recorded);
  for (Symbol& symbol : guess.symbols) {
    if (symbol.recorded() > 1) symbol.freedom = Freedom::kFree;
  }
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (!is_inexact(values[i].dtype) && values[i].layout.numel() > 0)
      guess.integers[i] = infer_integer_rule(recorded, values[i], i, guess);
  }
  for (const auto& [tensor, rule] : guess.integers) {
    if (!rule.column_bounds.empty()) fix_symbol(guess, guess.shapes[tensor].back());
  }
  derive_batch_sizes(guess);
  link_numbers(recorded, values, guess);
  derive_from_evidence(guess);
  // One that only a list of offsets had is no longer anyone's size.
  for (std::size_t i = 0; i < guess.symbols.size(); ++i) {
    const auto has_it = [i](const std::vector<std::size_t>& symbols) {
      return std::ranges::count(symbols, i) != 0;
    };
    const bool is_used =
        std::ranges::any_of(guess.shapes, has_it) ||
        std::ranges::any_of(guess.symbols, [&](const Symbol& s) { return has_it(s.term.symbols); });
    if (!is_used && guess.symbols[i].varies()) guess.symbols[i].freedom = Freedom::kFixed;
  }
  for (Symbol& symbol : guess.symbols) symbol.small = symbol.recorded();
  return guess;
}

void keep_integers_verbatim(Guess& guess) {
  for (auto& [tensor, rule] : guess.integers) {
    if (rule.meaning == IntegerRule::Meaning::kData) continue;
    for (const std::size_t symbol : guess.shapes[tensor]) fix_symbol(guess, symbol);
    if (rule.meaning != IntegerRule::Meaning::kIndices) fix_symbol(guess, rule.total);
    rule.meaning = IntegerRule::Meaning::kVerbatim;
  }
  guess.maxima.clear();
}

}  // namespace layoutfuzz
