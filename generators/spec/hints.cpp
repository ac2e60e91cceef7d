#include "generators/spec/hints.h"

#include "generators/case/contents.h"
#include "generators/spec/arithmetic.h"
#include "generators/spec/names.h"

namespace layoutfuzz {
namespace {

Value shapes_of(const Call& call, const Value& value) {
  if (const auto* tensor = value.get_if<TensorRef>())
    return call.tensors[tensor->index].layout.sizes;
  if (!value.is<Value::List>()) return value;
  Value::List items;
  for (const Value& item : value.list()) items.push_back(shapes_of(call, item));
  return items;
}

}  // namespace

Hints hints_of(const Operator& op, const Call& call) {
  Hints hints;
  for (const Argument& argument : call.arguments)
    hints[argument.name] = shapes_of(call, argument.value);
  for (const Tensor& tensor : call.tensors) {
    hints.emplace(call.name_of(tensor) + kDTypeSuffix, name_of(tensor.dtype));
    if (tensor.argument >= op.arguments.size() || op.arguments[tensor.argument].values.is_none() ||
        is_inexact(tensor.dtype) || !tensor.values || tensor.layout.rank() != 1 ||
        tensor.layout.numel() > kMaxListLength)
      continue;
    hints.emplace(call.name_of(tensor) + kValuesSuffix, integers_of(tensor));
  }
  return hints;
}

Hints hints_for_shape(const Operator& op, const Dims& shape) {
  const std::optional<std::size_t> first = op.first_tensor();
  if (!first) return {};
  const Parameter& parameter = op.schema.parameters[*first];
  return {{parameter.name, parameter.is_list() ? Value(Value::List{shape, shape}) : Value(shape)}};
}

}  // namespace layoutfuzz
