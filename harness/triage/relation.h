// The one answer to "is it the same bug?". It runs nothing and keeps no state.
#pragma once

#include <array>
#include <span>

#include "harness/process/subject.h"
#include "reports/formats/reproducer.h"

namespace layoutfuzz {

// As much of a finding as its relations depend on. It points into what it was made from.
struct Fault {
  std::string_view op;
  Kind kind = Kind::kWrongValue;
  std::span<const Kind> also;
  const Trigger* trigger = nullptr;  // Null for a failure that has not been explained yet.
  const Json* input = nullptr;       // Null where only the trigger was kept.
  bool is_flaky = false;
  bool needs_earlier_call = false;
  bool is_cut_short = false;  // The trigger is a guess.

  static Fault of(const Reproducer& finding);
  bool is_steady() const { return !is_flaky && !needs_earlier_call; }
};

// How another fault stands to a known one of the same operator.
enum class Relation : std::uint8_t {
  kSame,          // The same kind and trigger, and so the same id.
  kOtherKind,     // The same trigger, in a family that the known one shows.
  kStaleState,    // Both need an earlier call, whose leavings can show in any way.
  kAftermath,     // A crash after a call in which the known one strayed, and so corrupted the heap.
  kNarrower,      // A special case of the known trigger.
  kUnsteady,      // Chance or the clock shaped a trigger, but one's case meets the other's.
  kMeetsTrigger,  // Its case meets the known trigger, and fails in a family of the known one.
  kFatalForm,     // A crash in the known one's kind of layout, where the address strayed further.
  kDistinct,
};

// The relations by which a known fault accounts for another, for each use.
using Policy = std::span<const Relation>;
// A search reports no second finding.
inline constexpr std::array kDuplicate{Relation::kSame, Relation::kOtherKind,
                                       Relation::kStaleState};
// A search does not even triage the failure.
inline constexpr std::array kExplained{Relation::kMeetsTrigger};
// A finished campaign sets the finding aside.
inline constexpr std::array kSpecialCase{Relation::kAftermath, Relation::kStaleState,
                                         Relation::kNarrower};
// A gate accepts the finding. No entry may stand for a narrower or a wider bug.
inline constexpr std::array kAcceptedByGate{Relation::kSame, Relation::kStaleState,
                                            Relation::kUnsteady};
// A wrong result replaces the crash that led to it.
inline constexpr std::array kMilderForm{Relation::kFatalForm};

// The first of the policy's relations that holds. `subject` is the operator of `other`; it is
// parsed only where a case must be held against a trigger.
Relation relate(const Fault& known, const Fault& other, const Subject& subject, Policy policy);

inline bool accounts_for(const Fault& known, const Fault& other, const Subject& subject,
                         Policy policy) {
  return relate(known, other, subject, policy) != Relation::kDistinct;
}

}  // namespace layoutfuzz
