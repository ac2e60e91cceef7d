// The spec language: what its expressions mean, what it draws, and how it reports mistakes.
#include <gtest/gtest.h>

#include "generators/domain/catalog.h"
#include "generators/draw/group.h"
#include "generators/draw/spec_source.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

Schema schema_of(const std::string& name, bool has_out = false) {
  Schema schema{.name = name};
  schema.parameters.push_back({.name = "self", .type = "Tensor"});
  if (has_out) {
    schema.parameters.push_back(
        {.name = "out", .type = "Tensor", .keyword_only = true, .written = true});
  }
  return schema;
}

Catalog catalog_of(const std::string& text) {
  Catalog catalog;
  catalog.add_specs(parse_json(text), "mine.json");
  catalog.resolve(
      {schema_of("aten::abs"), schema_of("aten::abs.out", true), schema_of("aten::neg")});
  return catalog;
}

Operator operator_of(const std::string& text, const std::string& name = "custom::f") {
  return make_operator(catalog_of(text).definitions().at(name));
}

std::string mistake_in(const std::string& text) {
  try {
    catalog_of(text);
  } catch (const InputError& error) {
    return error.what();
  }
  return "no mistake";
}

std::string value_of(const std::string& text) {
  const Operator op;
  ChoiceSource choices(1);
  return Evaluator(op, choices, {}).evaluate(parse_expression(text)).repr();
}

std::vector<Call> calls_of(const Operator& op) {
  const SpecSource source(op);
  std::vector<Call> calls;
  for (std::int64_t number = 0; number < 40; ++number) {
    Group group = Group::numbered(source, {.max_elements = 2000}, number, [](Problem&) {});
    for (std::int64_t i = 0; group.exists() && i < kGroupSize; ++i)
      calls.push_back(group.variant(i));
  }
  EXPECT_GT(calls.size(), 300);
  return calls;
}

ClassSet classes_of_first(const Operator& op) {
  ClassSet seen = 0;
  for (const Call& call : calls_of(op)) seen |= classify(call, 0);
  return seen;
}

TEST(SpecExpressions, MeanWhatTheyMeanInPython) {
  const std::vector<std::pair<std::string, std::string>> meanings{
      {"1 + 2 * 3 - 4", "3"},
      {"[-7 // 2, -7 % 2, 7 / 2]", "[-4, 1, 3.5]"},
      {"[*[1, 2, 3][1:], [4, 5][-1],]", "[2, 3, 5]"},
      {"[n * n for n in range(1, 4)]", "[1, 4, 9]"},
      {"[4 / 2 in [1, 2], 3 not in [1, 2], not 1 in [1]]", "[True, True, False]"},
      {"[None is None, 0 is not None]", "[True, True]"},
      {"[0 or 5, 2 and 3, 1 if 2 < 1 else 4]", "[5, 3, 4]"},
      {"[gcd(12, 18), numel([2, 3]), window(7, 3, 2), wrap(-1, [4, 4])]", "[6, 6, 3, 1]"}};
  for (const auto& [text, meaning] : meanings) EXPECT_EQ(value_of(text), meaning) << text;
}

TEST(Specs, DrawsKeepSharedDimsMultiplesBoundsAndContracts) {
  const Operator op = operator_of(R"json({"ops": "f", "dtypes": "fp16", "args": {
      "x": {"shape": "[size(1), size(8, 64, 8)]", "layout": "last dim contiguous, 16-byte aligned"},
      "weight": "[x[-1]]", "rows": {"shape": "[N]", "dtype": "int64", "below": "x[0]"}}})json");
  for (const Call& call : calls_of(op)) {
    const Layout& x = call.tensors[0].layout;
    ASSERT_EQ(x.sizes[1] % 8, 0);
    ASSERT_EQ(x.strides[1], 1);
    ASSERT_EQ(call.pointer_residue(call.tensors[0]) % 16, 0);
    ASSERT_EQ(call.tensors[1].layout.sizes, Dims{x.sizes[1]});
    ASSERT_TRUE(obeys(call.tensors[2], {.min = 0, .max = static_cast<double>(x.sizes[0] - 1)}));
  }
  EXPECT_NE(classes_of_first(op) & set_of(LayoutClass::kPadded), 0);
}

TEST(Specs, ValuesThatDecideAShapeStayAsDrawnOnlyInTheOutForm) {
  const std::string spec =
      R"json({"ops": "abs", "args": {"self": {"shape": "shape()", "decides_shape": true}}})json";
  const ClassSet merging = set_of(LayoutClass::kZeroStride, LayoutClass::kOverlapping);
  EXPECT_EQ(classes_of_first(operator_of(spec, "aten::abs")) & merging, merging);
  EXPECT_EQ(classes_of_first(operator_of(spec, "aten::abs.out")) & merging, 0);
}

TEST(Specs, TellTheOutFormApart) {
  const std::string spec = R"json({"ops": "abs", "args": {"self": "[2 if out_form else 3]"}})json";
  EXPECT_EQ(calls_of(operator_of(spec, "aten::abs"))[9].tensors[0].layout.sizes, Dims{3});
  EXPECT_EQ(calls_of(operator_of(spec, "aten::abs.out"))[9].tensors[0].layout.sizes, Dims{2});
}

