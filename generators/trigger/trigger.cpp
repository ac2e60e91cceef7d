#include "generators/trigger/trigger.h"

#include <algorithm>

#include "generators/spec/operator.h"
#include "generators/trigger/properties.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

bool implies(const Condition& narrow, const Condition& general) {
  return narrow == general || (narrow.subject == general.subject &&
                               is_kind_of_strides(narrow.property, general.property));
}

bool may_be_incidental(const Condition& condition) {
  const PropertyRow& row = row_of(condition.property);
  // Another value of `dim` walks the same strides in another direction.
  const bool picks_dim =
      condition.subject.name == "dim" && std::holds_alternative<ArgumentTest>(row.holds);
  return row.is_incidental || condition.subject.dim || picks_dim;
}

// A property without a test for its subject comes from another version. It is then enough that the
// tensor exists, or that the argument is set.
bool call_may_meet(const Operator& op, const Call& call, const Condition& condition) {
  using Kind = ConditionSubject::Kind;
  const ConditionSubject& subject = condition.subject;
  const auto& holds = row_of(condition.property).holds;
  if (subject.kind == Kind::kDType || subject.kind == Kind::kCall) {
    const auto* test = std::get_if<CallTest>(&holds);
    return test != nullptr ? (*test)(call, condition.number) : subject.kind == Kind::kCall;
  }
  if (const auto* test = std::get_if<RatioTest>(&holds); test != nullptr && condition.divisor) {
    const std::optional<std::int64_t> size = size_in(call, subject);
    const std::optional<std::int64_t> divisor = size_in(call, *condition.divisor);
    return !size || !divisor || (*divisor > 0 && (*test)(*size, *divisor, condition.number));
  }
  if (subject.kind == Kind::kArgument) {
    const Parameter* parameter = op.schema.find(subject.name);
    if (parameter == nullptr) return true;
    if (!parameter->is_tensor() || condition.property == Property::kOneOf) {
      const Value& value = *call.find(subject.name);
      const auto* test = std::get_if<ArgumentTest>(&holds);
      return test != nullptr ? (*test)(*parameter, value, condition)
                             : parameter->neutral_value() != value;
    }
  }
  const auto* test = std::get_if<TensorTest>(&holds);
  for (std::size_t i = 0; i < call.tensors.size(); ++i) {
    if (subject.kind == Kind::kArgument && call.name_of(call.tensors[i]) != subject.name) continue;
    if (test == nullptr || (*test)({op, call, i}, condition.number)) return true;
  }
  return false;
}

}  // namespace

Trigger::Trigger(std::vector<Condition> conditions) : conditions_(std::move(conditions)) {
  std::vector<std::string> parts;
  for (const Condition& condition : conditions_) parts.push_back(condition.text());
  text_ = parts.empty() ? "any input" : join(parts);
}

Trigger Trigger::parse(std::string text) {
  Trigger trigger;
  for (const std::string& part : split(text, ",")) {
    if (auto condition = Condition::parse(part))
      trigger.conditions_.push_back(std::move(*condition));
  }
  trigger.text_ = std::move(text);
  return trigger;
}

bool may_meet(const Operator& op, const Call& call, const Trigger& trigger) {
  return std::ranges::all_of(trigger.conditions(), [&](const Condition& condition) {
    return call_may_meet(op, call, condition);
  });
}

bool is_special_case(const Trigger& narrow, const Trigger& general) {
  const auto is_implied = [&](const Condition& wanted) {
    return std::ranges::any_of(narrow.conditions(),
                               [&](const Condition& had) { return implies(had, wanted); });
  };
  const auto is_accounted_for = [&](const Condition& had) {
    return may_be_incidental(had) ||
           std::ranges::any_of(general.conditions(),
                               [&](const Condition& each) { return implies(had, each); });
  };
  return !general.empty() &&
         !std::ranges::is_permutation(narrow.conditions(), general.conditions()) &&
         std::ranges::all_of(general.conditions(), is_implied) &&
         std::ranges::all_of(narrow.conditions(), is_accounted_for);
}

Trigger layout_conditions(const Trigger& trigger) {
  std::vector<Condition> kept;
  for (const Condition& condition : trigger.conditions()) {
    const Property property = condition.property;
    if (property == Property::kHugeStride || property == Property::kSpanAbove) {
      kept.push_back({condition.subject, Property::kGapped});
    } else if (property == Property::kOffset || property == Property::kNonContiguous ||
               is_kind_of_strides(property, Property::kNonContiguous)) {
      kept.push_back(condition);
    }
  }
  return Trigger(std::move(kept));
}

}  // namespace layoutfuzz
