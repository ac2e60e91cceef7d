#include "generators/trigger/trigger.h"

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "generators/case/layout_class.h"
#include "generators/domain/domain.h"
#include "generators/trigger/stride_number.h"
#include "generators/trigger/stride_trigger.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

bool tensor_may_meet(const Call& call, std::size_t index, const std::string& property) {
  const Tensor& tensor = call.tensors[index];
  const Dims& sizes = tensor.layout.sizes;
  if (const auto classes = find_classes(property)) return (classify(call, index) & *classes) != 0;
  if (const auto holds = has_general_strides(tensor.layout, property)) return *holds;
  if (const auto holds = has_stride_number(tensor.layout, property)) return *holds;
  if (property == "large") return has_large_integers(tensor);
  const std::int64_t number = std::strtoll(&property[property.rfind('_') + 1], nullptr, 10);
  if (property == "broadcast" || property == "longer_than_others") {
    return std::ranges::any_of(call.tensors,
                               [&](const Tensor& other) { return other.layout.sizes != sizes; });
  }
  if (property.starts_with("longer_than_")) return tensor.layout.numel() > number;
  if (property.starts_with("rank_above_")) return tensor.layout.rank() > number;
  if (property.starts_with("rank_below_")) return tensor.layout.rank() < number;
  if (property.starts_with("multiple_of_"))
    return number > 0 && tensor.layout.numel() % number == 0;
  if (property == "huge_span") return call.storages[tensor.storage].is_sparse();
  if (property == "size_one") return std::ranges::count(sizes, 1) != 0;
  if (property == "nan" || property == "inf") return has_non_finite(tensor);
  if (property == "not_power_of_two")
    return !std::has_single_bit(static_cast<std::uint64_t>(tensor.layout.numel()));
  for (const ValueKind& kind : value_kinds()) {
    if (property == kind.name) return kind.holds_for_any(tensor);
  }
  return property != "ties" || has_ties(tensor);
}

bool argument_may_meet(const Parameter& parameter, const Value& value,
                       const std::string& property) {
  char* end = nullptr;
  const double number = std::strtod(property.c_str(), &end);
  return *end == '\0' ? value.is_real() && value.real() == number : baseline_of(parameter) != value;
}

bool implies(const Condition& narrow, const Condition& general) {
  return narrow == general || (narrow.subject == general.subject &&
                               is_kind_of_strides(narrow.property, general.property));
}

// What is left when shrinking stops short, or when a fault shows only on some values or memory.
bool may_be_incidental(const Condition& condition) {
  const std::string& property = condition.property;
  if (condition.subject == "dim") return true;  // It turns the same strides another way.
  return condition.subject.find("dim ") != std::string::npos || property.starts_with("rank_") ||
         property == "ties" || property == "spare_storage" ||
         std::ranges::count(value_kinds(), property, &ValueKind::name) != 0;
}

bool may_meet(const Operator& op, const Call& call, const Condition& condition) {
  if (condition.subject == "dtype") {
    return std::ranges::any_of(call.tensors, [&](const Tensor& tensor) {
      return condition.property == "mixed" ? tensor.dtype != call.tensors[0].dtype
                                           : name_of(tensor.dtype) == condition.property;
    });
  }
  if (condition.subject.starts_with("dim ")) {
    return std::ranges::any_of(call.tensors, [&](const Tensor& tensor) {
      return tensor_may_meet(call, &tensor - call.tensors.data(), condition.property);
    });
  }
  const Parameter* parameter = op.schema.find(condition.argument());
  if (parameter == nullptr) return condition.property != "autotune_config" || call.tuning != 0;
  if (!parameter->is_tensor())
    return argument_may_meet(*parameter, *call.find(parameter->name), condition.property);
  for (std::size_t i = 0; i < call.tensors.size(); ++i) {
    if (call.name_of(call.tensors[i]) == parameter->name &&
        tensor_may_meet(call, i, condition.property))
      return true;
  }
  return false;
}

}  // namespace

std::string format_trigger(const Trigger& trigger) {
  std::vector<std::string> parts;
  for (const Condition& condition : trigger)
    parts.push_back(condition.subject + ": " + condition.property);
  return parts.empty() ? std::string(kAnyInput) : join(parts);
}

Trigger parse_trigger(const std::string& text) {
  Trigger trigger;
  for (const std::string& part : split(text, ",")) {
    const std::size_t colon = part.find(": ");
    if (colon != std::string::npos)
      trigger.push_back({join(split(part.substr(0, colon), " "), " "), part.substr(colon + 2)});
  }
  return trigger;
}

bool may_meet(const Operator& op, const Call& call, const Trigger& trigger) {
  return std::ranges::all_of(
      trigger, [&](const Condition& condition) { return may_meet(op, call, condition); });
}

bool is_special_case(const Trigger& narrow, const Trigger& general) {
  const auto is_implied = [&](const Condition& wanted) {
    return std::ranges::any_of(narrow, [&](const Condition& had) { return implies(had, wanted); });
  };
  const auto is_accounted_for = [&](const Condition& had) {
    return may_be_incidental(had) ||
           std::ranges::any_of(general, [&](const Condition& each) { return implies(had, each); });
  };
  return !general.empty() && !std::ranges::is_permutation(narrow, general) &&
         std::ranges::all_of(general, is_implied) && std::ranges::all_of(narrow, is_accounted_for);
}

Trigger layout_conditions(Trigger trigger) {
  for (Condition& condition : trigger) {
    if (condition.property == "huge_stride" || condition.property.starts_with("span_above_"))
      condition.property = "gapped";
  }
  std::erase_if(trigger, [](const Condition& condition) {
    return condition.property != "offset" &&
           !is_kind_of_strides(condition.property, "non_contiguous");
  });
  return trigger;
}

}  // namespace layoutfuzz
