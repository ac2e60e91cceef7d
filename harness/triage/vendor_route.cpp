#include "harness/triage/vendor_route.h"

#include "generators/spec/backward.h"
#include "reports/formats/verdict_text.h"

namespace layoutfuzz {
namespace {

Opinion opinion_of_vendor(const Verdict& vendors, const Symptom& candidates) {
  if (vendors.outcome == Outcome::kPassed || vendors.outcome == Outcome::kNumerics)
    return Opinion::kRight;
  if (vendors.outcome == Outcome::kDeclined) return Opinion::kRefused;
  if (vendors.outcome == Outcome::kNotExercised || vendors.outcome == Outcome::kInvalid)
    return Opinion::kNotAsked;
  const Symptom* symptom = vendors.in_family(candidates.family());
  return symptom != nullptr && symptom->evidence == candidates.evidence ? Opinion::kSameAnswer
                                                                        : Opinion::kWrong;
}

}  // namespace

IsolationResult ask_vendor_route(CaseRunner& runner, const Subject& subject,
                                 IsolationResult result) {
  if (!result.finding || result.finding->symptom() == nullptr ||
      !subject.name().starts_with("aten::") || is_backward_name(subject.name()))
    return result;
  Reproducer& finding = *result.finding;
  const std::optional<Verdict> vendors = runner.check_on_vendor_route(subject, finding.input);
  if (!vendors) return result;
  Opinions& opinions = finding.verdict.opinions;
  opinions.native = opinion_of_vendor(*vendors, *finding.symptom());
  if (opinions.native == Opinion::kNotAsked)
    finding.verdict.remarks.push_back("the native route has no opinion: " + reason_of(*vendors));
  const bool is_result = finding.kind == Kind::kWrongValue || finding.kind == Kind::kWrongMetadata;
  if (is_result && opinions.native == Opinion::kSameAnswer && opinions.twin != Opinion::kRight) {
    result.note = note_of(subject.name(), Incident::kVendorRouteAlike);
    result.finding.reset();
  }
  return result;
}

}  // namespace layoutfuzz
