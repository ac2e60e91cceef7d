#include "oracles/verdict/verdict.h"

#include <algorithm>
#include <array>
#include <stdexcept>

#include "support/enum_names.h"

namespace layoutfuzz {
namespace {

constexpr std::array<std::string_view, kOutcomeCount> kOutcomeNames{
    "passed",   "failed",  "declined",     "platform_difference", "reference_inconsistent",
    "numerics", "invalid", "not_exercised"};

}  // namespace

std::string name_of(Outcome outcome) { return enum_name(kOutcomeNames, outcome); }
Outcome parse_outcome(std::string_view name) { return parse_enum<Outcome>(kOutcomeNames, name); }

Outcome outcome_of(Reason reason) {
  switch (reason) {
    case Reason::kUnusualTileRefused:
    case Reason::kUnencodableTileRefused:
      return Outcome::kPassed;
    case Reason::kRefused:
    case Reason::kNativeRefusesToo:
    case Reason::kGuessRefused:
    case Reason::kRecordedCallRefused:
      return Outcome::kDeclined;
    case Reason::kNativeDiffersAlike:
    case Reason::kNativeNonFiniteOnDevice:
      return Outcome::kPlatformDifference;
    case Reason::kReferenceUnrepeatable:
    case Reason::kNativeNonFiniteInLayout:
    case Reason::kDrawsAtRandom:
      return Outcome::kReferenceInconsistent;
    case Reason::kCoarseRounding:
    case Reason::kNonFiniteConvention:
      return Outcome::kNumerics;
    case Reason::kReferenceRefused:
    case Reason::kOnlyReferenceRefused:
    case Reason::kOverlapChangesExample:
    case Reason::kGuessStrays:
    case Reason::kGuessDied:
    case Reason::kDiedAtRisk:
    case Reason::kReferenceDied:
    case Reason::kNativeDied:
    case Reason::kForwardPassDied:
    case Reason::kWorkerDied:
      return Outcome::kInvalid;
    case Reason::kCouldNotRun:
    case Reason::kCompilerDied:
    case Reason::kBypassed:
    case Reason::kNoEffect:
    case Reason::kOnlyAllocates:
    case Reason::kVacuousResult:
    case Reason::kOwnReference:
    case Reason::kIgnoresLazyBit:
    case Reason::kIllegalTileAccepted:
    case Reason::kUnmodelledDescriptor:
    case Reason::kAddressesWrapAround:
    case Reason::kNotDrawnAgain:
    case Reason::kWrapNotRuledOut:
      return Outcome::kNotExercised;
    case Reason::kNone:
    case Reason::kOther:
      break;
  }
  throw std::logic_error("this reason decides no outcome");
}

bool is_death(Reason reason) {
  return reason == Reason::kReferenceDied || reason == Reason::kNativeDied ||
         reason == Reason::kForwardPassDied || reason == Reason::kWorkerDied;
}

Verdict Verdict::failure(Symptom symptom) {
  Verdict verdict;
  verdict.add(std::move(symptom));
  return verdict;
}

Verdict Verdict::because(Reason why, std::string detail, std::string origin) {
  return {outcome_of(why), why, std::move(detail), std::move(origin)};
}

Verdict Verdict::noted(Outcome outcome, std::string reason) {
  return {outcome, Reason::kOther, std::move(reason)};
}

void Verdict::add(Symptom symptom) {
  outcome = Outcome::kFailed;
  if (in_family(symptom.family()) != nullptr) return;
  const auto place = std::ranges::upper_bound(symptoms, symptom.kind, precedes, &Symptom::kind);
  symptoms.insert(place, std::move(symptom));
}

const Symptom* Verdict::in_family(Family family) const {
  const auto found = std::ranges::find(symptoms, family, &Symptom::family);
  return found == symptoms.end() ? nullptr : &*found;
}

}  // namespace layoutfuzz
