// What one case showed. docs/verdicts.md explains each outcome.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "oracles/verdict/evidence.h"

namespace layoutfuzz {

enum class Outcome : std::uint8_t {
  kPassed,
  kFailed,
  kDeclined,
  kPlatformDifference,
  kReferenceInconsistent,
  kNumerics,
  kInvalid,
  kNotExercised,
};
inline constexpr int kOutcomeCount = 8;

// Counted and shown, but neither a finding nor a pass.
constexpr bool is_inconclusive(Outcome outcome) {
  return outcome != Outcome::kPassed && outcome != Outcome::kFailed;
}

std::string name_of(Outcome outcome);
// Throws an InputError.
Outcome parse_outcome(std::string_view name);

// Why a case did not fail. Each belongs to one outcome. The comments say what Verdict::detail
// holds.
enum class Reason : std::uint8_t {
  kNone,   // A failure, or a plain pass.
  kOther,  // The whole reason, for any outcome.

  // Passes of a tile's encoder.
  kUnusualTileRefused,      // Its message.
  kUnencodableTileRefused,  // Its message.

  // Declined.
  kRefused,           // The kernel's message.
  kNativeRefusesToo,  // Native's message.
  kGuessRefused,      // The kernel's message, on packed copies; as for the next.
  kRecordedCallRefused,

  // Platform differences.
  kNativeDiffersAlike,
  kNativeNonFiniteOnDevice,

  // An inconsistent reference.
  kReferenceUnrepeatable,
  kNativeNonFiniteInLayout,
  kDrawsAtRandom,

  // Numerics.
  kCoarseRounding,  // The result's dtype.
  kNonFiniteConvention,

  // Invalid.
  kReferenceRefused,      // Its message.
  kOnlyReferenceRefused,  // The same. A failure on such an input keeps it.
  kOverlapChangesExample,
  kGuessStrays,  // The kind that it would be.
  kGuessDied,    // How, as for the next five.
  kDiedAtRisk,
  kReferenceDied,
  kNativeDied,
  kForwardPassDied,
  kWorkerDied,

  // Not exercised.
  kCouldNotRun,   // The message of whatever kept the kernel from running.
  kCompilerDied,  // How.
  kBypassed,      // What ran in place of the kernel's own code.
  kNoEffect,
  kOnlyAllocates,
  kVacuousResult,
  kOwnReference,
  kIgnoresLazyBit,        // "conj" or "neg".
  kIllegalTileAccepted,   // The rule that it breaks.
  kUnmodelledDescriptor,  // The feature that it uses.
  kAddressesWrapAround,
  kNotDrawnAgain,
  kWrapNotRuledOut,  // Why.
};

// Not for kNone or kOther.
Outcome outcome_of(Reason reason);
// A death outside the candidate counts as an invalid case, but it is a bug all the same.
bool is_death(Reason reason);

// How another run of the same case compares with the reference.
enum class Opinion : std::uint8_t {
  kNotAsked,
  kRight,
  kWrong,
  kSameAnswer,  // Wrong in the same way as the candidate.
  kRefused,
};

struct Opinions {
  Opinion twin = Opinion::kNotAsked;    // The candidate on packed copies.
  Opinion native = Opinion::kNotAsked;  // Native PyTorch on the same view and device.

  bool operator==(const Opinions&) const = default;
};

// How a call launched its Triton kernels.
struct LaunchMode {
  bool is_interpreted = false;
  bool is_autotuned = false;    // One of several configurations was chosen.
  bool combines_masks = false;  // With `and`, `or` or `not`, which a plain interpreter gets wrong.

  bool operator==(const LaunchMode&) const = default;
};

struct Verdict {
  Outcome outcome = Outcome::kPassed;
  Reason why = Reason::kNone;
  std::string detail;
  std::string origin;             // The file and line of a refusal.
  std::vector<Symptom> symptoms;  // At most one of each family, in order of precedence.
  Opinions opinions;
  LaunchMode launch;
  std::vector<std::string> kernels;  // That the call launched. Only a finding has them.
  std::vector<std::string> remarks;  // For people only, such as the configuration that ran.
  bool is_broken = false;  // A toolchain or a runtime library kept the kernel from running.
  bool is_hollow = false;  // A pass in which the kernel had nothing to compute.

  static Verdict failure(Symptom symptom);
  static Verdict because(Reason why, std::string detail = "", std::string origin = "");
  // For a reason that nothing needs to tell from others.
  static Verdict noted(Outcome outcome, std::string reason);

  // Makes it a failure. A second symptom of a family is dropped.
  void add(Symptom symptom);
  const Symptom* in_family(Family family) const;
  Symptom* in_family(Family family) {
    return const_cast<Symptom*>(std::as_const(*this).in_family(family));
  }
  // The kernel never returned, as against one that ran but proved nothing.
  bool could_not_run() const { return why == Reason::kCouldNotRun || why == Reason::kCompilerDied; }
  // The kernel was given a valid input and answered, if only by refusing it.
  bool has_reached_kernel() const { return outcome != Outcome::kInvalid && !could_not_run(); }
  bool is_shared_with_native() const { return opinions.native == Opinion::kSameAnswer; }
};

}  // namespace layoutfuzz
