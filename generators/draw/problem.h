// A call together with what its spec says about it: the unit that is drawn, edited and repaired.
#pragma once

#include <optional>

#include "generators/case/call.h"
#include "generators/draw/values.h"
#include "generators/spec/evaluator.h"

namespace layoutfuzz {

struct Problem {
  const Operator* op = nullptr;
  Call call;
  std::vector<ValueRule> rules;  // One for each tensor.
  std::vector<std::string> dim_arguments;

  const ArgumentSpec& spec_of(std::size_t tensor) const {
    return op->arguments[call.tensors[tensor].argument];
  }
  bool is_written(std::size_t tensor) const { return spec_of(tensor).role != Role::kInput; }
  // Null unless the spec has one of the tensor's shape and dtype.
  const Example* example_of(std::size_t tensor) const;
  // Whether two elements of the tensor may share an address.
  bool may_overlap(std::size_t tensor) const;
  // Whether the layouts keep to the contracts, and what is written overlaps nothing but its equal.
  bool admits_layout(std::size_t tensor) const;
  bool is_valid() const;
};

// Packed tensors without values yet; nothing when a requirement fails or a tensor is too large.
// An out= argument starts as a scalar: only a worker can tell its shape.
std::optional<Problem> evaluate_problem(Evaluator& evaluator, std::int64_t max_elements);

// Makes an edited call valid again: linked sizes and dims follow the first argument that names
// them, and tensors keep their character and as many values as they can.
std::optional<Problem> repair(const Operator& op, const Call& edited);

// The same arguments in the schema's order, with defaults for those left out.
Call in_schema_order(const Schema& schema, const Call& given);

// Takes a call as it is, adding only what it leaves out: default arguments and values.
Problem adopt(const Operator& op, const Call& given);
Case adopt(const Operator& op, const Case& given);

// Crops or tiles the values and refits the strides. The rank changes at the front.
void resize_tensor(Tensor& tensor, const Dims& sizes);
void retype_tensor(Tensor& tensor, DType dtype);

// Whether overlap has changed an example's values, which may then be no valid input.
bool departs_from_example(const Operator& op, const Call& call);

// Evaluates expressions about an existing call, such as those of a ResultSpec.
Value evaluate_about(const Operator& op, const Call& call, const Expression& expression);

}  // namespace layoutfuzz
