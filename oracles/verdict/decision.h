// The verdict table of docs/verdicts.md. It calls no kernel itself: it asks for each fact only when
// that can change the verdict, since most cost a call.
#pragma once

#include <functional>
#include <optional>

#include "oracles/verdict/observation.h"

namespace layoutfuzz {

// How far to examine a failure.
enum class Depth : std::uint8_t {
  kFamily,  // Just far enough to be sure of it, and of its family.
  kFull,    // Every opinion, and the exact kind.
};

// From best to worst.
enum class Agreement : std::uint8_t {
  kAgrees,
  kNumerics,   // More than a careful kernel's rounding, but no more than a careless one's.
  kNonFinite,  // Only where NaN, infinity or overflow is involved.
  kWrong,
};

struct Difference {
  Agreement agreement = Agreement::kAgrees;
  Symptom symptom;  // Of the worst agreement.
};

struct DifferenceFacts {
  Depth depth = Depth::kFamily;
  bool is_native = false;  // The candidate is native PyTorch.
  bool is_random = false;  // Which number goes to which element may depend on the layout.
  // It is its own reference, and nobody has said that it gives the same result twice.
  bool may_not_repeat = false;
  bool is_overflow = false;  // Finite but extreme inputs take the result out of range.
  std::function<bool()> is_reference_repeatable;
  std::function<bool()> has_non_finite_input;  // Where the reference reads it.
  std::function<Opinion()> native;
  std::function<Opinion()> twin;
  std::function<bool()> is_steady;  // Wrong each time, and right each time when packed.
  // kStrayRead or kUnwrittenOutput, if the result changes with that memory.
  std::function<std::optional<Kind>()> dependence_on_memory;
};

// Of a call whose results do not agree with the reference.
Verdict decide(Difference difference, const DifferenceFacts& facts);

struct EndingFacts {
  Depth depth = Depth::kFamily;
  bool is_strict = false;  // A refusal is an error.
  // Nothing where there is no native kernel, or it is the candidate.
  std::function<std::optional<Ending>()> native;
  std::function<Opinion()> twin;
};

// Of a call that did not return.
Verdict decide(const Ending& ending, const EndingFacts& facts);

// Of an ending that is kCannotRun or kBroken.
Verdict could_not_run(const Ending& ending);

// How much of a kernel's message its evidence keeps.
inline constexpr std::size_t kMaxMessageBytes = 1000;

}  // namespace layoutfuzz
