#include "oracles/verdict/decision.h"

namespace layoutfuzz {
namespace {

// Why a wrong result is not the candidate's fault, or kNone if it is.
Reason excuse_for(Kind kind, Opinions opinions, bool non_finite, bool is_native) {
  const bool is_shared = opinions.native == Opinion::kSameAnswer;
  if (opinions.twin == Opinion::kRight)
    return is_shared && non_finite ? Reason::kNativeNonFiniteInLayout : Reason::kNone;
  if (non_finite)
    return is_shared ? Reason::kNativeNonFiniteOnDevice : Reason::kNonFiniteConvention;
  // Native always gives its own answer, so that excuses only its metadata.
  const bool is_platforms = is_shared && (!is_native || kind == Kind::kWrongMetadata);
  return is_platforms ? Reason::kNativeDiffersAlike : Reason::kNone;
}

}  // namespace

Verdict decide(Difference difference, const DifferenceFacts& facts) {
  Symptom& symptom = difference.symptom;
  if (difference.agreement == Agreement::kNumerics)
    return Verdict::because(Reason::kCoarseRounding, name_of(symptom.mismatch()->dtype));
  if (!facts.is_reference_repeatable()) return Verdict::because(Reason::kReferenceUnrepeatable);

  const bool is_full = facts.depth == Depth::kFull;
  const bool is_of_values = symptom.kind == Kind::kWrongValue;
  const bool non_finite = difference.agreement == Agreement::kNonFinite ||
                          (is_of_values && facts.has_non_finite_input());
  Opinions opinions{.native = facts.native()};
  if (is_full || non_finite || facts.may_not_repeat || opinions.native == Opinion::kSameAnswer)
    opinions.twin = facts.twin();
  Reason excuse = excuse_for(symptom.kind, opinions, non_finite, facts.is_native);
  // What an overflow leaves depends on the order of operations, which a layout may change.
  if (facts.is_overflow && excuse == Reason::kNone) excuse = Reason::kNonFiniteConvention;
  if (facts.may_not_repeat && (opinions.twin != Opinion::kRight || !facts.is_steady()))
    excuse = Reason::kReferenceUnrepeatable;
  if (facts.is_random) excuse = Reason::kDrawsAtRandom;

  // Nothing excuses a result that depends on memory outside the inputs.
  const std::optional<Kind> dependence = is_of_values && (is_full || excuse != Reason::kNone)
                                             ? facts.dependence_on_memory()
                                             : std::nullopt;
  if (excuse != Reason::kNone && !dependence) return Verdict::because(excuse);
  symptom.kind = dependence.value_or(symptom.kind);
  if (facts.is_native) opinions.native = Opinion::kNotAsked;
  Verdict verdict = Verdict::failure(std::move(symptom));
  verdict.opinions = opinions;
  return verdict;
}

Verdict decide(const Ending& ending, const EndingFacts& facts) {
  using How = Ending::How;
  if (ending.how == How::kCannotRun || ending.how == How::kBroken) return could_not_run(ending);
  if (ending.how == How::kDeclined && !facts.is_strict)
    return Verdict::because(Reason::kRefused, ending.message, ending.origin);

  const std::string message = ending.message.substr(0, kMaxMessageBytes);
  const std::string& log = ending.log.empty() ? ending.origin : ending.log;
  if (ending.how == How::kDeviceFault)
    return Verdict::failure({.kind = Kind::kCrash, .evidence = DeviceFault{message}, .log = log});
  Verdict verdict = Verdict::failure(
      {.kind = Kind::kError, .evidence = KernelError{message}, .log = log, .site = ending.site});
  if (const std::optional<Ending> native = facts.native()) {
    // Only native's refusal excuses the candidate; an error of its own does not.
    if (!native->returned() && native->how != How::kRaised)
      return Verdict::because(Reason::kNativeRefusesToo, native->message, native->origin);
    verdict.opinions.native = native->returned() ? Opinion::kRight : Opinion::kSameAnswer;
  }
  if (facts.depth == Depth::kFull) verdict.opinions.twin = facts.twin();
  return verdict;
}

Verdict could_not_run(const Ending& ending) {
  Verdict verdict = Verdict::because(Reason::kCouldNotRun, ending.message);
  verdict.is_broken = ending.how == Ending::How::kBroken;
  return verdict;
}

}  // namespace layoutfuzz
