#include "harness/process/installation.h"

#include <filesystem>

#include "harness/process/runtimes.h"
#include "support/json.h"
#include "support/text.h"

namespace layoutfuzz {

namespace {

std::filesystem::path program_folder() {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path();
}

std::string choose_python(const std::filesystem::path& bin, const std::string& built_for) {
  if (const char* chosen = std::getenv("LAYOUTFUZZ_PYTHON")) return chosen;
  std::vector<std::filesystem::path> candidates{bin / "layoutfuzz-python", bin / "python3",
                                                built_for};
  // A virtual environment has one Python, and may have been moved since pip wrote its scripts.
  if (exists(bin.parent_path() / "pyvenv.cfg")) std::swap(candidates[0], candidates[1]);
  for (const std::filesystem::path& each : candidates) {
    if (each.is_absolute() && exists(each)) return each;
  }
  return "python3";
}

}  // namespace

Command python_command(const std::string& module, const std::string& search_path) {
  namespace fs = std::filesystem;
  const std::string built_for = LAYOUTFUZZ_BUILD_PYTHON;
  if (built_for.empty()) return {};
  const fs::path bin = program_folder();
  const fs::path in_build_tree = bin.parent_path() / "python";
  const char* inherited = std::getenv("PYTHONPATH");
  const std::string path = fmt::format(
      "{}:{}:{}", fs::exists(in_build_tree / "layoutfuzz") ? in_build_tree.string() : "",
      search_path, inherited == nullptr ? "" : inherited);
  return {{choose_python(bin, built_for), "-u", "-m", module},
          {{"PYTHONPATH", join(split(path, ":"), ":")}}};
}

Command worker_command(const Settings& settings) {
  const auto search_path = settings.env.find("PYTHONPATH");
  Command command = python_command("layoutfuzz._worker",
                                   search_path == settings.env.end() ? "" : search_path->second);
  command.variables.insert(settings.env.begin(), settings.env.end());
  // A parent that has run threads cannot fork, so even PyTorch's imports must keep to one.
  command.variables.insert({{"OMP_NUM_THREADS", std::to_string(settings.threads)},
                            {"MKL_NUM_THREADS", std::to_string(settings.threads)},
                            {"OPENBLAS_NUM_THREADS", "1"}});
  add_runtimes(settings, command);
  if (command.words.empty()) {
    command.words = {program_folder() / "layoutfuzz-worker"};
    return command;
  }
  Json json = to_json(settings);
  json["preloads"] = settings.preloads;
  command.words.push_back(dump_json(json));
  return command;
}

}  // namespace layoutfuzz
