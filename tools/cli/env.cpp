#include "harness/process/compute_sanitizer.h"
#include "harness/target/self_check.h"
#include "reports/formats/environment.h"
#include "support/files.h"
#include "support/text.h"
#include "tools/cli/commands.h"
#include "tools/cli/terminal.h"

namespace layoutfuzz {
namespace {

// What each missing thing is for, by its name.
Json what_is_missing(const Json& environment) {
  const Json packages = environment.value("packages", Json::object());
  Json missing = Json::object();
  if (!environment.contains("python"))
    missing["Python support"] = "for py: and flaggems targets: install with pip";
  if (!packages.contains("triton")) missing["triton"] = "for Triton kernels: pip install triton";
  if (!packages.contains("flag_gems")) {
    missing["flag_gems"] =
        "for --target flaggems: pip install --no-deps flag-gems sqlalchemy pyyaml packaging";
  }
  if (environment.value("gpu", Json()).is_null())
    missing["a GPU"] = "for --device cuda; Triton kernels still run interpreted on cpu";
  if (find_compute_sanitizer().empty()) {
    missing["compute-sanitizer on the PATH"] =
        "for replay --sanitize: it comes with the CUDA Toolkit";
  }
  return missing;
}

Json to_json(const std::vector<OracleStatus>& oracles) {
  Json json{{"works", Json::array()}, {"off", Json::object()}, {"broken", Json::object()}};
  for (const auto& [name, state, reason] : oracles) {
    if (state == OracleStatus::State::kWorks) {
      json["works"].push_back(name);
    } else {
      json[state == OracleStatus::State::kOff ? "off" : "broken"][name] = reason;
    }
  }
  return json;
}

}  // namespace

ExitStatus env_command(const RunConfig& config) {
  Json environment;
  std::vector<OracleStatus> oracles;
  try {
    OpenTarget target(config.target.settings({.target = "aten"}), TargetOptions().specs(),
                      print_notice);
    environment = target.survey.environment;
    if (config.target.overrides.device) oracles = self_check(target);
  } catch (const CannotTest&) {
    print(pretty_json(record_environment(Json::object())));
    throw;
  }
  environment["missing"] = what_is_missing(environment);
  if (!oracles.empty()) environment["oracles"] = to_json(oracles);
  print(pretty_json(environment));
  std::vector<std::string> broken;
  for (const OracleStatus& each : oracles) {
    if (each.state == OracleStatus::State::kBroken) broken.push_back(each.name);
  }
  if (!broken.empty()) throw CannotTest("the self-check failed for " + join(broken));
  return kClean;
}

}  // namespace layoutfuzz
