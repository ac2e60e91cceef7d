// An operator ready to fuzz: a schema joined with the spec that says which arguments are valid.
// docs/specs.md describes the spec's keys.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "generators/case/call.h"
#include "generators/spec/expression.h"
#include "generators/spec/layout_contract.h"
#include "generators/spec/schema.h"
#include "support/json_fwd.h"

namespace layoutfuzz {

enum class Role : std::uint8_t {
  kInput,    // Must be left as it was.
  kInOut,    // Read, then overwritten with a result.
  kOutput,   // Overwritten with a result.
  kScratch,  // May hold anything afterwards.
};

// A tensor from a real call. Its layout is tried first, and its values in every layout.
struct Example {
  Tensor tensor;       // Its values are null where they are drawn instead.
  std::string shares;  // An earlier argument that lies in the same storage.
  bool exact = false;  // No layout may change its values, as overlap does.
};

// Absent expressions are None.
struct ArgumentSpec {
  Expression value;  // For a tensor its shape; for a list of tensors, a list of shapes.
  Expression dtype;
  Expression min, max, below, choices, values, unique_along;
  bool unique = false;
  bool sorted = false;
  bool nonzero = false;
  bool finite = false;
  Role role = Role::kInput;
  bool may_overlap = false;  // Although it is written.
  LayoutContract contract;
  // Values that another operator computes from the arguments of the same names.
  std::string derived_from;
  std::size_t derived_result = 0;
  bool shaped_by_result = false;  // An out= argument: its shape and dtype are the result's.
  // A backward pass's gradient that takes its shape and dtype from this floating forward result.
  std::optional<std::size_t> gradient_of;
  std::optional<Example> example;
};

// Results are numbered: what is returned first, then the arguments that are written.
struct ResultSpec {
  Expression below;            // Indices must lie in [0, below).
  Expression ignore;           // When true, the result is unspecified.
  Expression unordered_along;  // The order along this dim is unspecified.
  // Indices whose ties are unspecified: they are right if gathering this argument `along` a dim
  // (merged with the `span` - 1 dims after it) gives result `equals`.
  std::string gathers;
  Expression along;
  std::int64_t span = 1;
  std::size_t equals = 0;
  Expression distinct;  // When true, no index repeats along that dim.
  Expression strides;   // Promised for every dim that steps. Without it, any strides are right.
};

// How results may differ through rounding.
enum class Arithmetic : std::uint8_t { kRounded, kExact, kMatmul };

struct Operator {
  Schema schema;
  std::string functional;  // For a derived out= form, the overload that allocates its result.
  std::string reference;   // A target; "self" for the kernel on packed inputs; empty for native.
  bool dispatched = true;  // False for a custom operator that only its spec describes.
  bool in_place = false;
  bool constant = false;       // Its results may rightly be all zero.
  ClassSet promised_bits = 0;  // Lazy bits that the kernel must honour, whoever calls it.
  Arithmetic arithmetic = Arithmetic::kRounded;
  std::vector<DType> dtypes;
  std::int64_t max_elements = INT64_MAX;
  std::vector<ArgumentSpec> arguments;  // One for each parameter of the schema.
  std::vector<std::size_t> draw_order;  // Every parameter, in the order that the spec lists them.
  std::map<std::string, Expression, std::less<>> variables;
  std::vector<Expression> requirements;
  std::map<std::size_t, ResultSpec> results;
  std::vector<std::string> may_alias;  // Arguments that a result may be a view of.

  const std::string& name() const { return schema.name; }
  // The first parameter in draw order that is a tensor.
  std::optional<std::size_t> first_tensor() const;
  // Whether a worker must compute parts of a case: out= shapes, derived values or gradients.
  bool needs_completion() const { return has_derived_arguments() || infers_gradients(); }
  bool has_derived_arguments() const;
  bool infers_gradients() const;
  bool has_example() const;
  bool returns_indices() const;
};

// `definition` holds a "spec", and for a dispatcher operator its "schema"; else its "name". It is
// all that a worker needs, and a reproducer carries it.
Operator make_operator(const Json& definition);

}  // namespace layoutfuzz
