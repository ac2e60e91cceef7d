#include "reports/formats/title.h"

#include <array>
#include <map>

#include "generators/tile/conditions.h"
#include "support/escape.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

constexpr std::size_t kMostConditions = 3;
constexpr std::size_t kLongestName = 60;

constexpr std::array<const char*, kKindCount> kDeeds{"crashes",
                                                     "hangs",
                                                     "raises an error",
                                                     "writes outside its tensors",
                                                     "changes its input",
                                                     "returns a wrong shape or dtype",
                                                     "returns an index out of range",
                                                     "reads outside its input",
                                                     "returns uninitialised memory",
                                                     "returns wrong values",
                                                     "returns its input's memory"};

// {0} is the subject, {1} the number, {2} the spelling and {3} the divisor.
// Others read "{0} is {2}".
const std::map<Property, std::string_view>& phrases() {
  using enum Property;
  static const std::map<Property, std::string_view> table{
      {kPermuted, "{0} is transposed or permuted"},
      {kStepped, "{0} is a slice with a step"},
      {kPadded, "{0} has padded rows"},
      {kZeroStride, "{0} is expanded"},
      {kOverlapping, "{0} overlaps itself"},
      {kGapped, "{0} has gaps between its elements"},
      {kNotDense, "{0} is sliced or expanded"},
      {kNotFlattenable, "{0} cannot be viewed as one dim"},
      {kNonContiguousRows, "the rows of {0} are not contiguous"},
      {kNonContiguousLastDim, "the last dim of {0} is not contiguous"},
      {kNonContiguous, "{0} is not contiguous"},
      {kSizeOneStride, "{0} has an unusual stride on a dim of size 1"},
      {kHugeStride, "{0} has a huge stride"},
      {kHugeSpan, "{0} spans a huge storage"},
      {kSpanAbove, "{0} spans more than {1} elements"},
      {kStride, "{0} has a stride of {1}"},
      {kStrideMultipleOf, "{0} has a stride that is a multiple of {1}"},
      {kOffset, "{0} has a storage offset"},
      {kSpareStorage, "{0} is followed by more of its storage"},
      {kAtGuardPage, "{0} borders on unmapped memory"},
      {kSharedStorage, "{0} shares its storage"},
      {kConj, "{0} is lazily conjugated"},
      {kNeg, "{0} is lazily negated"},
      {kRankZero, "{0} has no dims"},
      {kRankAbove, "{0} has more than {1} dims"},
      {kRankBelow, "{0} has fewer than {1} dims"},
      {kSizeOne, "{0} has size 1"},
      {kNotPowerOfTwo, "{0} is no power of two"},
      {kMultipleOf, "{0} is a multiple of {1}"},
      {kNotMultipleOfSize, "{0} is no multiple of {3}"},
      {kRatioAbove, "{0} is more than {1} times {3}"},
      {kRatioNotPowerOfTwo, "the ratio of {0} to {3} is no power of two"},
      {kEmptySequence, "a sequence of {0} is empty"},
      {kUnequalLengths, "the sequences of {0} differ in length"},
      {kSeveralSequences, "{0} has several sequences"},
      {kContains, "{0} holds {1}"},
      {kTies, "{0} has equal values"},
      {kNaN, "{0} holds NaN"},
      {kInf, "{0} holds infinity"},
      {kNegative, "{0} holds negative values"},
      {kZero, "{0} holds zeros"},
      {kNegativeZero, "{0} holds -0.0"},
      {kLarge, "{0} holds large values"},
      {kTiny, "{0} holds tiny values"},
      {kFullMantissa, "{0} needs all its digits"},
      {kNotDefault, "{0} is not its default"},
      {kDType, "the dtype is {2}"},
      {kMixedDTypes, "the dtypes differ"},
      {kAutotuneConfig, "a certain autotune configuration runs"},
      {kAfterEarlierCall, "it has been called before"},
      {kAfterEarlierTile, "it has been called before"},
      {kSecondBackward, "its backward pass runs twice"},
      {kAutotuneTrials, "it is being autotuned"},
      {kLateInputs, "its inputs come from a side stream"},
      {kCudaGraph, "it runs in a CUDA graph"},
      {kEarlyRead, "its result is read on the caller's stream"},
      {kFakeKernel, "it is held against its fake kernel"},
      {kPastInt32, "offsets pass 2^31"},
      {kSeveralAtoms, "{0} has several atoms"},
      {kSeveralInstructions, "{0} spans several instructions"},
      {kElementBits, "elements have {1} bits"}};
  return table;
}

std::string words_for(const Condition& condition, Quote quote) {
  const auto name = [&](const std::string& text) { return quote(one_line(text, kLongestName)); };
  if (condition.property == Property::kUnknown) return name(condition.text());
  const auto subject = [&](const ConditionSubject& about) {
    if (about.name.empty()) return about.text();
    return about.dim ? fmt::format("dim {} of {}", *about.dim, name(about.name)) : name(about.name);
  };
  const std::string spelling = condition.property_text();
  if (tile::is_broken_rule(condition))
    return fmt::format("{} breaks the rule {}", subject(condition.subject), name(spelling));
  const auto phrase = phrases().find(condition.property);
  return fmt::format(fmt::runtime(phrase == phrases().end() ? "{0} is {2}" : phrase->second),
                     subject(condition.subject), condition.number,
                     condition.literals.empty() ? replace_all(spelling, "_", " ") : name(spelling),
                     condition.divisor ? subject(*condition.divisor) : "");
}

}  // namespace

std::string unquoted(std::string_view name) { return std::string(name); }

std::string words_for(const Trigger& trigger, Quote quote) {
  std::vector<std::string> parts;
  for (const Condition& condition : trigger.conditions())
    parts.push_back(words_for(condition, quote));
  if (parts.size() > kMostConditions) {
    parts.resize(kMostConditions);
    parts.emplace_back("more");
  }
  if (parts.size() < 2) return join(parts);
  return join(std::span(parts).first(parts.size() - 1)) + " and " + parts.back();
}

std::string title_of(const Reproducer& finding, Quote quote) {
  const std::string name = label_within(finding.part, finding.op.substr(finding.op.rfind(':') + 1));
  const std::string when = words_for(finding.trigger, quote);
  const auto* wrong = finding.symptom() == nullptr ? nullptr : finding.symptom()->as<WrongValues>();
  const std::string deed = wrong != nullptr && wrong->is_untouched
                               ? "does not update " + quote(one_line(wrong->tensor, kLongestName))
                               : kDeeds[static_cast<std::size_t>(finding.kind)];
  return fmt::format("{} {}{}{}", quote(one_line(name, 2 * kLongestName)), deed,
                     when.empty() ? "" : " when ", when);
}

}  // namespace layoutfuzz
