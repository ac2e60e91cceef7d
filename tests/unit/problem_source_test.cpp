// Drawing, shrinking and explaining through a ProblemSource that is no spec.
#include "generators/draw/problem_source.h"

#include <gtest/gtest.h>

#include "generators/domain/tensor_domain.h"
#include "generators/draw/group.h"
#include "tests/unit/predicate_probe.h"

namespace layoutfuzz {
namespace {

// take_rows(table[rows, width], index[rows]), where every index is below `rows`.
class TakeRowsSource final : public ProblemSource {
 public:
  explicit TakeRowsSource(std::vector<DType> dtypes) {
    op_.schema = {"custom::take_rows", {{"table", "Tensor"}, {"index", "Tensor"}}};
    op_.dtypes = std::move(dtypes);
    op_.arguments.resize(2);
    op_.draw_order = {0, 1};
  }

  const Operator& op() const override { return op_; }

  std::optional<Problem> draw(ChoiceSource& choices, const DrawRequest& request) const override {
    const Dims drawn{choices.between(1, 12), choices.between(1, 12)};
    const Dims shape = request.first_shape.value_or(drawn);
    if (product(shape) > request.max_elements) return std::nullopt;
    return build(shape, choices.pick(request.limits.dtypes));
  }

  std::optional<Problem> nearest(const Call& call, std::int64_t) const override {
    const Tensor& table = call.tensors[0];
    if (table.layout.rank() != 2 || std::ranges::count(op_.dtypes, table.dtype) == 0)
      return std::nullopt;
    return build(table.layout.sizes, table.dtype);
  }

  std::unique_ptr<ProblemSource> with_dtypes(std::vector<DType> dtypes) const override {
    return std::make_unique<TakeRowsSource>(std::move(dtypes));
  }

 private:
  Problem build(const Dims& shape, DType dtype) const {
    return {.op = &op_,
            .call = {.arguments = {{"table", TensorRef{0}}, {"index", TensorRef{1}}},
                     .tensors = {{0, 0, dtype, Layout::packed(shape)},
                                 {1, 1, DType::kInt64, Layout::packed({shape[0]})}},
                     .storages = {{}, {}}},
            .rules = {{}, {.min = 0, .max = static_cast<double>(shape[0] - 1)}}};
  }

  Operator op_;
};

bool is_valid_take(const Call& call) {
  const Dims& shape = call.tensors[0].layout.sizes;
  const Tensor& index = call.tensors[1];
  if (shape.size() != 2 || index.layout.sizes != Dims{shape[0]}) return false;
  for (std::int64_t i = 0; i < shape[0]; ++i) {
    if (index.at(i).real() < 0 || index.at(i).real() >= static_cast<double>(shape[0])) return false;
  }
  return true;
}

std::vector<Call> drawn_takes(const ProblemSource& source) {
  std::vector<Call> calls;
  for (std::int64_t number = 0; number < 40; ++number) {
    Group group = Group::numbered(source, {}, number, {});
    for (std::int64_t index = 0; index < kGroupSize; ++index) calls.push_back(group.variant(index));
  }
  return calls;
}

bool has_strided_index(const Call& call) {
  EXPECT_TRUE(is_valid_take(call)) << dump_json(to_json(Case{call, {}}));
  return !call.tensors[1].layout.is_contiguous();
}

TEST(ProblemSource, GivesValidCallsInEveryKindOfStrides) {
  const std::vector<Call> calls = drawn_takes(TakeRowsSource({DType::kFloat32}));
  EXPECT_EQ(calls[1].tensors[0].layout, (Layout{{7, 17}, {1, 7}}));
  ClassSet seen = 0;
  for (const Call& call : calls) {
    ASSERT_TRUE(is_valid_take(call));
    seen |= classify(call, 0);
  }
  EXPECT_EQ(seen & kNonContiguous, kNonContiguous);
}

TEST(ProblemSource, ShrinksAndExplainsThroughValidCallsOnly) {
  const std::shared_ptr<const Domain> domain = make_tensor_domain(
      std::make_shared<TakeRowsSource>(std::vector{DType::kFloat32, DType::kFloat16}));
  std::vector<Call> failing = drawn_takes(*domain->source());
  std::erase_if(failing, [](const Call& call) {
    return !has_strided_index(call) || call.tensors[0].dtype != DType::kFloat16;
  });
  ASSERT_GE(failing.size(), 5U);
  failing.resize(5);
  const std::unique_ptr<Domain> halves = domain->with_dtypes({DType::kFloat16});
  for (const Call& start : failing) {
    for (const Domain* each : {domain.get(), static_cast<const Domain*>(halves.get())}) {
      PredicateProbe probe(has_strided_index);
      const Diagnosis diagnosis =
          each->explain(each->shrink(to_json(Case{start, {}}), probe), probe);
      EXPECT_EQ(diagnosis.trigger.text(), "index: non_contiguous");
      const Tensor table = case_from_json(diagnosis.minimal).call.tensors[0];
      EXPECT_EQ(table.layout.sizes, (Dims{2, 1}));
      EXPECT_EQ(table.dtype, each == domain.get() ? DType::kFloat32 : DType::kFloat16);
    }
  }
}

}  // namespace
}  // namespace layoutfuzz
