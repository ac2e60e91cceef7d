// A fault gets the same trigger from every case that shows it, and that trigger names the cause.
#include <gtest/gtest.h>

#include <algorithm>
#include <bit>

#include "generators/case/contents.h"
#include "generators/draw/spec_source.h"
#include "generators/shrink/passes.h"
#include "generators/trigger/explain.h"
#include "generators/trigger/forced.h"
#include "generators/trigger/restatement.h"
#include "support/text.h"
#include "tests/unit/predicate_probe.h"

namespace layoutfuzz::true_trigger_test {
namespace {

using IsFaulty = std::function<bool(const Call&)>;

SpecSource source_of(const std::string& members) {
  return SpecSource(make_operator(
      {{"name", "custom::f"},
       {"spec", parse_json(R"({"ops": "f", "dtypes": "float32", )" + members + "}")}}));
}

const Tensor& tensor_of(const Call& call, const char* name) {
  return call.tensors[call.find(name)->get_if<TensorRef>()->index];
}
std::int64_t size_of(const Call& call, const char* name, int dim) {
  return tensor_of(call, name).layout.sizes[dim];
}
Dims steps_of(const Call& call, const char* name) {
  const Tensor& offsets = tensor_of(call, name);
  Dims steps;
  for (std::int64_t i = 1; i < offsets.layout.numel(); ++i)
    steps.push_back(static_cast<std::int64_t>((offsets.at(i) - offsets.at(i - 1)).real()));
  return steps;
}
IsFaulty has_empty_step(const char* name) {
  return [name](const Call& call) { return std::ranges::count(steps_of(call, name), 0) != 0; };
}
IsFaulty holds(const char* name, std::int64_t value) {
  return [=](const Call& call) { return contains_value(tensor_of(call, name), value); };
}

std::optional<Case> drawn(const SpecSource& source, std::uint64_t seed) {
  ChoiceSource choices(seed);
  const std::vector<DType>& dtypes = source.op().dtypes;
  DrawRequest request{.limits = {.elements = 512, .dtypes = dtypes}, .max_elements = 1 << 12};
  request.limits.allow_empty = seed % 2 == 0;
  std::optional<Problem> problem = source.draw(choices, request);
  if (!problem) return std::nullopt;
  problem->fill(ValueStyle::kDistinct, seed);
  restore_invariants(problem->call);
  return Case{problem->call, {}};
}

// Every failing draw also meets the trigger as it is read back, so a search reports it once.
void expect_trigger(const std::string& spec, const IsFaulty& is_faulty, const std::string& text) {
  SCOPED_TRACE(spec);
  const SpecSource source = source_of(spec);
  const Trigger stored = Trigger::parse(text);
  int failures = 0;
  for (std::uint64_t seed = 0; seed < 300; ++seed) {
    const std::optional<Case> start = drawn(source, seed);
    if (!start || !is_faulty(start->call)) continue;
    ASSERT_TRUE(may_meet(source.op(), start->call, stored)) << "seed " << seed;
    if (++failures > 5) continue;
    PredicateProbe probe(is_faulty);
    const Explanation found = explain_case(source, probe, shrink_case(source, probe, *start));
    ASSERT_EQ(found.trigger.text(), text) << dump_json(to_json(found.minimal));
    ASSERT_EQ(found.trigger.conditions(), stored.conditions());
  }
  EXPECT_GT(failures, 2);
}

constexpr const char* kListedLengths = R"j(
  "let": {"B": "size(1, 6)", "D": "size(8, 32, 8)", "Q": "[size(0, 40) for i in range(B)]",
          "K": "[size(0, 40) for i in range(B)]"},
  "args": {"q": "[sum(Q), D]", "k": "[sum(K), D]",
    "cu_q": {"shape": "[B + 1]", "dtype": "int32", "values": "[sum(Q[:i]) for i in range(B + 1)]"},
    "cu_k": {"shape": "[B + 1]", "dtype": "int32",
             "values": "[0] + [sum(K[:i + 1]) for i in range(B)]"}})j";
constexpr const char* kDrawnLengths = R"j(
  "let": {"L": "lengths(size(1, 8))"},
  "args": {"x": "[sum(L), size(1, 16)]",
           "cu": {"shape": "[len(L) + 1]", "dtype": "int32", "values": "offsets(L)"}})j";
constexpr const char* kRecordedLengths = R"j(
  "let": {"N": "size(1)", "B": "size(1, 8)", "L": "lengths(B, 0, None, N)"},
  "args": {"x": "[N, 4]", "w": "[B, 4]", "longest": "max(L)",
           "cu": {"shape": "[B + 1]", "dtype": "int32", "values": "offsets(L)"}})j";
constexpr const char* kNamedOffsets = R"j(
  "let": {"B": "size(1, 6)", "L": "[int(0, 20) for i in range(B)]", "N": "sum(L)",
          "Cu": "[sum(L[:i]) for i in range(B + 1)]"},
  "args": {"w": "[B, 2]", "x": "[N, 2]",
           "cu": {"shape": "[B + 1]", "dtype": "int64", "values": "Cu"}})j";

