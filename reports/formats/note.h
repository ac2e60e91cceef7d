// Something that happened in a campaign and is no finding. docs/verdicts.md lists the kinds.
#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "oracles/verdict/verdict.h"
#include "support/json_fwd.h"

namespace layoutfuzz {

enum class NoteKind : std::uint8_t {
  // The outcomes of single cases.
  kPassed,
  kDeclined,
  kPlatformDifference,
  kReferenceInconsistent,
  kNumerics,
  kInvalid,
  kNotExercised,

  kBroken,  // Something that the operator depends on, such as a compiler, is broken.
  kCouldNotTest,
  kExampleRefused,
  kUnstudied,  // A failure, for lack of time.
  kUnconfirmed,
  kSlow,
  kLeak,
  kSpecialCase,
  kSharedPrimitive,
  kCheckOff,
  kUnrecordedShape,  // A failure that may be due to a wrong guess.
  kUnknown,          // From a file that another version wrote.
};

struct Note {
  std::string op;
  NoteKind kind = NoteKind::kUnknown;
  std::string reason;  // For people only.
  std::int64_t count = 1;
  bool is_death = false;     // See is_death(Reason).
  std::string unknown_kind;  // The stored name of kUnknown.

  std::string kind_name() const;
};

// What the harness itself has to note. The comments name the details.
enum class Incident : std::uint8_t {
  kNoValidDraw,
  kLeak,
  kBreakdown,         // The error.
  kHarnessError,      // The error.
  kDiedBetweenCalls,  // How.
  kCallOpenAtDeadline,
  kCompilingCutShort,
  kSlowOnce,
  kNotInFreshWorker,  // The family, as for the next four.
  kOnlyGeneric,
  kNotRepeatable,
  kPassedOver,
  kNoTimeForTriage,
  kVendorRouteAlike,
  kSharedPrimitive,  // Its name.
  kSpecialCase,      // Its id and trigger, then the general finding's kind and trigger.
  kCommonError,      // The message.
  kGuardOff,         // The device.
  kAutotuneOff,
  kInterpretedDTypesOff,
  kCallModesOff,  // The device, as for the next.
  kWrappedOffsetsOff,
  kFeatureOff,  // What is lost, and why.
};

Note note_of(std::string op, Incident incident, const std::array<std::string, 4>& details = {});
// Of a case that did not fail.
Note note_of(std::string op, const Verdict& verdict);

Json to_json(const Note& note);
Note note_from_json(const Json& json);

}  // namespace layoutfuzz
