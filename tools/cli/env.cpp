#include "harness/process/compute_sanitizer.h"
#include "reports/formats/environment.h"
#include "support/files.h"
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

}  // namespace

ExitStatus env_command(const RunConfig& config) {
  Json environment;
  try {
    environment =
        OpenTarget(config.target.settings({.target = "aten"}), {}, print_notice).survey.environment;
  } catch (const CannotTest&) {
    print(pretty_json(record_environment(Json::object())));
    throw;
  }
  environment["missing"] = what_is_missing(environment);
  print(pretty_json(environment));
  return kClean;
}

}  // namespace layoutfuzz
