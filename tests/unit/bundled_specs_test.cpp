// Properties of every bundled spec. The schemas come from a worker, so that must be built.
#include <gtest/gtest.h>

#include "generators/draw/group.h"
#include "generators/draw/spec_source.h"
#include "harness/target/survey.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

std::string describe(const Call& call) {
  std::string text;
  for (const auto& [name, value] : hints_of({}, call))
    text += fmt::format("{}={} ", name, value.repr());
  return text;
}

// Shrinking repairs a call after every edit, so a repair that changes a valid call loses the fault.
std::string first_call_that_repair_changes(const Operator& op) {
  const SpecSource source(op);
  for (std::int64_t number = 0; number < 40; ++number) {
    Group group = Group::numbered(source, {.max_elements = 600}, number, [](Problem&) {});
    if (!group.exists()) continue;
    const Call& drawn = group.variant(0);
    const std::optional<Problem> repaired = source.repair(drawn);
    if (!repaired) return describe(drawn) + "is refused";
    if (describe(repaired->call) != describe(drawn))
      return fmt::format("{}becomes {}", describe(drawn), describe(repaired->call));
    for (std::size_t i = 0; i < drawn.tensors.size(); ++i) {
      if (*repaired->call.tensors[i].values != *drawn.tensors[i].values)
        return fmt::format("{}loses the values of {}", describe(drawn), drawn.label_of(i));
    }
  }
  return "";
}

TEST(BundledSpecs, RepairKeepsEveryDrawnCall) {
  Catalog specs;
  specs.add_bundled_specs();
  std::optional<Survey> survey;
  try {
    Launcher launcher({.target = "aten"});
    Runner runner(launcher);
    survey.emplace(runner, std::move(specs));
  } catch (const CannotTest& error) {
    GTEST_SKIP() << "no worker: " << error.what();
  }
  ASSERT_GE(survey->catalog.definitions().size(), 600);
  for (const auto& [name, definition] : survey->catalog.definitions()) {
    if (definition.contains("domain")) continue;
    try {
      EXPECT_EQ(first_call_that_repair_changes(make_operator(definition)), "") << name;
    } catch (const InputError& error) {
      ADD_FAILURE() << name << ": " << error.what();
    }
  }
}

Schema schema_of(const std::string& name, const std::string& parameter, bool is_written = false) {
  return {name, {{.name = parameter, .type = "Tensor", .written = is_written}}};
}

TEST(Catalog, AnAliasTakesTheSpecOfEachOverloadWithItsArguments) {
  const Json bundled = parse_json(R"json([{"aliases": {"g": "f"}},
      {"ops": "f", "args": {"self": "[3]"}}, {"ops": "f.other", "args": {"x": "[5]"}}])json");
  Schema out = schema_of("aten::g.out", "self");
  out.parameters.push_back({"out", "Tensor", std::nullopt, true, true});
  Catalog catalog;
  catalog.add_specs(bundled, "bundled", true);
  catalog.add_specs(parse_json(R"({"ops": "f", "args": {"self": "[7]"}})"), "mine");
  catalog.resolve({schema_of("aten::f", "self"), schema_of("aten::f.other", "x"),
                   schema_of("aten::g", "self"), schema_of("aten::g_", "self", true), out,
                   schema_of("aten::g.renamed", "x"), schema_of("aten::g.unlike", "y")});
  const auto arguments = [&](const char* name) {
    return catalog.definitions().at(name)["spec"]["args"];
  };
  for (const char* name : {"aten::g", "aten::g_", "aten::g.out"})
    EXPECT_EQ(arguments(name)["self"], "[3]") << name;
  EXPECT_EQ(arguments("aten::g.renamed")["x"], "[5]");
  EXPECT_FALSE(catalog.definitions().contains("aten::g.unlike"));
}

TEST(Catalog, RefusesAUsersAliasThatFitsNothing) {
  Catalog catalog;
  catalog.add_specs(parse_json(R"({"aliases": {"g": "misspelt"}})"), "mine");
  EXPECT_THROW(catalog.resolve({schema_of("aten::g", "self")}), InputError);
  EXPECT_THROW(catalog.add_specs(parse_json(R"({"aliases": {"g": 1}})"), "mine"), InputError);
}

TEST(Catalog, RanksNumberTheNamesAndDefineR) {
  Catalog catalog;
  catalog.add_specs(
      parse_json(R"json({"ops": "pool#d", "ranks": [1, 3], "args": {"x": "shape(R, R)"}})json"),
      "test");
  catalog.resolve({});
  ASSERT_EQ(catalog.definitions().size(), 2);
  const Operator op = make_operator(catalog.definitions().at("custom::pool3d"));
  EXPECT_EQ(Group::numbered(SpecSource(op), {}, 5, {}).variant(0).tensors.at(0).layout.rank(), 3);
  EXPECT_THROW(catalog.add_specs(parse_json(R"({"ops": "pool#d", "ranks": 2})"), "test"),
               InputError);
}

}  // namespace
}  // namespace layoutfuzz