TEST(TrueTriggers, NameTheEmptySequence) {
  expect_trigger(kListedLengths, has_empty_step("cu_q"), "cu_q: empty_sequence");
  expect_trigger(kListedLengths, has_empty_step("cu_k"), "cu_k: empty_sequence");
  for (const char* spec : {kDrawnLengths, kRecordedLengths, kNamedOffsets})
    expect_trigger(spec, has_empty_step("cu"), "cu: empty_sequence");
  expect_trigger(R"j("args": {"x": "[size(1, 4), size(1, 9)]", "lens": {"shape": "[x[0]]",
                     "dtype": "int32", "values": "[size(0, x[1]) for i in range(x[0])]"}})j",
                 holds("lens", 0), "lens: empty_sequence");
  expect_trigger(R"j("args": {"x": "[size(1, 4), size(1, 9)]", "lens": {"shape": "[x[0]]",
                     "dtype": "int32", "min": 0, "max": "x[1]"}})j",
                 holds("lens", 0), "lens: zero");
}

TEST(TrueTriggers, NameNoEmptySequenceWhereOthersFailToo) {
  const auto differ = [](const Call& call) {
    const Dims steps = steps_of(call, "cu");
    return std::ranges::min(steps) != std::ranges::max(steps);
  };
  const auto several = [](const Call& call) {
    return size_of(call, "cu", 0) > 2 && size_of(call, "x", 0) > 0;
  };
  for (const char* spec : {kDrawnLengths, kRecordedLengths, kNamedOffsets}) {
    expect_trigger(spec, differ, "cu: unequal_lengths");
    expect_trigger(spec, several, "cu: several_sequences");
  }
  expect_trigger(
      kListedLengths,
      [](const Call& call) { return std::ranges::max(steps_of(call, "cu_q")) > 16; },
      "q dim 0: longer_than_16");
}

TEST(TrueTriggers, FollowLengthsThatNoTensorHolds) {
  const auto has_one_cached = [](const Call& call) {
    const Dims q = steps_of(call, "cu_q");
    const Dims k = steps_of(call, "cu_k");
    return q != k;
  };
  expect_trigger(R"j(
    "let": {"B": "size(1, 4)", "Q": "[size(1, 9) for i in range(B)]",
            "C": "[size(0, 9) for i in range(B)]", "K": "[Q[i] + C[i] for i in range(B)]"},
    "args": {"q": "[sum(Q), 2]", "k": "[sum(K), 2]",
             "cu_q": {"shape": "[B + 1]", "dtype": "int32", "values": "offsets(Q)"},
             "cu_k": {"shape": "[B + 1]", "dtype": "int32", "values": "offsets(K)"}})j",
                 has_one_cached, "k dim 0: ratio_above_1_to q dim 0");
}

std::string with_slots(const char* rule) {
  return fmt::format(R"j("args": {{"pool": "[size(1, 64), size(1, 4)]",
    "x": "[size(1, pool[0]), pool[1]]",
    "slots": {{"shape": "[x[0]]", "dtype": "int32", "below": "pool[0]", {}}}}})j",
                     rule);
}

TEST(TrueTriggers, NameTheSpecialIndex) {
  for (const char* rule : {R"("min": -1, "unique": true)", R"("padding": -1, "unique": true)",
                           R"("min": -1)", R"("min": "-pool[0]")"})
    expect_trigger(with_slots(rule), holds("slots", -1), "slots: contains_-1");
  expect_trigger(with_slots(R"("padding": -100)"), holds("slots", -100), "slots: contains_-100");
  expect_trigger(with_slots(R"("padding": 255)"), holds("slots", 255), "slots: contains_255");
  expect_trigger(
      with_slots(R"("min": "-pool[0]")"),
      [](const Call& call) { return kNegativeValues.holds_for_any(tensor_of(call, "slots")); },
      "slots: negative");
}

TEST(TrueTriggers, NameTheFlagOrTheMode) {
  const char* spec = R"j("args": {"x": "[size(1, 8), size(16, 64, 16)]", "flip": "bool()",
    "mode": "one_of('sum', 'mean', 'max')", "group": "one_of(4, 32)", "cap": "one_of(0.0, 30.0)",
    "bias": "maybe([x[1]])"})j";
  const auto is = [](const char* name, const Value& value) {
    return [=](const Call& call) { return *call.find(name) == value; };
  };
  expect_trigger(spec, is("flip", true), "flip: True");
  expect_trigger(spec, is("flip", false), "flip: False");
  expect_trigger(spec, is("mode", "mean"), "mode: 'mean'");
  expect_trigger(spec, std::not_fn(is("mode", "mean")), "mode: 'sum' or 'max'");
  expect_trigger(spec, is("group", 32), "group: 32");
  expect_trigger(spec, is("cap", 30.0), "cap: 30.0");
  expect_trigger(spec, is("bias", {}), "bias: None");
  expect_trigger(spec, std::not_fn(is("bias", {})), "bias: given");
  expect_trigger(
      spec, [&](const Call& call) { return is("flip", true)(call) && is("mode", "max")(call); },
      "flip: True, mode: 'max'");
  expect_trigger(
      spec, [](const Call&) { return true; }, "any input");
}

