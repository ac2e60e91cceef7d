#include "generators/recorded/trying.h"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

#include "generators/case/case_json.h"
#include "generators/draw/spec_source.h"
#include "generators/recorded/guessed_spec.h"
#include "generators/recorded/inference.h"
#include "generators/recorded/recorded_values.h"

namespace layoutfuzz {
namespace {

constexpr int kMostTries = 48;  // Each may compile.
constexpr std::int64_t kTinySize = 3;
constexpr std::int64_t kTileSize = 16;  // The least that a matrix unit takes.
// One that cannot be smaller than this is a count of fields, as in a box of four.
constexpr std::int64_t kMostFields = 5;
constexpr std::size_t kMostLinkedSymbols = 5;
constexpr std::int64_t kMostTriedElements = kMaxCaseElements / 2;

class Learner {
 public:
  Learner(const EntryPoint& entry, const RecordedCall& recorded, const std::vector<Tensor>& values,
          const Receiver& receive)
      : entry_(entry),
        recorded_(recorded),
        values_(values),
        receive_(receive),
        guess_(infer(recorded, values)) {}

  Guess run() && {
    fix_fields_beside_indices();
    if (!adopt_if_clean(with_all_at(kTinySize))) learn_in_steps();
    return std::move(guess_);
  }

 private:
  using Freedom = Symbol::Freedom;

  // With another width, a kernel would take a box's corner for an index, and may stray unseen.
  void fix_fields_beside_indices() {
    const Call& call = recorded_.call;
    const auto names = word_list(entry_.description.value("may_hold_indices", Json::array()));
    for (std::size_t i = 0; i < call.tensors.size(); ++i) {
      const Dims& sizes = call.tensors[i].layout.sizes;
      if (sizes.size() > 1 && sizes.back() <= 2 * kMostFields &&
          std::ranges::count(names, call.name_of(call.tensors[i])) != 0)
        guess_.symbols[guess_.shapes[i].back()].freedom = Freedom::kFixed;
    }
  }

  void learn_in_steps() {
    if (!adopt_if_clean(with_all_at(kTileSize)) && !adopt_with_other_bounds()) {
      if (!return_to_recorded_sizes()) return;
      std::vector<std::size_t> stuck;
      for (const std::size_t symbol : free_symbols()) {
        if (!lower_to_tile(symbol)) stuck.push_back(symbol);
      }
      link(stuck);
      for (const std::size_t symbol : stuck) settle_stuck(symbol);
    }
    for (const std::size_t symbol : free_symbols()) {
      if (guess_.symbols[symbol].low == 1) find_least_size(symbol);
    }
  }

  // The largest first.
  std::vector<std::size_t> free_symbols() const {
    std::vector<std::size_t> symbols;
    for (std::size_t i = 0; i < guess_.symbols.size(); ++i) {
      if (guess_.symbols[i].varies()) symbols.push_back(i);
    }
    std::ranges::stable_sort(symbols, std::greater(),
                             [&](std::size_t i) { return guess_.symbols[i].small; });
    return symbols;
  }

  // A size that is already that small goes lower still, or it would stay untried.
  Guess with_all_at(std::int64_t size) const {
    Guess guess = guess_;
    for (Symbol& symbol : guess.symbols) {
      const bool goes_below = size == kTinySize && symbol.recorded() > 1;
      symbol.small = std::min(size, symbol.recorded() - (goes_below ? 1 : 0));
    }
    return guess;
  }

  Guess with_size(std::size_t symbol, std::int64_t size) const {
    Guess guess = guess_;
    guess.symbols[symbol].small = size;
    return guess;
  }

  // Nothing where the guess allows no such call, or it is too large.
  std::optional<Call> call_of(Guess guess, Fidelity fidelity) const {
    for (Symbol& symbol : guess.symbols) {
      if (symbol.varies()) symbol = {symbol.seen, Freedom::kFree, symbol.small};
    }
    const std::array forms{GuessedForm{recorded_, guess, values_}};
    const Operator op = make_operator({{"name", entry_.op}, {"spec", spec_json(entry_, forms)}});
    Hints hints{{"T", name_of(recorded_.dtypes[0])}};
    for (std::size_t i = 0; i < guess.symbols.size(); ++i)
      hints[symbol_name(recorded_.call, i)] = guess.symbols[i].small;
    ChoiceSource choices(1);
    Evaluator evaluator(op, choices, {.elements = kMaxCaseElements, .dtypes = op.dtypes}, hints);
    std::optional<Problem> problem = evaluate_problem(evaluator, kMaxCaseElements);
    if (!problem || problem->call.elements() > kMostTriedElements) return std::nullopt;
    adopt_values(*problem, values_, fidelity, 1);
    for (std::size_t i = 0; i < problem->rules.size(); ++i)
      problem->call.tensors[i].values = problem->rules[i].example;
    fit_storages(problem->call);
    return std::move(problem->call);
  }

