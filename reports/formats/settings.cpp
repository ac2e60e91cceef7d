#include "reports/formats/settings.h"

#include <cmath>
#include <cstdlib>

#include "support/json.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

constexpr double kMaxSeconds = 1e9;

double non_negative(const std::string& text) {
  char* end = nullptr;
  const double number = std::strtod(text.c_str(), &end);
  if (text.empty() || *end != '\0' || !std::isfinite(number) || number < 0) {
    throw InputError("'" + text + "' is not a number of 0 or more");
  }
  return number;
}

}  // namespace

OperatorTolerance tolerance_from_json(const Json& json) {
  refuse_unknown_keys(json, {"op", "dtype", "rtol", "atol"});
  OperatorTolerance entry{
      optional_as<std::string>(json, "op", "*"),
      {.relative = optional_as(json, "rtol", 0.0), .absolute = optional_as(json, "atol", 0.0)}};
  if (json.contains("dtype"))
    entry.tolerance.dtype = parse_dtype(required_as<std::string>(json, "dtype"));
  if (entry.tolerance.relative < 0 || entry.tolerance.absolute < 0)
    throw InputError("rtol and atol must be 0 or more");
  return entry;
}

Json to_json(const Settings& settings) {
  Json json{
      {"target", settings.target},   {"device", settings.device},
      {"timeout", settings.timeout}, {"threads", settings.threads},
      {"strict", settings.strict},   {"autotune", settings.tunes_itself ? "native" : "pinned"},
      {"imports", settings.imports}, {"tolerances", Json::array()}};
  for (const auto& [op, tolerance] : settings.tolerances) {
    Json& entry = json["tolerances"].emplace_back(
        Json{{"op", op}, {"rtol", tolerance.relative}, {"atol", tolerance.absolute}});
    if (tolerance.dtype) entry["dtype"] = name_of(*tolerance.dtype);
  }
  if (!settings.env.empty()) json["env"] = settings.env;
  if (!settings.vendor_route.imports.empty())
    json["native_imports"] = settings.vendor_route.imports;
  if (!settings.vendor_route.env.empty()) json["native_env"] = settings.vendor_route.env;
  return json;
}

Settings settings_from_json(const Json& json) {
  Settings settings;
  settings.target = optional_as(json, "target", settings.target);
  settings.device = optional_as(json, "device", settings.device);
  settings.timeout = optional_as(json, "timeout", settings.timeout);
  if (settings.timeout <= 0 || settings.timeout > kMaxSeconds)
    throw InputError("timeout: must be above 0 and at most 1e9 seconds");
  settings.threads = static_cast<int>(
      within("threads", [&] { return integer_between(json.value("threads", Json(1)), 1, 1024); }));
  settings.strict = optional_as(json, "strict", false);
  settings.tunes_itself = optional_as<std::string>(json, "autotune", "pinned") == "native";
  settings.imports = optional_as(json, "imports", settings.imports);
  settings.env = optional_as(json, "env", settings.env);
  settings.vendor_route.imports =
      optional_as(json, "native_imports", settings.vendor_route.imports);
  settings.vendor_route.env = optional_as(json, "native_env", settings.vendor_route.env);
  for (const Json& entry : json.value("tolerances", Json::array())) {
    settings.tolerances.push_back(within("tolerances", [&] { return tolerance_from_json(entry); }));
  }
  return settings;
}

OperatorTolerance parse_tolerance(const std::string& text) {
  return within("the tolerance '" + text + "' (write OP:DTYPE=RTOL,ATOL)", [&] {
    OperatorTolerance entry;
    const std::size_t equals = text.find('=');
    if (equals != std::string::npos) {
      entry.op = text.substr(0, equals);
      const std::size_t colon = entry.op.rfind(':');
      if (colon != std::string::npos && (colon == 0 || entry.op[colon - 1] != ':')) {
        entry.tolerance.dtype = parse_dtype(entry.op.substr(colon + 1));
        entry.op.erase(colon);
      }
    }
    const std::vector<std::string> numbers = split(text.substr(equals + 1));
    if (numbers.empty() || numbers.size() > 2) throw InputError("expected one or two numbers");
    entry.tolerance.relative = non_negative(numbers[0]);
    entry.tolerance.absolute = numbers.size() == 2 ? non_negative(numbers[1]) : 0;
    return entry;
  });
}

double parse_duration(const std::string& text) {
  static const std::map<std::string, double> units{
      {"", 1}, {"ms", 1e-3}, {"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}, {"d", 86400}};
  char* end = nullptr;
  const double number = std::strtod(text.c_str(), &end);
  const auto unit = units.find(join(split(lowercase(end)), ""));
  if (unit == units.end() || !(number > 0) || number * unit->second > kMaxSeconds) {
    throw InputError("'" + text + "' is not a duration; write it like 500ms, 30s, 10m or 8h");
  }
  return number * unit->second;
}

}  // namespace layoutfuzz
