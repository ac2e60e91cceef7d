// Triggers: the table of properties, their stored text, and what explaining keeps.
#include "generators/trigger/trigger.h"

#include <gtest/gtest.h>

#include <set>

#include "generators/domain/domain.h"
#include "generators/domain/earlier_calls.h"
#include "generators/shrink/editor.h"
#include "generators/tile/tile_json.h"
#include "generators/trigger/properties.h"
#include "support/text.h"
#include "tests/unit/predicate_probe.h"

namespace layoutfuzz {
namespace {

// Three of its arguments have names that are also subjects.
std::unique_ptr<Domain> domain_with_reserved_names() {
  const Schema schema{"custom::f",
                      {{"x", "Tensor"},
                       {"y", "Tensor"},
                       {"dtype", "ScalarType?"},
                       {"dim", "int?"},
                       {"call", "int?"}}};
  return make_domain({{"schema", to_json(schema)}, {"spec", parse_json(R"json({
    "dtypes": "float32 float16 int64 complex64", "args": {
      "x": "shape()", "y": "shape()",
      "dtype": "maybe('float64')", "dim": "maybe(int(0, 3))", "call": "maybe(int(0, 3))"}})json")}});
}

// A plain case of that operator, with `x` and the others changed by JSON merge patches.
Json case_with(const std::string& x, const std::string& patch = "{}") {
  Json input = parse_json(R"({"args": {
    "x": {"dtype": "float32", "sizes": [2, 2]}, "y": {"dtype": "float32", "sizes": [2, 2]}}})");
  input["args"]["x"].merge_patch(parse_json(x));
  input.merge_patch(parse_json(patch));
  return input;
}

Json strided(const char* strides) {
  return case_with(fmt::format(R"({{"strides": {}}})", strides));
}
Json shaped(const char* shape) { return case_with(fmt::format(R"({{"sizes": {}}})", shape)); }
Json holding(const char* value) {
  return case_with(fmt::format(R"({{"values": [1, 2, 3, {}]}})", value));
}
Json with_argument(const char* name, const char* value) {
  return case_with("{}", fmt::format(R"({{"args": {{"{}": {}}}}})", name, value));
}

Json in_mode(const char* mode) { return case_with("{}", fmt::format(R"({{"mode": "{}"}})", mode)); }
Json enlarged() {
  const Json tensor{{"sizes", {4, 2}}, {"strides", {2, 1}}};
  const Json scale{{"tensors", {{"x", tensor}, {"y", tensor}}}};
  Json input = in_mode("past_int32");
  input["enlargement"] = {{"rehearsal", scale}, {"full", scale}};
  return input;
}

Json tile_case(const char* layout, const char* patch = "{}") {
  Json input = parse_json(R"({"swizzle": "3,4,3", "major": "K", "dtype": "bfloat16"})");
  input["layout"] = layout;
  input.merge_patch(parse_json(patch));
  return input;
}

struct RowExample {
  const char* condition;
  Json meets;
  Json misses;  // Null where every case meets it.
};

std::vector<RowExample> tensor_examples() {
  const Json plain = holding("4");
  const Json permuted = strided("[1, 2]");
  const Json stepped = strided("[4, 2]");
  const Json padded = strided("[3, 1]");
  return {
      {"x: permuted", permuted, stepped},
      {"x: channels_last", case_with(R"({"sizes": [1, 2, 2, 2], "strides": [8, 1, 4, 2]})"),
       permuted},
      {"x: stepped", stepped, padded},
      {"x: padded", padded, stepped},
      {"x: zero_stride", strided("[0, 1]"), strided("[1, 1]")},
      {"x: overlapping", strided("[1, 1]"), strided("[0, 1]")},
      {"x: gapped", padded, strided("[0, 1]")},
      {"x: not_dense", strided("[0, 1]"), permuted},
      {"x: not_flattenable", padded, stepped},
      {"x: non_contiguous_rows", padded, stepped},
      {"x: non_contiguous_last_dim", permuted, padded},
      {"x: non_contiguous", permuted, plain},
      {"x: size_one_stride", case_with(R"({"sizes": [1, 2], "strides": [7, 1]})"),
       shaped("[1, 2]")},
      {"x: huge_stride", strided("[40000, 1]"), padded},
      {"x: huge_span", strided("[20000000, 1]"), strided("[40000, 1]")},
      {"x: span_above_4", padded, plain},
      {"x dim 0: stride_3", padded, strided("[6, 1]")},
      {"x dim 0: stride_multiple_of_3", strided("[6, 1]"), stepped},
      {"x: packed", plain, padded},
      {"x: offset", case_with(R"({"offset": 4})"), plain},
      {"x: misaligned", case_with(R"({"offset": 1})"), case_with(R"({"offset": 4})")},
      {"x: spare_storage", case_with(R"({"storage": 0})", R"({"storages": [{"bytes": 64}]})"),
       plain},
      {"x: at_guard_page", plain, nullptr},
      {"x: shared_storage",
       case_with(R"({"storage": 0})", R"({"args": {"y": {"storage": 0}}, "storages": [{}]})"),
       plain},
      {"x: conj", case_with(R"({"dtype": "complex64", "conj": true})"), plain},
      {"x: neg", case_with(R"({"neg": true})"), plain},
      {"x: empty", shaped("[0]"), shaped("[]")},
      {"x: rank_zero", shaped("[]"), shaped("[1]")},
      {"x: rank_above_2", shaped("[1, 1, 1]"), plain},
      {"x: rank_below_2", shaped("[4]"), plain},
      {"x: broadcast", shaped("[1, 2]"), plain},
      {"dim 0: size_one", shaped("[1, 2]"), plain},
      {"x dim 0: not_power_of_two", shaped("[3]"), plain},
      {"x dim 0: multiple_of_4", shaped("[8]"), shaped("[6]")},
      {"x dim 0: longer_than_4", shaped("[5]"), shaped("[4]")},
      {"x dim 0: longer_than_others", shaped("[3, 2]"), plain},
      {"x dim 0: not_multiple_of y dim 0", shaped("[3]"), shaped("[6]")},
      {"x dim 0: ratio_above_2_to y dim 1", shaped("[5]"), shaped("[4]")},
      {"x dim 0: ratio_not_power_of_two_to y dim 0", shaped("[6]"), shaped("[8]")},
      {"x: ties", holding("3"), plain},
      {"x: nan", holding(R"("nan")"), plain},
      {"x: inf", holding(R"("inf")"), plain},
      {"x: negative", holding("-1"), holding("0")},
      {"x: zero", holding("0"), plain},
      {"x: negative_zero", holding("-0.0"), holding("0")},
      {"x: large", case_with(R"({"dtype": "int64", "values": [1, 2, 3, 1000000]})"),
       case_with(R"({"dtype": "int64", "values": [1, 2, 3, 100]})")},
      {"x: large", holding("300"), plain},
      {"x: tiny", case_with(R"({"values": [0, 1e-4, 0, -1e-3]})"), holding("1e-4")},
      {"x: full_mantissa", holding("1.0001"), holding("1.5")},
      {"x: contains_-1", holding("-1"), holding("-2")},
      {"dtype: given", with_argument("dtype", R"("float64")"), plain},
      {"call: given", with_argument("call", "1"), plain},
      {"dim: not_default", with_argument("dim", "1"), plain},
      {"call: True", with_argument("call", "true"), plain},
      {"call: False", with_argument("call", "false"), plain},
      {"dim: -1", with_argument("dim", "-1"), with_argument("dim", "1")},
      {"dtype: 'float64' or None", plain, with_argument("dtype", R"("int8")")},
      {"dtype: float16", case_with(R"({"dtype": "float16"})"),
       with_argument("dtype", R"("float16")")},
      {"dtype: mixed", case_with(R"({"dtype": "float16"})"), plain},
      {"call: autotune_config", case_with("{}", R"({"tuning": 2})"), with_argument("call", "1")},
      {"call: after_earlier_call", plain, nullptr},
      {"call: second_backward", in_mode("second_backward"), plain},
      {"call: autotune_trials", in_mode("autotune_trials"), plain},
      {"call: late_inputs", in_mode("late_inputs"), plain},
      {"call: cuda_graph", in_mode("cuda_graph"), plain},
      {"call: early_read", in_mode("early_read"), plain},
      {"call: fake_kernel", in_mode("fake_kernel"), plain},
      {"call: past_int32", enlarged(), in_mode("cuda_graph")},
      {"x: from_another_version", plain, nullptr}};
}

std::unique_ptr<Domain> ragged_domain() {
  return make_domain({{"name", "custom::f"}, {"spec", parse_json(R"json({
    "ops": "f", "let": {"L": "lengths(size(1, 8))"},
    "args": {"cu": {"shape": "[len(L) + 1]", "dtype": "int32", "values": "offsets(L)"}}})json")}});
}

std::vector<RowExample> ragged_examples() {
  const auto offsets = [](const Dims& values) {
    const Json cu{{"dtype", "int32"}, {"sizes", Json::array({values.size()})}, {"values", values}};
    return Json{{"args", {{"cu", cu}}}};
  };
  return {{"cu: empty_sequence", offsets({0, 2, 2}), offsets({0, 1, 2})},
          {"cu: unequal_lengths", offsets({0, 1, 3}), offsets({0, 2, 4})},
          {"cu: several_sequences", offsets({0, 1, 2}), offsets({0, 2})}};
}

std::vector<RowExample> tile_examples() {
  const Json plain = tile_case("(8,16):(64,1)");
  const auto based = [](const char* patch) { return tile_case("(8,16):(64,1)", patch); };
  const Json unswizzled = tile_case("(8,(8,2)):(8,(1,64))", R"({"swizzle": "none"})");
  return {{"swizzle: unsupported", based(R"({"swizzle": "1,2,3"})"), plain},
          {"swizzle: illegal_combination", based(R"({"major": "MN", "dtype": "float32"})"), plain},
          {"K: wider_than_swizzle", tile_case("(8,128):(64,1)"), plain},
          {"MN: remainder", tile_case("(9,16):(64,1)"), plain},
          {"MN: row_stride", tile_case("(8,16):(72,1)"), plain},
          {"K: broken_chunk", tile_case("(8,16):(64,2)"), plain},
          {"K: chunk_stride", tile_case("(8,(8,2)):(64,(1,16))"), tile_case("(8,16):(64,2)")},
          {"MN: uneven_atoms", tile_case("((8,2,2),16):((64,512,2048),1)"), plain},
          {"MN: negative_stride", tile_case("((8,2),16):((64,-512),1)"), plain},
          {"MN: stride_overflow", tile_case("((8,2),16):((64,131072),1)"), plain},
          {"MN: misaligned_stride", tile_case("((8,2),16):((64,513),1)"), plain},
          {"base: misaligned", based(R"({"base": 8})"), plain},
          {"base: off_pattern", based(R"({"base": 512})"), plain},
          {"base: out_of_range", based(R"({"base": 262144})"), plain},
          {"MN: several_atoms", tile_case("(16,16):(64,1)"), plain},
          {"K: several_instructions", tile_case("(8,32):(64,1)"), plain},
          {"layout: nested", tile_case("((2,4),16):((64,128),1)"), plain},
          {"atoms: not_packed", tile_case("((8,2),16):((64,1024),1)"), plain},
          {"base: not_zero", based(R"({"base": 1024})"), plain},
          {"major: K", plain, based(R"({"major": "MN"})")},
          {"major: MN", based(R"({"major": "MN"})"), plain},
          {"swizzle: none", unswizzled, plain},
          {"swizzle: any_but_none", plain, unswizzled},
          {"swizzle: 128B", plain, based(R"({"swizzle": "2,5,2"})")},
          {"swizzle: 128B_base32B", based(R"({"swizzle": "2,5,2"})"), plain},
          {"dtype: 16_bit", plain, based(R"({"dtype": "float32"})")},
          {"call: after_another", plain, nullptr}};
}

std::unique_ptr<Domain> umma_domain() {
  return make_domain({{"name", tile::operator_name(tile::Isa::kUmma)}, {"domain", "tile"}});
}

TEST(Properties, EachHoldsForOneExampleAndNotForAnother) {
  std::set<Property> seen;
  const auto check = [&](const Domain& domain, const std::vector<RowExample>& examples) {
    for (const RowExample& example : examples) {
      SCOPED_TRACE(example.condition);
      const Trigger trigger(Trigger::parse(example.condition).conditions());
      ASSERT_EQ(trigger.text(), example.condition);
      seen.insert(trigger.conditions()[0].property);
      EXPECT_TRUE(domain.may_meet(example.meets, trigger));
      EXPECT_FALSE(!example.misses.is_null() && domain.may_meet(example.misses, trigger));
    }
  };
  check(*domain_with_reserved_names(), tensor_examples());
  check(*ragged_domain(), ragged_examples());
  check(*umma_domain(), tile_examples());
  EXPECT_EQ(seen.size(), kPropertyCount);
  for (const Property property : seen) EXPECT_EQ(row_of(property).property, property);
}

TEST(Properties, ImplyOnlyWhatHoldsWheneverTheyDo) {
  const std::unique_ptr<Domain> domain = domain_with_reserved_names();
  std::vector<std::string> general_kinds;
  for (const RowExample& example : tensor_examples()) {
    const Condition narrow = *Condition::parse(example.condition);
    std::vector<std::string_view> implied;
    for (const PropertyRow& general : property_table()) {
      if (!is_kind_of_strides(narrow.property, general.property)) continue;
      implied.push_back(general.spelling);
      EXPECT_TRUE(domain->may_meet(example.meets, Trigger({{narrow.subject, general.property}})))
          << example.condition << " implies " << general.spelling;
    }
    if (!implied.empty())
      general_kinds.push_back(narrow.property_text() + " < " + join(implied, " "));
  }
  EXPECT_EQ(general_kinds,
            (std::vector<std::string>{
                "permuted < not_flattenable non_contiguous",
                "channels_last < permuted not_flattenable non_contiguous",
                "stepped < gapped not_dense non_contiguous_last_dim non_contiguous",
                "padded < gapped not_dense not_flattenable non_contiguous_rows non_contiguous",
                "zero_stride < not_dense non_contiguous", "overlapping < not_dense non_contiguous",
                "gapped < not_dense non_contiguous", "not_dense < non_contiguous",
                "not_flattenable < non_contiguous", "non_contiguous_rows < non_contiguous",
                "non_contiguous_last_dim < non_contiguous",
                "huge_stride < gapped not_dense non_contiguous",
                "span_above_4 < gapped not_dense non_contiguous"}));
}

TEST(Properties, AreIncidentalOnlyWhenAboutSizesValuesOrADimArgument) {
  std::vector<std::string> incidental;
  for (const RowExample& example : tensor_examples()) {
    const Trigger narrow = Trigger::parse(fmt::format("y: stepped, {}", example.condition));
    if (is_special_case(narrow, Trigger::parse("y: stepped")) &&
        !narrow.conditions()[1].subject.dim)
      incidental.emplace_back(example.condition);
  }
  EXPECT_EQ(
      join(incidental),
      "x: spare_storage, x: rank_zero, x: rank_above_2, x: rank_below_2, x: ties, x: negative, "
      "x: zero, x: negative_zero, x: contains_-1, dim: not_default, dim: -1");
  EXPECT_FALSE(
      is_special_case(Trigger::parse("y: stepped, dim: permuted"), Trigger::parse("y: stepped")));
}

TEST(Triggers, OfTheCorpusAreKnownAndPrintBack) {
  int count = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(LAYOUTFUZZ_CORPUS)) {
    if (entry.path().extension() != ".json") continue;
    const Json stored = read_json_file(entry.path());
    if (!stored.contains("trigger")) continue;
    SCOPED_TRACE(entry.path().string());
    ++count;
    const Trigger trigger = Trigger::parse(stored.at("trigger"));
    EXPECT_EQ(Trigger(trigger.conditions()).text(), trigger.text());
    EXPECT_EQ(std::ranges::count(trigger.conditions(), Property::kUnknown, &Condition::property),
              0);
  }
  EXPECT_GE(count, 200);
}

TEST(Triggers, KeepTextThatThisVersionDoesNotKnow) {
  for (const char* text : {"", "by hand", "x: warped_9,y:  stride_007", "dtype: uint4",
                           "x: stride_multiple_of_0", "x: rank_above_99999999999999999999"})
    EXPECT_EQ(Trigger::parse(text).text(), text);
  const Trigger newer = Trigger::parse("x: stepped, x: warped");
  EXPECT_EQ(Trigger(newer.conditions()), newer);
  EXPECT_FALSE(is_special_case(newer, Trigger::parse("x: gapped")));
  EXPECT_FALSE(domain_with_reserved_names()->may_meet(case_with("{}"), newer));
  EXPECT_TRUE(Trigger::parse("any input").empty());
  EXPECT_EQ(Trigger::parse("any input"), Trigger());
}

TEST(Triggers, TellArgumentsFromTheSubjectsOfTheSameName) {
  const auto subject_of = [](const char* text) { return Condition::parse(text)->subject; };
  EXPECT_EQ(subject_of("dtype: given"), ConditionSubject::argument("dtype"));
  EXPECT_EQ(subject_of("dtype: int8"), ConditionSubject::dtype());
  EXPECT_EQ(subject_of("call: stepped"), ConditionSubject::argument("call"));
  EXPECT_EQ(subject_of("call: autotune_config"), ConditionSubject::call());
  EXPECT_EQ(subject_of("dim: given"), ConditionSubject::argument("dim"));
  EXPECT_EQ(subject_of("dim 1: size_one"), ConditionSubject::result_dim(1));
  EXPECT_EQ(subject_of("dim dim 1: size_one"), ConditionSubject::argument("dim", 1));
}

TEST(Triggers, KeepOnlyStridesAndOffsetsAsLayoutConditions) {
  EXPECT_EQ(
      layout_conditions(Trigger::parse("x: span_above_64, x: offset, x: ties, y: non_contiguous, "
                                       "y: misaligned, z: padded, dtype: int8"))
          .text(),
      "x: gapped, x: offset, y: non_contiguous, z: padded");
}

TEST(Explaining, NamesAnArgumentCalledDTypeSoThatItIsRecognised) {
  const std::unique_ptr<Domain> domain = domain_with_reserved_names();
  const Json start = with_argument("dtype", R"("float64")");
  PredicateProbe probe([](const Call& call) { return !call.find("dtype")->is_none(); });
  const Trigger trigger = domain->explain(domain->shrink(start, probe), probe).trigger;
  EXPECT_EQ(trigger.text(), "dtype: given");
  EXPECT_EQ(trigger.conditions(), Trigger::parse("dtype: given").conditions());
  EXPECT_TRUE(domain->may_meet(start, trigger));
  EXPECT_FALSE(domain->may_meet(case_with("{}"), trigger));
}

// Whatever the budget, the trigger is met by its own case and by none of the passing ones.
void expect_never_wider(const Json& start, const std::function<bool(const Call&)>& is_faulty,
                        const std::string& full_text, const std::vector<Json>& passing) {
  const std::unique_ptr<Domain> domain = domain_with_reserved_names();
  PredicateProbe unlimited(is_faulty);
  const Json minimal = domain->shrink(start, unlimited);
  for (std::int64_t budget = 0; budget < 1000; budget += 1 + budget / 8) {
    PredicateProbe probe(is_faulty, budget);
    const Diagnosis diagnosis = domain->explain(minimal, probe);
    SCOPED_TRACE(fmt::format("{} tries: {}", budget, diagnosis.trigger.text()));
    EXPECT_TRUE(domain->may_meet(diagnosis.minimal, diagnosis.trigger));
    for (const Json& input : passing)
      EXPECT_FALSE(domain->may_meet(input, diagnosis.trigger)) << dump_json(input);
    if (diagnosis.is_cut_short) continue;
    EXPECT_GT(budget, 0);
    EXPECT_EQ(diagnosis.trigger.text(), full_text);
    return;
  }
  ADD_FAILURE() << "always cut short";
}

TEST(Explaining, KeepsTheSizeDTypeAndArgumentThatItCouldNotTest) {
  const auto input = [](int size, const char* dtype, const char* dim) {
    const std::string tensor = fmt::format(R"({{"sizes": [{}], "dtype": "{}"}})", size, dtype);
    return case_with(tensor, fmt::format(R"({{"args": {{"y": {}, "dim": {}}}}})", tensor, dim));
  };
  expect_never_wider(
      input(20, "float16", "1"),
      [](const Call& call) {
        return call.tensors[0].layout.numel() > 8 && call.tensors[0].dtype == DType::kFloat16 &&
               !call.find("dim")->is_none();
      },
      "x dim 0: longer_than_8, dtype: float16, dim: given",
      {input(7, "float16", "1"), input(9, "float32", "1"), input(9, "float16", "null")});
}

TEST(Explaining, KeepsTheStrideAndValuesThatItCouldNotTest) {
  const auto input = [](int stride, int first) {
    return case_with(
        fmt::format(R"({{"sizes": [2], "strides": [{}], "values": [{}, 5]}})", stride, first));
  };
  expect_never_wider(input(3, 1),
                     [](const Call& call) {
                       const Layout& layout = call.tensors[0].layout;
                       return layout.rank() == 1 && layout.numel() > 1 && layout.strides[0] > 0 &&
                              layout.strides[0] % 3 == 0;
                     },
                     "x: stepped, x dim 0: stride_multiple_of_3", {input(2, 1), input(1, 1)});
  expect_never_wider(input(1, 0),
                     [](const Call& call) {
                       return call.tensors[0].layout.numel() > 0 &&
                              call.tensors[0].at(0).real() == 0;
                     },
                     "x: zero", {input(1, 1)});
}

TEST(Explaining, NamesOnlyTheSizeOfAHugeCaseOnceTimeIsUp) {
  const auto trigger_of = [](const char* shape, bool is_late) {
    PredicateProbe spent([](const Call&) { return true; }, 0);
    if (is_late) spent.end_time();
    const Diagnosis diagnosis = domain_with_reserved_names()->explain(shaped(shape), spent);
    EXPECT_TRUE(diagnosis.is_cut_short);
    return diagnosis.trigger.text();
  };
  EXPECT_EQ(trigger_of("[3, 800000]", true), "x dim 1: longer_than_799999");
  EXPECT_EQ(trigger_of("[3, 80]", true), trigger_of("[3, 80]", false));
}

TEST(Explaining, MakesNoDryEditOfAHugeCaseOnceTimeIsUp) {
  const auto domain = domain_with_reserved_names();
  PredicateProbe late([](const Call&) { return true; });
  const Editor editor(*domain->source(), &late, Editor::WhenExhausted::kKeepEditing);
  const Case huge = editor.source().with_defaults(case_from_json(shaped("[3, 800000]")));
  EXPECT_TRUE(editor.dry().apply(huge, resize_dim(0, 0, 2)));
  late.end_time();
  EXPECT_FALSE(editor.dry().apply(huge, resize_dim(0, 0, 2)));
  EXPECT_TRUE(editor.met_unknown());
}

TEST(Explaining, KeepsTheFormOfATileThatItCouldNotTest) {
  PredicateProbe spent([](const Call&) { return true; }, 0);
  const Diagnosis diagnosis = umma_domain()->explain(tile_case("(8,16):(64,1)"), spent);
  EXPECT_TRUE(diagnosis.is_cut_short);
  EXPECT_EQ(diagnosis.trigger.text(), "major: K, swizzle: 128B, dtype: 16_bit");
}

TEST(EarlierCalls, AreStoredAsEachDomainReadsThem) {
  const std::vector<Json> earlier(1, tile_case("(16,16):(64,1)"));
  const Json input = with_earlier_calls(tile_case("(8,16):(64,1)"), earlier);
  EXPECT_EQ(tile::tile_case_from_json(input).before.size(), 1U);
  EXPECT_EQ(earlier_calls(input), earlier);
  EXPECT_FALSE(has_earlier_calls(with_earlier_calls(input, {})));
  const Json twice = with_earlier_calls(case_with("{}"), std::vector<Json>(2, case_with("{}")));
  EXPECT_TRUE(has_earlier_calls(twice));
  EXPECT_EQ(case_from_json(twice).before.size(), 2U);
}

}  // namespace
}  // namespace layoutfuzz