  Reception reception_of(const Guess& guess, Fidelity fidelity = Fidelity::kExtremeIndices) {
    const std::optional<Call> call = tries_ < kMostTries ? call_of(guess, fidelity) : std::nullopt;
    if (!call) return Reception::kRefused;
    const auto [known, is_new] = receptions_.try_emplace(digest_of_call(*call));
    if (is_new) {
      ++tries_;
      known->second = receive_(*call);
    }
    const bool is_excused = known->second == Reception::kStrays && guess_.strays_as_recorded;
    return is_excused ? Reception::kClean : known->second;
  }

  bool is_clean(const Guess& guess) { return reception_of(guess) == Reception::kClean; }

  bool adopt_if_clean(Guess guess) {
    if (!is_clean(guess)) return false;
    guess_ = std::move(guess);
    return true;
  }

  bool adopt_with_other_bounds() {
    Guess guess = with_all_at(kTileSize);
    for (auto& [tensor, rule] : guess.integers)
      std::ranges::move(std::exchange(rule.other_bounds, {}), std::back_inserter(rule.bounds));
    return adopt_if_clean(std::move(guess));
  }

  // With every size in one tensor and no index, there is no link to get wrong.
  bool has_nothing_to_link() const {
    const auto has_all = [&](const std::vector<std::size_t>& shape) {
      return std::ranges::all_of(free_symbols(),
                                 [&](std::size_t i) { return std::ranges::count(shape, i) != 0; });
    };
    return std::ranges::any_of(guess_.shapes, has_all) &&
           std::ranges::all_of(guess_.integers, [](const auto& each) {
             return each.second.meaning == IntegerRule::Meaning::kData;
           });
  }

  bool give_up(bool runs) {
    keep_integers_verbatim(guess_);
    for (Symbol& symbol : guess_.symbols) symbol.freedom = Freedom::kFixed;
    guess_.runs = runs;
    return false;
  }

  // Goes back to the recorded sizes, or as near to them as a case can be. If no call is clean even
  // there, it fixes every size and returns false.
  bool return_to_recorded_sizes() {
    bool is_as_recorded = recorded_.is_whole();
    for (const std::size_t symbol : free_symbols()) {
      if (call_of(guess_, Fidelity::kExact)) break;
      guess_.symbols[symbol].small = std::min(guess_.symbols[symbol].small, 4 * kTileSize);
      is_as_recorded = false;
    }
    Guess verbatim = guess_;
    keep_integers_verbatim(verbatim);
    const Reception reception =
        is_as_recorded ? reception_of(verbatim, Fidelity::kExact) : Reception::kClean;
    if (reception == Reception::kStrays && has_nothing_to_link()) guess_.strays_as_recorded = true;
    if (is_clean(guess_)) return true;
    if (reception != Reception::kClean) return give_up(reception == Reception::kStrays);
    return adopt_if_clean(std::move(verbatim)) || give_up(recorded_.is_whole());
  }

  bool lower_to_tile(std::size_t symbol) {
    const std::int64_t size = guess_.symbols[symbol].small;
    if (size <= kTileSize) return size == 1 || adopt_if_clean(with_size(symbol, size / 2));
    return std::ranges::any_of(
        std::array{kTileSize, 2 * kTileSize, 4 * kTileSize, size / 2}, [&](std::int64_t smaller) {
          return smaller < size && adopt_if_clean(with_size(symbol, smaller));
        });
  }

  // Sizes that cannot change alone may change together. Those that do leave `stuck`.
  void link(std::vector<std::size_t>& stuck) {
    while (link_product(stuck) || link_multiples(stuck)) {
    }
  }

