// What is believed about the valid inputs near one recorded call: which sizes are linked, which may
// change, and what its integers mean. inference.h makes the first guess, and trying.h corrects it.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "generators/case/call.h"

namespace layoutfuzz {

// factor * (the product of the symbols) + addend
struct Term {
  std::vector<std::size_t> symbols;
  std::int64_t factor = 1;
  std::int64_t addend = 0;
};

// One size, wherever it stands.
struct Symbol {
  enum class Freedom : std::uint8_t { kFixed, kFree, kPowersOfTwo, kDerived };

  Dims seen;  // In the recorded call, then in each sighting.
  Freedom freedom = Freedom::kFixed;
  std::int64_t small = 0;  // A value at which the call is known to run.
  std::int64_t low = 1;
  std::int64_t multiple = 1;
  Term term;  // Of one that is derived.

  std::int64_t recorded() const { return seen[0]; }
  bool varies() const { return freedom == Freedom::kFree || freedom == Freedom::kPowersOfTwo; }
};

struct IntegerRule {
  enum class Meaning : std::uint8_t {
    kData,     // Any number in the recorded range.
    kIndices,  // Below each of `bounds`.
    kOffsets,  // They rise from 0 to `total`.
    kLengths,  // They add up to `total`.
    kVerbatim,
  };

  Meaning meaning = Meaning::kData;
  std::int64_t low = 0;  // The least value, or the least length.
  std::int64_t high = 0;
  std::vector<Term> bounds;
  std::vector<Term> other_bounds;                // Less likely ones, should these not be enough.
  std::vector<std::vector<Term>> column_bounds;  // Of a table whose columns mean different things.
  std::size_t total = 0;                         // A symbol.
  bool is_unique = false;
  std::optional<std::int64_t> padding;
};

// An argument that is a whole number, or one member of a list of them.
struct Place {
  std::size_t argument = 0;
  std::size_t member = 0;

  auto operator<=>(const Place&) const = default;
};

struct Guess {
  std::vector<Symbol> symbols;
  std::vector<std::vector<std::size_t>> shapes;  // The symbols of each tensor.
  std::map<Place, std::size_t> numbers;          // The symbol that each one equals.
  std::map<Place, std::size_t> maxima;           // The tensor whose longest length each one is.
  std::map<std::size_t, IntegerRule> integers;   // By tensor.
  bool strays_as_recorded = false;               // See Guesswork.
  bool runs = true;                              // False when even the recorded call was refused.

  // In the recorded call for 0, and then in each sighting.
  std::int64_t value_of(const Term& term, std::size_t sighting = 0) const {
    Dims factors{term.factor};
    for (const std::size_t symbol : term.symbols) factors.push_back(symbols[symbol].seen[sighting]);
    return std::min(product(factors), INT64_MAX / 2) + term.addend;
  }
};

}  // namespace layoutfuzz
