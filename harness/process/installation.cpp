#include "harness/process/installation.h"

#include <filesystem>

#include "harness/process/runtimes.h"
#include "support/json.h"
#include "support/text.h"

namespace layoutfuzz {

Command worker_command(const Settings& settings) {
  namespace fs = std::filesystem;
  const fs::path bin = fs::read_symlink("/proc/self/exe").parent_path();
  // A parent that has run threads cannot fork, so even PyTorch's imports must keep to one.
  Command command{.variables = {{"OMP_NUM_THREADS", std::to_string(settings.threads)},
                                {"MKL_NUM_THREADS", std::to_string(settings.threads)},
                                {"OPENBLAS_NUM_THREADS", "1"}}};
  for (const auto& [name, value] : settings.env) command.variables[name] = value;
  add_runtimes(settings, command);
  const std::string built_for = LAYOUTFUZZ_BUILD_PYTHON;
  if (built_for.empty()) {
    command.words = {bin / "layoutfuzz-worker"};
    return command;
  }
  const char* chosen = std::getenv("LAYOUTFUZZ_PYTHON");
  const std::string python = chosen != nullptr             ? chosen
                             : fs::exists(bin / "python3") ? (bin / "python3").string()
                             : fs::exists(built_for)       ? built_for
                                                           : "python3";
  const fs::path in_build_tree = bin.parent_path() / "python";
  const char* inherited = std::getenv("PYTHONPATH");
  std::string& path = command.variables["PYTHONPATH"];
  if (fs::exists(in_build_tree / "layoutfuzz")) path = in_build_tree.string() + ":" + path;
  path = join(split(fmt::format("{}:{}", path, inherited == nullptr ? "" : inherited), ":"), ":");
  command.words = {python, "-u", "-m", "layoutfuzz._worker", dump_json(to_json(settings))};
  return command;
}

}  // namespace layoutfuzz