IsFaulty of_heads(const std::function<bool(std::int64_t, std::int64_t)>& is_faulty) {
  return [=](const Call& call) { return is_faulty(size_of(call, "q", 0), size_of(call, "k", 0)); };
}

TEST(TrueTriggers, NameTheRatio) {
  const auto any = [](const char* heads) {
    return fmt::format(R"j("let": {{"H": "size(1, 8)", "D": "size(8, 32, 8)"}},
      "args": {{"q": "[{}, D]", "k": "[H, size(1, 9), D]"}})j",
                       heads);
  };
  for (const char* heads : {"size(H, 64)", "size(1, 64)"}) {
    expect_trigger(any(heads), of_heads([](auto q, auto k) { return q % k != 0; }),
                   "q dim 0: not_multiple_of k dim 0");
  }
  for (const char* heads : {"size(H, 64)", "H * size(1, 8)"}) {
    expect_trigger(any(heads), of_heads([](auto q, auto k) { return q > k; }),
                   "q dim 0: ratio_above_1_to k dim 0");
    expect_trigger(any(heads),
                   of_heads([](auto q, auto k) { return q > k && k > 1 && q % k == 0; }),
                   "q dim 0: ratio_above_1_to k dim 0");
  }
  const std::string grouped = any("H * size(1, 8)");
  expect_trigger(grouped, of_heads([](auto q, auto k) { return q > 4 * k; }),
                 "q dim 0: ratio_above_4_to k dim 0");
  expect_trigger(grouped, of_heads([](std::uint64_t q, std::uint64_t k) {
                   return !std::has_single_bit(q / k);
                 }),
                 "q dim 0: ratio_not_power_of_two_to k dim 0");
  expect_trigger(
      R"j("args": {"x": "[size(1, 4), size(1, 200)]", "group": "one_of(4, 16, 32)"})j",
      [](const Call& call) { return size_of(call, "x", 1) % call.find("group")->integer() != 0; },
      "x dim 1: not_multiple_of group");
}

TEST(TrueTriggers, NameNoRatioWhereOneSizeDecides) {
  const char* spec = R"j("args": {"q": "[size(1, 64)]", "k": "[size(2, 8), 2]"})j";
  expect_trigger(spec, of_heads([](std::uint64_t q, auto) { return !std::has_single_bit(q); }),
                 "q dim 0: not_power_of_two");
  expect_trigger(spec, of_heads([](auto q, auto) { return q > 8; }), "q dim 0: longer_than_8");
}

TEST(TrueTriggers, NameNothingThatTheSpecForces) {
  const auto always = [](const Call&) { return true; };
  for (const char* shape :
       {"[size(8, 128, 8), size(3, 96, 3)]", "[1, 1, size(64, 128, 64)]", "[0]"})
    expect_trigger(fmt::format(R"("args": {{"y": "[2]", "x": "{}"}})", shape), always, "any input");
  expect_trigger(R"j("args": {"x": "[size(8, 128, 8)]"})j",
                 [](const Call& call) { return size_of(call, "x", 0) > 8; },
                 "x dim 0: longer_than_8");

  const SpecSource source = source_of(R"j("args": {"y": "[size(1, 9)]",
    "x": {"shape": "[size(12, 96, 12), 1]", "min": -4, "max": -1}})j");
  const auto forces = [&](const char* text) {
    return is_forced(source, *drawn(source, 1), *Condition::parse(text));
  };
  for (const char* text : {"x dim 0: longer_than_8", "x dim 0: not_power_of_two", "x: negative",
                           "x dim 0: multiple_of_4", "x dim 1: size_one", "x: rank_below_3"})
    EXPECT_TRUE(forces(text)) << text;
  for (const char* text : {"x dim 0: longer_than_16", "x dim 0: multiple_of_8", "y: negative"})
    EXPECT_FALSE(forces(text)) << text;
}

TEST(TrueTriggers, ReplaceAnOldOneOnlyWhereTheRulesExplainIt) {
  const auto restates = [](const std::string& spec, const char* old, const char* now) {
    const SpecSource source = source_of(spec);
    return is_restatement(source, *drawn(source, 1), Trigger::parse(old), Trigger::parse(now));
  };
  const std::string slots = with_slots(R"("min": -1)");
  EXPECT_TRUE(restates(slots, "slots: negative", "slots: contains_-1"));
  EXPECT_TRUE(restates(slots, "pool: rank_below_3", "flip: True"));
  EXPECT_TRUE(restates(slots, "x: stepped", "x: stepped, flip: True"));
  EXPECT_TRUE(
      restates(kListedLengths, "k: padded, q dim 1: longer_than_7", "cu_q: empty_sequence"));
  EXPECT_FALSE(restates(slots, "x: stepped", "x: non_contiguous"));
  EXPECT_FALSE(restates(slots, "x: stepped, slots: negative", "slots: contains_-1"));
  EXPECT_FALSE(restates(slots, "pool dim 0: longer_than_16", "any input"));
  EXPECT_FALSE(restates(kDrawnLengths, "x: stepped", "any input"));
}

}  // namespace
}  // namespace layoutfuzz::true_trigger_test