  bool link_product(std::vector<std::size_t>& stuck) {
    const auto size_of = [&](std::size_t symbol) { return guess_.symbols[symbol].recorded(); };
    for (const std::size_t whole : stuck) {
      for (const std::size_t a : stuck) {
        for (const std::size_t b : stuck) {
          if (a > b || product({size_of(a), size_of(b)}) != size_of(whole)) continue;
          Guess guess = guess_;
          guess.symbols[whole].freedom = Freedom::kDerived;
          guess.symbols[whole].term = {{a, b}};
          for (const std::size_t factor : {a, b})
            guess.symbols[factor].small = std::min(kTileSize, size_of(factor) / 2);
          if (!adopt_if_clean(std::move(guess))) continue;
          std::erase_if(stuck,
                        [=](std::size_t each) { return each == whole || each == a || each == b; });
          return true;
        }
      }
    }
    return false;
  }

  bool link_multiples(std::vector<std::size_t>& stuck) {
    const std::size_t count = std::min(stuck.size(), kMostLinkedSymbols);
    for (int together = 2; std::cmp_less_equal(together, count); ++together) {
      for (unsigned subset = 0; subset < 1U << count; ++subset) {
        std::vector<std::size_t> members;
        for (std::size_t i = 0; std::popcount(subset) == together && i < count; ++i) {
          if ((subset >> i & 1U) != 0) members.push_back(stuck[i]);
        }
        if (members.empty() || !adopt_if_clean(with_common_unit(members))) continue;
        std::erase_if(stuck,
                      [&](std::size_t each) { return std::ranges::count(members, each) != 0; });
        return true;
      }
    }
    return false;
  }

  Guess with_common_unit(const std::vector<std::size_t>& members) const {
    Guess guess = guess_;
    std::int64_t unit = 0;
    for (const std::size_t member : members)
      unit = std::gcd(unit, guess.symbols[member].recorded());
    const std::int64_t small = unit == 1 ? 2 : std::min(kTileSize, unit / 2);
    guess.symbols.push_back({Dims(guess.symbols[0].seen.size(), unit), Freedom::kFree, small});
    for (const std::size_t member : members) {
      Symbol& symbol = guess.symbols[member];
      symbol.freedom = Freedom::kDerived;
      symbol.term = {{guess.symbols.size() - 1}, symbol.recorded() / unit};
    }
    return guess;
  }

  // One block of a kernel without a mask cannot be smaller, but there may be more of them.
  void settle_stuck(std::size_t index) {
    const std::int64_t size = guess_.symbols[index].small;
    const bool grows = size > kMostFields && is_clean(with_size(index, 2 * size));
    guess_.symbols[index].low = size;
    if (grows) return find_step(index);
    if (size == guess_.symbols[index].recorded()) guess_.symbols[index].freedom = Freedom::kFixed;
  }

  void find_least_size(std::size_t index) {
    const std::int64_t size = guess_.symbols[index].small;
    if (size == 1 || adopt_if_clean(with_size(index, std::min(kTinySize, size - 1)))) return;
    for (std::int64_t smaller = 2; smaller < guess_.symbols[index].small; smaller *= 2)
      adopt_if_clean(with_size(index, smaller));
    Symbol& symbol = guess_.symbols[index];
    symbol.low = symbol.small;
    if (symbol.low == symbol.recorded() && symbol.low <= kMostFields) {
      symbol.freedom = Freedom::kFixed;
    } else {
      find_step(index);
    }
  }

  // Sizes at which it strays stay in: that may be the very fault that a suite's sizes hide.
  void find_step(std::size_t index) {
    const std::int64_t low = guess_.symbols[index].low;
    if (reception_of(with_size(index, low + 1)) != Reception::kRefused) return;
    const bool takes_multiples = guess_.symbols[index].recorded() % low == 0 &&
                                 reception_of(with_size(index, 3 * low)) != Reception::kRefused;
    if (takes_multiples) {
      guess_.symbols[index].multiple = low;
    } else {
      guess_.symbols[index].freedom = Freedom::kPowersOfTwo;
    }
  }

  const EntryPoint& entry_;
  const RecordedCall& recorded_;
  const std::vector<Tensor>& values_;
  const Receiver& receive_;
  Guess guess_;
  std::map<std::string, Reception> receptions_;  // By the call's digest.
  int tries_ = 0;
};

}  // namespace

Guess learn_by_trying(const EntryPoint& entry, const RecordedCall& recorded,
                      const std::vector<Tensor>& values, const Receiver& receive) {
  return Learner(entry, recorded, values, receive).run();
}

}  // namespace layoutfuzz