TEST(Specs, ADrawWhoseOutArgumentIsTooLargeIsRepeated) {
  const Operator op = operator_of(R"({"ops": "abs", "args": {"self": "[N]"}})", "aten::abs.out");
  const auto square = [](Problem& problem) {
    const std::int64_t size = problem.call.tensors[0].layout.numel();
    resize_tensor(problem.call.tensors[1], {size, size});
  };
  for (std::int64_t number = 0; number < 40; ++number)
    EXPECT_TRUE(Group::numbered(SpecSource(op), {.max_elements = 400}, number, square).exists())
        << number;
}

TEST(SpecFiles, TakeAnySpellingOfADTypeAndFilesFromWindows) {
  for (const char* spelling : {"fp16", "half", "torch.float16", "float16", "Half", "FP16"}) {
    const Operator op = operator_of(fmt::format(
        "\xEF\xBB\xBF\r\n// mine\r\n\r\n{{\"ops\": \"f\", \"dtypes\": [\"{}\"],\r\n\r\n\"args\": "
        "{{\"x\": \"[N]\", \"y\": {{\"shape\": \"x\", \"dtype\": \"{}\"}},}},}}\r\n",
        spelling, spelling));
    const Call call = Group::numbered(SpecSource(op), {}, 9, {}).variant(0);
    EXPECT_EQ(call.tensors[0].dtype, DType::kFloat16) << spelling;
    EXPECT_EQ(call.tensors[1].dtype, DType::kFloat16) << spelling;
  }
}

TEST(SpecFiles, AStringInAListHoldsItsItemsAndNothingElse) {
  const auto spec_with = [](const std::string& item) {
    return R"({"ops": "f", "args": {"x": {"shape": [2, ")" + item + R"("]}}})";
  };
  EXPECT_EQ(calls_of(operator_of(spec_with("3, 4"))).at(0).tensors[0].layout.sizes,
            (Dims{2, 3, 4}));
  for (const char* item : {"", "3] + [4", "n for n in [3]"})
    EXPECT_NE(mistake_in(spec_with(item)).find("is no item of a list"), std::string::npos) << item;
}

TEST(SpecFiles, AMistakeNamesTheFileTheKeyAndTheFix) {
  struct Mistake {
    std::string members, key, fix;
  };
  const std::string f = R"("ops": "f", )";
  const std::string x = f + R"("args": {"x": "[M, N]"}, )";
  const std::vector<Mistake> mistakes{
      {R"("op": "f")", "'ops' is missing", R"("ops": "my_kernel")"},
      {R"("ops": "")", "ops", "names no operator"},
      {x + R"("dtype": "fp16")", "'dtype'", "did you mean 'dtypes'?"},
      {x + R"("dtypes": "flaot16")", "dtypes", "did you mean 'float16'?"},
      {x + R"("skip": true)", "skip", "the reason"},
      {x + R"("layout": "contigous")", "layout", "write 'contiguous'"},
      {x + R"("may_alias": "y")", "may_alias", "those are x"},
      {x + R"("let": {"x": 1})", "let", "rename it"},
      {x + R"("results": [{}])", "results", "by number"},
      {x + R"("results": {"indices": {}})", "results.indices", "numbered from"},
      {x + R"("results": {"1": {"below": "x[2]"}})", "results.1", "index 2 is outside"},
      {x + R"("require": ["1 < M < 9"])", "require", "a < b and b < c"},
      {x + R"("require": ["M < 0"])", "require", "size(8, 4096, 8)"},
      {x + R"("require": ["x[5] > 0"])", "require", "index 5 is outside"},
      {f + R"("args": {"x": "[64]"}, "max_elements": 8)", "max_elements", "raise it"},
      {f + R"json("args": {"x": "(M, N)"})json", "args.x", "square brackets"},
      {f + R"("args": {"x": "[m, n]"})", "args.x", "sizes start with a capital"},
      {f + R"json("args": {"x": "[sise()]"})json", "args.x", "did you mean 'size'?"},
      {f + R"("args": {"x": "[N]", "y": "[x[1]]"})", "args.y", "index 1 is outside"},
      {f + R"("args": {"x": "[y[0]]", "y": "[x[0]]"})", "args.x", "in terms of itself"},
      {f + R"("args": {"x": {"shape": "[N]", "dtype": "int46"}})", "args.x: dtype", "'int"},
      {f + R"("args": {"x": {"shape": "[N]", "role": "out"}})", "args.x: role", "output"},
      {R"("ops": "abs", "args": {"input": "[N]"})", "'input'", "it takes self"},
      {R"("ops": "abs neg", "args": {"self": "[N]", "slef": 1})", "'slef'", "mean 'self'?"}};
  for (const Mistake& mistake : mistakes) {
    const std::string message = mistake_in("{" + mistake.members + "}");
    EXPECT_TRUE(message.starts_with("mine.json: ")) << message;
    EXPECT_NE(message.find(mistake.key), std::string::npos) << message;
    EXPECT_NE(message.find(mistake.fix), std::string::npos) << message;
  }
}

}  // namespace
}  // namespace layoutfuzz
