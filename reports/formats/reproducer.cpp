#include "reports/formats/reproducer.h"

#include <algorithm>
#include "generators/spec/schema.h"
#include "generators/spec/target_name.h"
#include "reports/formats/environment.h"
#include "reports/formats/site_json.h"
#include "reports/formats/verdict_json.h"
#include "support/files.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

Json json_without_home(Json json) {
  if (json.is_string()) return without_home(json.get<std::string>());
  if (!json.is_structured()) return json;
  for (Json& item : json) item = json_without_home(std::move(item));
  return json;
}

}  // namespace

std::string Reproducer::id() const {
  constexpr std::size_t kLongest = 60;
  std::size_t start = op.starts_with("aten::") ? 6 : 0;
  // Of a module's long path, the end says the most.
  while (is_collection(settings.target) && op.size() - start > kLongest &&
         op.find('.', start) < op.rfind(':') + 1)
    start = op.find('.', start) + 1;
  std::string name = op.substr(start, kLongest);
  for (char& letter : name) {
    if (std::isalnum(static_cast<unsigned char>(letter)) == 0 &&
        (letter != '.' || &letter == name.data()))
      letter = '_';
  }
  const std::uint64_t hash =
      stable_hash(fmt::format("{}\n{}\n{}", op, name_of(kind), trigger.text()));
  return fmt::format("{}-{}-{:08x}", name, name_of(kind), (hash ^ (hash >> 32U)) & UINT32_MAX);
}

bool Reproducer::shows(Family family) const {
  return family_of(kind) == family || std::ranges::count(also, family, family_of) != 0;
}

Json to_json(const Reproducer& reproducer) {
  Json settings = to_json(reproducer.settings);
  settings.erase("target");
  settings.erase("device");
  Json also = Json::array();
  for (const Kind kind : reproducer.also) also.push_back(name_of(kind));
  Json json{{"format_version", kReproducerVersion},
            {"id", reproducer.id()},
            {"op", reproducer.op},
            {"kind", name_of(reproducer.kind)},
            {"trigger", reproducer.trigger.text()},
            {"also", also},
            {"target", without_home(reproducer.settings.target)},
            {"device", reproducer.settings.device},
            {"size", reproducer.size},
            {"case", reproducer.input},
            {"verdict", json_without_home(to_json(reproducer.verdict))},
            {"confirmation", {{"runs", reproducer.runs}, {"failures", reproducer.failures}}},
            {"shrinking",
             {{"calls", reproducer.shrink_calls},
              {"explain_calls", reproducer.explain_calls},
              {"complete", reproducer.is_minimal}}},
            {"settings", json_without_home(settings)},
            {"environment", reproducer.environment},
            {"operator", json_without_home(reproducer.definition)}};
  if (const Site* site = reproducer.site()) json["site"] = json_without_home(to_json(*site));
  if (reproducer.script) json["script"] = json_without_home(to_json(*reproducer.script));
  if (reproducer.is_cut_short) json["shrinking"]["cut_short"] = true;
  if (reproducer.trigger_rules > 1) json["shrinking"]["trigger_rules"] = reproducer.trigger_rules;
  if (!reproducer.sanitizer.empty()) json["sanitizer"] = reproducer.sanitizer;
  return json;
}

Reproducer reproducer_from_json(const Json& json) {
  check_format_version(json, kReproducerVersion);
  Reproducer reproducer{.op = qualified_name(required_as<std::string>(json, "op")),
                        .input = required(json, "case")};
  reproducer.kind = within("kind", [&] { return parse_kind(json.value("kind", "wrong_value")); });
  reproducer.trigger = Trigger::parse(optional_as<std::string>(json, "trigger", ""));
  for (const std::string& kind : optional_as<std::vector<std::string>>(json, "also", {})) {
    reproducer.also.push_back(within("also", [&] { return parse_kind(kind); }));
  }
  reproducer.settings = within(
      "settings", [&] { return settings_from_json(json.value("settings", Json::object())); });
  for (auto* variables : {&reproducer.settings.env, &reproducer.settings.vendor_route.env}) {
    for (auto& variable : *variables) variable.second = with_home(variable.second);
  }
  reproducer.settings.target = optional_as<std::string>(json, "target", "");
  reproducer.settings.device = optional_as<std::string>(json, "device", "cpu");
  reproducer.definition = json.value("operator", Json());
  reproducer.environment = json.value("environment", Json::object());
  if (!reproducer.environment.is_object()) throw InputError("environment: expected an object");
  if (json.contains("verdict"))
    reproducer.verdict = within("verdict", [&] { return verdict_from_json(json["verdict"]); });
  Symptom* symptom = reproducer.verdict.in_family(family_of(reproducer.kind));
  if (symptom != nullptr && json.contains("site"))
    symptom->site = within("site", [&] { return site_from_json(json["site"]); });
  if (json.contains("script"))
    reproducer.script = within("script", [&] { return script_plan_from_json(json["script"]); });
  reproducer.sanitizer = optional_as(json, "sanitizer", reproducer.sanitizer);
  reproducer.size = optional_as<std::int64_t>(json, "size", 0);
  within("confirmation", [&] {
    const Json confirmation = json.value("confirmation", Json::object());
    reproducer.runs =
        integer_between(confirmation.value("runs", Json(1)), 1, kMostConfirmationRuns);
    reproducer.failures =
        integer_between(confirmation.value("failures", Json(1)), 0, reproducer.runs);
  });
  within("shrinking", [&] {
    const Json shrinking = json.value("shrinking", Json::object());
    reproducer.shrink_calls = shrinking.value("calls", 0);
    reproducer.explain_calls = shrinking.value("explain_calls", 0);
    reproducer.is_minimal = shrinking.value("complete", true);
    reproducer.is_cut_short = shrinking.value("cut_short", false);
    reproducer.trigger_rules = shrinking.value("trigger_rules", 1);
  });
  return reproducer;
}

Reproducer load_reproducer(const std::filesystem::path& path) {
  const Json json = read_json_file(path);
  return within(path.string(), [&] { return reproducer_from_json(json); });
}

}  // namespace layoutfuzz
