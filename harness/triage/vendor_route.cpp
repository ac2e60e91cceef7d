#include "harness/triage/vendor_route.h"

#include "support/text.h"

namespace layoutfuzz {
namespace {

bool is_same_answer(const Symptom& first, const Symptom& second) {
  return first.summary == second.summary && first.wrong_elements == second.wrong_elements;
}

std::string opinion_of(const Verdict& native, const Reproducer& finding) {
  if (native.outcome == Outcome::kPassed || native.outcome == Outcome::kNumerics) return "right";
  if (native.outcome == Outcome::kDeclined) return "refused";
  if (native.outcome == Outcome::kNotExercised || native.outcome == Outcome::kInvalid) return "";
  const Symptom* symptom = native.in_family(family_of(finding.kind));
  return symptom != nullptr && is_same_answer(*symptom, *finding.symptom()) ? "same answer"
                                                                            : "wrong";
}

}  // namespace

Conclusion ask_native_route(Launcher& launcher, const Subject& subject, Conclusion conclusion) {
  Launcher* route = launcher.vendor_route();
  if (route == nullptr || !conclusion.finding || conclusion.finding->symptom() == nullptr ||
      !subject.name().starts_with("aten::") || subject.name().ends_with(".backward"))
    return conclusion;
  Reproducer& finding = *conclusion.finding;
  Verdict native;
  try {
    native = Runner(*route).check(subject, finding.input, true, route->settings().timeout);
  } catch (const CannotTest& error) {  // The finding stands without it.
    native = Verdict::noted(Outcome::kInvalid, error.what());
  }
  Verdict& verdict = finding.verdict;
  verdict.native = opinion_of(native, finding);
  if (verdict.native.empty())
    verdict.remarks.push_back("the native route has no opinion: " + native.reason);
  const bool is_result = finding.kind == Kind::kWrongValue || finding.kind == Kind::kWrongMetadata;
  if (is_result && verdict.is_shared_with_native() && verdict.twin != "right") {
    conclusion.note = Note{subject.name(), name_of(Outcome::kPlatformDifference),
                           "the vendor's native route differs from the CPU in the same way", 1};
    conclusion.finding.reset();
  }
  return conclusion;
}

}  // namespace layoutfuzz
