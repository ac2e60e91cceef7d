// What one case showed. docs/verdicts.md explains each outcome and kind.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/json_fwd.h"

namespace layoutfuzz {

enum class Outcome : std::uint8_t {
  kPassed,
  kFailed,
  // Counted and shown, but neither findings nor passes.
  kDeclined,
  kPlatformDifference,
  kReferenceInconsistent,
  kNumerics,
  kInvalid,
  kNotExercised,
};
inline constexpr int kOutcomeCount = 8;

// In order of precedence: a bug that shows several kinds together is reported as the first.
enum class Kind : std::uint8_t {
  kCrash,
  kTimeout,
  kError,
  kStrayWrite,
  kInputMutated,
  kWrongMetadata,
  kIndexOutOfRange,
  kStrayRead,
  kUnwrittenOutput,
  kWrongValue,
  kUnexpectedAlias,
};
inline constexpr int kKindCount = 11;

std::string name_of(Outcome outcome);
std::string name_of(Kind kind);
// Throw an InputError.
Outcome parse_outcome(std::string_view name);
Kind parse_kind(std::string_view name);

// Which of the four kinds of wrong result a bad address shows depends on what lies there, so they
// count as one family, kWrongValue. Every other kind is a family of its own.
Kind family_of(Kind kind);

struct Symptom {
  Kind kind = Kind::kWrongValue;
  std::string summary;
  // For a wrong result: which one, and the row-major positions of its first wrong elements.
  int result = -1;
  std::vector<std::int64_t> sizes;
  std::vector<std::int64_t> wrong_elements;
  std::string expected;  // Of the first wrong element.
  std::string actual;
  double tolerance = 0;  // The largest error that rounding could explain, over all elements.
  std::string log;       // What the kernel printed or raised.
};

struct Verdict {
  Outcome outcome = Outcome::kPassed;
  std::string reason;             // For any outcome but a failure; a pass seldom has one.
  std::vector<Symptom> symptoms;  // At most one of each family, in order of precedence.
  // The other opinions, where they were asked: "right", "wrong", "same answer" or "refused".
  std::string twin;
  std::string native;
  std::vector<std::string> remarks;  // Such as the autotune configuration that ran.
  std::string origin;                // The file and line of a refusal.
  bool is_broken = false;  // A toolchain or a runtime library kept the kernel from running.
  bool is_hollow = false;  // A pass in which the kernel had nothing to compute.

  static Verdict noted(Outcome outcome, std::string reason) {
    return {.outcome = outcome, .reason = std::move(reason)};
  }
  std::string reason_with_origin() const;
  void add(Symptom symptom);
  const Symptom* in_family(Kind family) const;
  bool is_shared_with_native() const { return native == "same answer"; }
};

Json to_json(const Verdict& verdict);
Verdict verdict_from_json(const Json& json);

}  // namespace layoutfuzz
