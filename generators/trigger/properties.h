// The one table of properties: how each is spelled, when it holds, and what it implies.
#pragma once

#include <span>
#include <variant>
#include <vector>

#include "generators/case/layout_class.h"
#include "generators/spec/operator.h"
#include "generators/trigger/condition.h"

namespace layoutfuzz {

struct TensorInCall {
  const Operator& op;
  const Call& call;
  std::size_t index;

  const Tensor& tensor() const { return call.tensors[index]; }
  const Layout& layout() const { return tensor().layout; }
};

// Each takes the condition or its number last, and errs towards true.
using TensorTest = bool (*)(TensorInCall, std::int64_t);
using ArgumentTest = bool (*)(const Parameter&, const Value&, const Condition&);
using CallTest = bool (*)(const Call&, std::int64_t);
using RatioTest = bool (*)(std::int64_t size, std::int64_t divisor, std::int64_t);

struct PropertyRow {
  Property property;
  // "{}" stands for the number. Finding ids hash the spelling, so it never changes.
  std::string_view spelling;
  // A tile's properties have no test here: tile/conditions.h lists those that a tile has.
  std::variant<std::monostate, TensorTest, ArgumentTest, CallTest, RatioTest> holds;
  std::vector<Property> implies;  // The next more general kinds of strides.
  // It may be left over from shrinking, or from a fault that shows only on some values or memory.
  bool is_incidental = false;
  ConditionSubject::Kind subject = ConditionSubject::Kind::kArgument;
};

std::span<const PropertyRow> property_table();
const PropertyRow& row_of(Property property);
Property property_of(LayoutClass layout_class);
// Not for the plain mode.
Property property_of(CallMode mode);

// An argument's value in a trigger: as Python writes it, but without the commas that part
// conditions.
std::string literal_of(const Value& value);
// The size of a dim, or the value of an argument that is a whole number, if the call has it.
std::optional<std::int64_t> size_in(const Call& call, const ConditionSubject& subject);

// Whether `narrow` is a narrower kind of strides than `general`, directly or through others.
bool is_kind_of_strides(Property narrow, Property general);

}  // namespace layoutfuzz
