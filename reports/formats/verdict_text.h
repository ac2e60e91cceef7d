// Evidence, reasons and opinions in words. The words are for people: decide by the typed fields.
#pragma once

#include <span>
#include <string>

#include "oracles/verdict/verdict.h"

namespace layoutfuzz {

// "output[0, 1] is 3, expected 2 (5 of 6 wrong)". A tile's has three lines.
std::string summary_of(const Symptom& symptom);
// As Python would print it.
std::string format_scalar(DType dtype, const Scalar& scalar);
// Its inverse, up to the digits printed. Other text gives an arbitrary value.
Scalar parse_scalar(DType dtype, const std::string& text);
// Of the first element that is wrong or was overwritten; empty for other evidence.
std::string expected_text(const Symptom& symptom);
std::string actual_text(const Symptom& symptom);

// What happened to a process, without the subject: "was killed by signal 6 (Aborted)".
std::string describe_death(const Crash& crash);
// "did not return within 5 s"
std::string describe_death(const Timeout& timeout);

// Empty for a failure and for a plain pass.
std::string reason_of(const Verdict& verdict);
// "REASON (FILE:LINE)", or the reason alone where there is no origin.
std::string with_origin(const std::string& reason, const std::string& origin);
inline std::string reason_with_origin(const Verdict& verdict) {
  return with_origin(reason_of(verdict), verdict.origin);
}

// "right", "wrong", "same answer" or "refused"; empty when it was not asked.
std::string name_of(Opinion opinion);

// A reason's name in files, and the words around its detail.
struct ReasonWording {
  Reason reason;
  std::string_view name;
  std::string_view before;
  std::string_view after;
};
std::span<const ReasonWording> reason_wordings();
const ReasonWording& wording_of(Reason reason);

}  // namespace layoutfuzz
