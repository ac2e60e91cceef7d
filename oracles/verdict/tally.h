// Counts of one operator's cases. It is plain data, so that it can live in shared memory and
// outlast a worker that dies.
#pragma once

#include <array>
#include <cstdint>

#include "generators/case/layout_class.h"
#include "oracles/verdict/verdict.h"
#include "support/json_fwd.h"

namespace layoutfuzz {

using OutcomeCounts = std::array<std::int64_t, kOutcomeCount>;

inline constexpr std::size_t kMaxTalliedArguments = 64;

// Where a case falls in the coverage matrix. A case that has no tensors has no classes.
struct Coverage {
  ClassSet classes = 0;
  DType dtype = DType::kFloat32;
  std::int64_t elements = 0;
  std::array<ClassSet, kMaxTalliedArguments> of_argument{};  // All 0 where they are not told apart.
};

// The classes of one argument's layout in which each thing was seen. Only a pass counts for every
// argument; the others count where one argument alone had one class.
struct ArgumentTally {
  ClassSet right = 0;
  ClassSet refused = 0;
  ClassSet raised = 0;  // An error that is no refusal.
  ClassSet wrong = 0;   // Any other failure.

  bool operator==(const ArgumentTally&) const = default;
};

struct Tally {
  std::int64_t cases = 0;  // Checked candidate calls.
  std::int64_t elements = 0;
  std::int64_t steered_past = 0;
  std::int64_t hollow_passes = 0;  // See Verdict::is_hollow.
  std::int64_t generic_cases = 0;  // Those of `cases` that launched a generic kernel.
  double compile_seconds = 0;      // Of the cases that compiled, where a search rations that.
  OutcomeCounts outcomes{};
  std::array<std::array<OutcomeCounts, kDTypeCount>, kLayoutClassCount> cells{};
  std::array<ArgumentTally, kMaxTalliedArguments> arguments{};

  std::int64_t of(Outcome outcome) const { return outcomes[static_cast<std::size_t>(outcome)]; }
  std::int64_t cases_drawn() const { return cases + steered_past + of(Outcome::kInvalid); }
  // Passes on empty tensors alone show nothing: a wrapper returns before its kernel runs.
  bool has_real_pass() const;
  // `times` is negative to take a case back.
  void count(Outcome outcome, const Coverage& coverage, std::int64_t times = 1);
  void count_arguments(const Verdict& verdict, const Coverage& coverage);
  Tally& operator+=(const Tally& other);
};

Json to_json(const Tally& tally);
Tally tally_from_json(const Json& json);

}  // namespace layoutfuzz
