#include "generators/trigger/restatement.h"

#include <algorithm>

#include "generators/trigger/forced.h"
#include "generators/trigger/properties.h"

namespace layoutfuzz {
namespace {

bool is_of_shape_or_values(Property property) {
  return property >= Property::kEmpty && property <= Property::kContains;
}

bool takes_their_place(Property property) {
  return (property >= Property::kNotMultipleOfSize && property <= Property::kSeveralSequences) ||
         property == Property::kContains;
}

// Under the first rules, no edit of such a call kept its lengths, so hardly anything was undone.
bool could_not_shrink(const Operator& op) {
  return std::ranges::any_of(op.arguments, [&](const ArgumentSpec& spec) {
    if (!spec.sequences) return false;
    const std::string& variable = spec.sequences->variable;
    const Expression& list = spec.values.name == "offsets" ? spec.values.operands[0] : spec.values;
    return list.name != variable || op.variables.at(variable).name != "lengths" ||
           variable.ends_with(kUnnamedLengthsSuffix);
  });
}

// Rows that have to be aligned were left padded.
bool is_of_aligned_rows(const Operator& op, const Condition& condition) {
  const Parameter* parameter = op.schema.find(condition.subject.name);
  return parameter != nullptr && condition.property <= Property::kStrideMultipleOf &&
         op.arguments[parameter - op.schema.parameters.data()].contract.row_alignment > 1;
}

}  // namespace

bool may_be_restated(const Operator& op, const Trigger& old) {
  return !op.is_aten() || old.empty() ||
         std::ranges::any_of(old.conditions(), is_of_shape_or_values, &Condition::property);
}

bool is_restatement(const ProblemSource& source, const Case& stored, const Trigger& old,
                    const Trigger& now) {
  const Operator& op = source.op();
  if (could_not_shrink(op)) return true;
  const bool has_cause =
      std::ranges::any_of(now.conditions(), takes_their_place, &Condition::property);
  // More conditions only narrow it.
  return std::ranges::all_of(old.conditions(), [&](const Condition& condition) {
    return std::ranges::count(now.conditions(), condition) != 0 ||
           (has_cause &&
            (is_of_shape_or_values(condition.property) || condition.property == Property::kEquals ||
             condition.property == Property::kNotDefault)) ||
           is_of_aligned_rows(op, condition) || is_forced(source, stored, condition);
  });
}

}  // namespace layoutfuzz
