#include "generators/shrink/complexity.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "generators/case/contents.h"
#include "generators/case/layout_class.h"
#include "generators/shrink/editor.h"

namespace layoutfuzz {
namespace {

enum Term : std::uint8_t {
  kCalls,
  kModes,
  kDTypes,
  kSpecials,
  kOddities,
  kResultElements,
  kElements,
  kRank,
  kClasses,
  kStrides,
  kArguments,
  kSurroundings,
  kTies,
  kValues,
  kTermCount
};

// Small positive whole numbers are the easiest to read.
double awkwardness(double number) {
  if (!std::isfinite(number)) return 1e6;
  const double size = std::abs(number);
  return (size > 1e4 ? 1e4 + std::log2(size / 1e4) : size) + (number < 0 ? 2 : 0) +
         (number == std::trunc(number) ? 0 : 1e4);
}

double weight_of(const Value& value) {
  if (value.is_real()) return 1 + awkwardness(value.real()) + (value.is<double>() ? 0.5 : 0);
  if (!value.is<Value::List>()) return value.is<Number>() ? 2e4 : 1;
  double weight = 1;
  for (const Value& item : value.list()) weight += weight_of(item);
  return weight;
}

void add_tensor(Complexity& terms, const Call& call, std::size_t index) {
  using enum LayoutClass;
  const Tensor& tensor = call.tensors[index];
  const Layout& layout = tensor.layout;
  const ClassSet classes = classify(call, index) & ~set_of(kPacked, kChannelsLast);
  const ClassSet of_strides = kNonContiguous | set_of(kSizeOneStride, kHugeStride);
  const ClassSet of_address = set_of(kOffset, kMisaligned, kSpareStorage);
  for (const ClassSet group : {of_strides, of_address, set_of(kConj), set_of(kNeg),
                               set_of(kSharedStorage), set_of(kEmpty), set_of(kRankZero)}) {
    terms[kOddities] += (classes & group) != 0 ? 1 : 0;
  }
  terms[kDTypes] += static_cast<double>(tensor.dtype);
  terms[kElements] += static_cast<double>(layout.numel());
  terms[kRank] += layout.rank() + 1;
  terms[kClasses] += std::popcount(classes & ~set_of(kOffset));
  const Dims canonical = Layout::packed(layout.sizes).strides;
  for (int dim = 0; dim < layout.rank(); ++dim) {
    terms[kStrides] +=
        static_cast<double>(std::abs(layout.strides[dim] - canonical[dim]) + layout.sizes[dim]);
  }
  const Storage& storage = call.storages[tensor.storage];
  terms[kStrides] += static_cast<double>(layout.offset + 4 * storage.misalignment + storage.spare);
  terms[kSurroundings] += storage.guard == Guard::kNone ? 0 : 1;
  terms[kTies] += has_ties(tensor) ? 1 : 0;
  for (std::int64_t i = 0; i < layout.numel(); ++i) {
    const Number number = tensor.at(i);
    if (!is_finite(number)) terms[kSpecials] = 1;
    terms[kValues] += awkwardness(number.real()) + awkwardness(number.imag());
  }
}

void add_call(Complexity& terms, const Operator& op, const Call& call) {
  terms[kCalls] += 1;
  terms[kOddities] += call.tuning == 0 ? 0 : 1;
  terms[kModes] += call.mode == CallMode::kPlain ? 0 : 1;
  terms[kSurroundings] += static_cast<double>(call.tuning);
  if (op.schema.pointwise)
    terms[kResultElements] += static_cast<double>(product(broadcast_shape(call)));
  for (std::size_t i = 0; i < call.tensors.size(); ++i) add_tensor(terms, call, i);
  for (const auto& each : batch_of(op, call))
    terms[kOddities] += std::ranges::count(each.second, 0) == 0 ? 0 : 1;
  for (std::size_t i = 0; i < call.arguments.size(); ++i) {
    const Value& value = call.arguments[i].value;
    if (op.schema.parameters[i].neutral_value() != value) terms[kArguments] += weight_of(value);
  }
}

}  // namespace

Complexity complexity_of(const Operator& op, const Case& tensor_case) {
  Complexity terms(kTermCount);
  add_call(terms, op, tensor_case.call);
  for (const Call& earlier : tensor_case.before) add_call(terms, op, earlier);
  return terms;
}

}  // namespace layoutfuzz
