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
#include "generators/spec/matrix_terms.h"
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

// Of an integer vector that describes the sequences of a batch.
struct Sequences {
  enum class Form : std::uint8_t {
    kOffsets,  // From 0 to the sum, as in cu_seqlens.
    kEnds,     // The same without the 0.
    kLengths,
  };
  std::string variable;  // The list of their lengths.
  Form form = Form::kOffsets;
};

// Absent expressions are None.
struct ArgumentSpec {
  Expression value;  // For a tensor its shape; for a list of tensors, a list of shapes.
  Expression dtype;
  Expression min, max, below, columns_below, choices, values, unique_along, padding;
  Expression matrix;  // The name of a MatrixKind.
  bool unique = false;
  bool sorted = false;
  bool nonzero = false;
  bool finite = false;
  Role role = Role::kInput;
  bool may_overlap = false;  // Its elements may share addresses although it is written.
  LayoutContract contract;
  // What another operator or a builder computes from the arguments of the same names.
  std::string derived_from;
  std::size_t derived_result = 0;
  std::vector<Argument> derived_with;  // More arguments for that operator.
  bool shaped_by_builder = false;      // Its shape and dtype are the builder's too.
  bool shaped_by_result = false;       // An out= argument: its shape and dtype are the result's.
  // A backward pass's gradient that takes its shape and dtype from this floating forward result.
  std::optional<std::size_t> gradient_of;
  std::optional<Example> example;
  std::optional<Sequences> sequences;

  // Whether a builder, which is a user's Python function, gives it.
  bool is_built() const { return derived_from.starts_with("py:"); }
  bool is_bounded() const { return !min.is_none() || !max.is_none(); }
  // Whether what it holds after the call counts among the results.
  bool is_result() const { return role == Role::kInOut || role == Role::kOutput; }
  // Whether it is shaped like a result: an out= argument, or a gradient.
  bool follows_result() const { return shaped_by_result || gradient_of; }
  // Whether only a worker can tell its shape.
  bool is_shaped_later() const { return shaped_by_result || shaped_by_builder; }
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
enum class Arithmetic : std::uint8_t {
  kRounded,
  kExact,
  kMatmul,
  kMeasured,  // Nothing is known of it but how far rounding the inputs moves the results.
};

// Of a spec that was inferred from recorded calls, so that what it draws may be no valid input.
struct Guesswork {
  std::vector<std::string> recorded_calls;  // As digest_of_call() gives them.
  // A packed, recorded call touches memory outside its tensors, so a smaller one may too.
  bool strays_as_recorded = false;
  std::vector<std::string> may_hold_indices;  // Floating tensors in which whole numbers were seen.
};

// An argument that a builder gives: by its name in a dict, or by its position in a tuple.
struct Built {
  std::string name;
  std::size_t result = 0;
};

struct Operator {
  Schema schema;
  std::string functional;  // For a derived out= form, the overload that allocates its result.
  std::string reference;   // A target; "self" for the kernel on packed inputs; empty for native.
  bool dispatched = true;  // False for a custom operator that only its spec describes.
  bool in_place = false;
  bool has_cpu_kernel = true;  // Else native PyTorch is its reference only on a device.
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
  std::optional<Factorisation> factorisation;
  std::vector<std::string> may_alias;  // Arguments that a result may be a view of.
  std::string callable;                // The target that holds it, in a collection.
  std::vector<std::string> imports;    // What registers it with the dispatcher.
  std::string binding;                 // See binding.h.
  Expression random;                   // When true, the call draws random numbers.
  std::optional<Guesswork> guesswork;
  // If any, the shapes, numbers and dtypes come from one of these, and all else from this one.
  std::vector<Operator> forms;
  bool is_verbatim = false;   // A form that is never drawn, and only keeps one call valid.
  std::vector<Built> builds;  // Not empty when this stands for the builder of these.

  const std::string& name() const { return schema.name; }
  // The first parameter in draw order that is a tensor.
  std::optional<std::size_t> first_tensor() const;
  // Whether a worker must compute parts of a case: out= shapes, derived values or gradients.
  bool needs_completion() const { return has_derived_arguments() || infers_gradients(); }
  bool has_derived_arguments() const;
  bool infers_gradients() const;
  bool has_example() const;
  bool is_aten() const { return name().starts_with("aten::"); }
  bool has_native_reference() const { return reference.empty(); }
  // Whether the kernel is compared with itself on packed copies.
  bool is_own_reference() const { return reference == "self"; }
  bool returns_indices() const;
  // Whether the spec leaves that result unspecified, whatever the arguments.
  bool ignores_result(std::size_t index) const;
  // What runs it when `target` is under test.
  std::string target_within(const std::string& target) const;
};

// `definition` holds a "spec", and for a dispatcher operator its "schema"; else its "name". It is
// all that a worker needs, and a reproducer carries it.
Operator make_operator(const Json& definition);

}  // namespace layoutfuzz
