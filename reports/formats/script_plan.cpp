#include "reports/formats/script_plan.h"

#include <algorithm>
#include <array>

#include "support/enum_names.h"
#include "support/escape.h"
#include "support/json.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

constexpr auto kAidNames = std::to_array<std::string_view>(
    {"values", "margins", "poison", "fresh_memory", "one_config", "loop_bounds",
     "interpreter_repairs", "no_defaults", "default_device", "other_nesting", "harness_call"});

// It becomes code, so it may only name something in the package that a script imports anyway.
std::string dotted_name(const Json& json, const char* key) {
  const auto name = optional_as<std::string>(json, key, "");
  const bool is_public = name.starts_with("torch.") || name.starts_with("flag_gems.");
  if (name.empty() || (is_public && is_dotted_name(name))) return name;
  throw InputError(fmt::format("{}: expected the name of a function of torch or flag_gems", key));
}

}  // namespace

Json to_json(const ScriptPlan& plan) {
  Json json{{"needs", Json::array()}};
  for (const Aid aid : plan.needs) json["needs"].push_back(enum_name(kAidNames, aid));
  for (const auto& [key, text] :
       {std::pair("call", plan.call), std::pair("native_call", plan.native_call),
        std::pair("actual", plan.actual), std::pair("expected", plan.expected)}) {
    if (!text.empty()) json[key] = text;
  }
  return json;
}

std::optional<ScriptPlan> script_plan_from_json(const Json& json) {
  ScriptPlan plan{.call = dotted_name(json, "call"),
                  .native_call = dotted_name(json, "native_call"),
                  .actual = optional_as<std::string>(json, "actual", ""),
                  .expected = optional_as<std::string>(json, "expected", "")};
  for (const std::string& name : required_as<std::vector<std::string>>(json, "needs")) {
    const auto* found = std::ranges::find(kAidNames, name);
    if (found == kAidNames.end()) return std::nullopt;
    plan.needs.insert(static_cast<Aid>(found - kAidNames.begin()));
  }
  return plan;
}

}  // namespace layoutfuzz
