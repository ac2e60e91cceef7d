// What is learnt from one recorded call, by looking at it and by trying other sizes.
#include <gtest/gtest.h>

#include "generators/case/contents.h"
#include "generators/draw/group.h"
#include "generators/draw/spec_source.h"
#include "generators/recorded/guessed_spec.h"
#include "generators/recorded/integer_rules.h"
#include "generators/recorded/trying.h"
#include "support/base64.h"

namespace layoutfuzz {
namespace {

struct Given {
  std::string name;
  Dims sizes;
  Dims integers;  // Empty for a floating tensor.
};

using Kernel = std::function<bool(const Call&)>;

// A kernel that refuses whatever `takes` does not, and the spec that trying it gives.
class Learnt {
 public:
  Learnt(const std::vector<Given>& tensors, const Json& numbers, const Kernel& takes) {
    Json arguments;
    std::vector<Tensor> values;
    for (const Given& given : tensors) {
      const DType dtype = given.integers.empty() ? DType::kFloat32 : DType::kInt32;
      const Layout layout = Layout::packed(given.sizes);
      auto bytes = std::make_shared<Bytes>(4 * layout.numel());
      for (std::int64_t i = 0; i < layout.numel(); ++i) {
        const std::int64_t number = given.integers.empty() ? i % 5 - 2 : given.integers[i];
        write_number(dtype, bytes->data() + 4 * i, static_cast<double>(number));
      }
      arguments[given.name] = {{"dtype", name_of(dtype)},   {"sizes", layout.sizes},
                               {"strides", layout.strides}, {"offset", 0},
                               {"storage", values.size()},  {"file", "none"}};
      values.push_back({.argument = values.size(), .dtype = dtype, .layout = layout});
      values.back().values = bytes;
    }
    arguments.update(numbers);
    const Json call{{"args", arguments}, {"dtypes", "float32"}};
    const EntryPoint entry = entry_point_from_json(
        {{"op", "lib::f"}, {"callable", "py:lib:f"}, {"calls", Json::array({call})}});
    const Guess guess = learn_by_trying(entry, entry.calls[0], values, [&](const Call& tried) {
      return takes(tried) ? Reception::kClean : Reception::kRefused;
    });
    const std::array forms{GuessedForm{entry.calls[0], guess, values}};
    const SpecSource source(make_operator({{"name", entry.op}, {"spec", spec_json(entry, forms)}}));
    for (std::int64_t number = 0; number < 60; ++number) {
      Group group = Group::numbered(source, {.max_elements = 4096}, number, [](Problem&) {});
      if (group.exists()) calls.push_back(group.variant(0));
    }
    EXPECT_GT(calls.size(), 50);
    for (const Call& drawn : calls) EXPECT_TRUE(takes(drawn)) << dump_json(spec_json(entry, forms));
  }

  std::size_t distinct_sizes(std::size_t tensor, int dim) const {
    std::set<std::int64_t> sizes;
    for (const Call& call : calls) sizes.insert(call.tensors[tensor].layout.sizes[dim]);
    return sizes.size();
  }

  std::vector<Call> calls;
};

std::int64_t size_at(const Call& call, std::size_t tensor, int dim) {
  return call.tensors[tensor].layout.sizes[dim];
}

TEST(RecordedSizes, EqualOnesStayEqualAndAllVary) {
  const Learnt learnt({{"x", {8, 64}}, {"weight", {64}}}, Json::object(),
                      [](const Call& call) { return size_at(call, 0, 1) == size_at(call, 1, 0); });
  EXPECT_GT(learnt.distinct_sizes(0, 0), 5);
  EXPECT_GT(learnt.distinct_sizes(0, 1), 5);
}

TEST(RecordedSizes, AFactorBetweenTwoIsFoundByTrying) {
  const Learnt learnt({{"codes", {32}}, {"out", {64}}}, Json::object(), [](const Call& call) {
    return 2 * size_at(call, 0, 0) == size_at(call, 1, 0);
  });
  EXPECT_GT(learnt.distinct_sizes(0, 0), 5);
}

TEST(RecordedSizes, ACountOfFieldsStaysAndAMultipleIsKept) {
  const Learnt learnt({{"boxes", {64, 4}}}, Json::object(), [](const Call& call) {
    return size_at(call, 0, 1) == 4 && size_at(call, 0, 0) % 16 == 0;
  });
  EXPECT_GT(learnt.distinct_sizes(0, 0), 2);
}

TEST(RecordedIntegers, SlotsStayValidUniqueAndPadded) {
  const Learnt learnt({{"cache", {40, 8}}, {"slots", {6}, {31, -1, 0, 17, 39, 4}}}, Json::object(),
                      [](const Call& call) {
                        Dims slots = integers_of(call.tensors[1]);
                        std::erase(slots, -1);
                        const std::set<std::int64_t> distinct(slots.begin(), slots.end());
                        return distinct.size() == slots.size() &&
                               (slots.empty() || (*distinct.begin() >= 0 &&
                                                  *distinct.rbegin() < size_at(call, 0, 0)));
                      });
  std::set<std::ptrdiff_t> paddings;
  for (const Call& call : learnt.calls)
    paddings.insert(std::ranges::count(integers_of(call.tensors[1]), -1));
  EXPECT_TRUE(paddings.contains(0));
  EXPECT_GT(paddings.size(), 3);
  EXPECT_GT(learnt.distinct_sizes(0, 0), 5);
}

TEST(RecordedIntegers, OffsetsEndAtTheTokensAndTheLongestLengthFollows) {
  const Learnt learnt({{"x", {24, 8}}, {"cu_seqlens", {4}, {0, 5, 5, 24}}}, {{"max_seqlen", 19}},
                      [](const Call& call) {
                        const Dims offsets = integers_of(call.tensors[1]);
                        std::int64_t longest = 0;
                        for (std::size_t i = 1; i < offsets.size(); ++i)
                          longest = std::max(longest, offsets[i] - offsets[i - 1]);
                        return offsets[0] == 0 && std::ranges::is_sorted(offsets) &&
                               offsets.back() == size_at(call, 0, 0) &&
                               call.find("max_seqlen")->integer() == longest;
                      });
  EXPECT_GT(learnt.distinct_sizes(0, 0), 5);
  EXPECT_GT(learnt.distinct_sizes(1, 0), 3);
}

TEST(RecordedIntegers, ACountThatIsNoSizeStillBoundsThem) {
  const Learnt learnt(
      {{"x", {8, 4}}, {"index", {8}, {0, 2, 1, 1, 0, 2, 2, 1}}}, {{"segments", 3}},
      [](const Call& call) { return std::ranges::max(integers_of(call.tensors[1])) < 3; });
  EXPECT_GT(learnt.distinct_sizes(0, 0), 5);
}

TEST(Base64, MeetsTheVectorsOfItsStandard) {
  const std::vector<std::pair<std::string, std::string>> vectors{
      {"", ""}, {"f", "Zg=="}, {"fo", "Zm8="}, {"foo", "Zm9v"}, {"foobar", "Zm9vYmFy"}};
  for (const auto& [plain, coded] : vectors) {
    const auto bytes = std::as_bytes(std::span(plain));
    EXPECT_EQ(to_base64(bytes), coded);
    EXPECT_TRUE(std::ranges::equal(from_base64(coded), bytes));
  }
  EXPECT_THROW(from_base64("Zm9*"), InputError);
}

}  // namespace
}  // namespace layoutfuzz
