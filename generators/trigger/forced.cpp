#include "generators/trigger/forced.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "generators/draw/spec_source.h"
#include "generators/shrink/editor.h"
#include "generators/trigger/properties.h"

namespace layoutfuzz {
namespace {

// Looks near a case for a valid call in which one tensor lacks a condition.
class CounterexampleSearch {
 public:
  CounterexampleSearch(const ProblemSource& source, const Case& meeting, std::size_t tensor)
      : editor_(source, nullptr), meeting_(meeting), tensor_(tensor) {}

  bool finds_one(const Condition& condition) const {
    using enum Property;
    const std::int64_t n = condition.number;
    switch (condition.property) {
      case kRankZero:
      case kRankBelow:
        return has_other_rank(add_leading_dim(problem(), tensor_, 1));
      case kRankAbove:
        return tensor().layout.rank() == 0 ||
               has_other_rank(drop_dim(problem(), tensor_, 0, false));
      case kEmpty:
        return !std::ranges::all_of(forms_of(editor_.op()), [&](const Operator& form) {
          const Expression& shape = form.arguments[tensor().argument].value;
          return shape.kind == Expression::Kind::kList &&
                 std::ranges::count(shape.operands, Value(0), &Expression::literal) != 0;
        });
      case kSizeOne:
        return reaches(condition, {2, 4}, [](std::int64_t size) { return size != 1; });
      case kLongerThan:
        return reaches(condition, {n, n - 1, 1}, [n](std::int64_t size) { return size <= n; });
      case kMultipleOf:
        return n < 1 ||
               reaches(condition, {n + 1, n - 1}, [n](std::int64_t size) { return size % n != 0; });
      case kNotPowerOfTwo:
        return reaches(condition, {1, 2, 4, 8, 16, 32, 64, 128, 256, next_power(condition)},
                       [](std::uint64_t size) { return std::has_single_bit(size); });
      case kNegative:
      case kZero:
      case kLarge:
      case kTiny:
      case kFullMantissa:
        return allows_other_values(condition);
      default:
        return true;
    }
  }

 private:
  const Tensor& tensor() const { return meeting_.call.tensors[tensor_]; }
  Problem problem() const { return editor_.problem_of(meeting_.call); }

  bool has_other_rank(const Edit& edit) const {
    const std::optional<Case> edited = editor_.apply(meeting_, edit);
    return edited && tensor_ < edited->call.tensors.size() &&
           edited->call.tensors[tensor_].layout.rank() != tensor().layout.rank();
  }

  std::int64_t next_power(const Condition& condition) const {
    const std::uint64_t size = size_in(meeting_.call, condition.subject).value_or(1);
    return static_cast<std::int64_t>(std::bit_ceil(size));
  }

  bool reaches(const Condition& condition, const Dims& sizes,
               const std::function<bool(std::int64_t)>& lacks_it) const {
    const std::int64_t dim = condition.subject.dim.value_or(-1);
    if (dim < 0 || dim >= tensor().layout.rank()) return true;
    return std::ranges::any_of(sizes, [&](std::int64_t size) {
      if (size < 0 || size > kMaxCaseElements) return false;
      const auto edited = editor_.apply(meeting_, resize_dim(tensor_, static_cast<int>(dim), size));
      if (!edited || tensor_ >= edited->call.tensors.size()) return false;
      const Layout& layout = edited->call.tensors[tensor_].layout;
      return dim < layout.rank() && lacks_it(layout.sizes[dim]);
    });
  }

  // Of the values that the rule allows, those nearest to 1 and -1 are the most ordinary.
  bool allows_other_values(const Condition& condition) const {
    const ValueRule rule = problem().rules[tensor_];
    const auto* holds = std::get_if<TensorTest>(&row_of(condition.property).holds);
    if (holds == nullptr) return true;
    if (!rule.required.empty() || rule.matrix) return false;
    std::vector<double> plainest = rule.choices;
    if (plainest.empty()) {
      const double low = rule.min.value_or(-INFINITY);
      const double high = std::max(low, rule.max.value_or(INFINITY));
      if (condition.property == Property::kFullMantissa ||
          (condition.property == Property::kZero && !is_inexact(tensor().dtype)))
        return true;
      for (const double value : {1.0, -1.0}) plainest.push_back(std::clamp(value, low, high));
    }
    return std::ranges::any_of(plainest, [&](double value) {
      Call call = meeting_.call;
      Tensor& filled = call.tensors[tensor_];
      filled.values = counting_values(filled.dtype, filled.layout.sizes, {}, value, 0);
      return !(*holds)({editor_.op(), call, tensor_}, condition.number);
    });
  }

  Editor editor_;
  const Case& meeting_;
  std::size_t tensor_;
};

}  // namespace

bool is_forced(const ProblemSource& source, const Case& meeting, const Condition& condition) {
  if (condition.subject.kind != ConditionSubject::Kind::kArgument) return false;
  bool has_tensor = false;
  for (std::size_t i = 0; i < meeting.call.tensors.size(); ++i) {
    if (meeting.call.name_of(meeting.call.tensors[i]) != condition.subject.name) continue;
    if (CounterexampleSearch(source, meeting, i).finds_one(condition)) return false;
    has_tensor = true;
  }
  return has_tensor;
}

}  // namespace layoutfuzz
