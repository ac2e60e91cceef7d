// The one table of properties: how each is spelled, when it holds, and what it implies.
#pragma once

#include <span>
#include <variant>
#include <vector>

#include "generators/case/layout_class.h"
#include "generators/spec/schema.h"
#include "generators/trigger/condition.h"

namespace layoutfuzz {

struct TensorInCall {
  const Call& call;
  std::size_t index;

  const Tensor& tensor() const { return call.tensors[index]; }
  const Layout& layout() const { return tensor().layout; }
};

// Each takes the condition's number last, and errs towards true.
using TensorTest = bool (*)(TensorInCall, std::int64_t);
using ArgumentTest = bool (*)(const Parameter&, const Value&, std::int64_t);
using CallTest = bool (*)(const Call&, std::int64_t);

struct PropertyRow {
  Property property;
  // "{}" stands for the number. Finding ids hash the spelling, so it never changes.
  std::string_view spelling;
  // A tile's properties have no test here: tile/conditions.h lists those that a tile has.
  std::variant<std::monostate, TensorTest, ArgumentTest, CallTest> holds;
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

// Whether `narrow` is a narrower kind of strides than `general`, directly or through others.
bool is_kind_of_strides(Property narrow, Property general);

}  // namespace layoutfuzz
