#include "tools/cli/sanitizer.h"

#include <unistd.h>

#include <algorithm>

#include "generators/case/case_json.h"
#include "reports/formats/environment.h"
#include "support/escape.h"
#include "support/files.h"
#include "support/text.h"
#include "tools/cli/terminal.h"

namespace layoutfuzz {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxReportBytes = 8000;
constexpr double kSlowdown = 20;

// The sanitizer takes the margins for valid memory, so the case also runs without them.
std::vector<Json> forms_of(const Json& input) {
  std::vector<Json> forms{input};
  for (const Guard guard : {Guard::kAfter, Guard::kBefore}) {
    Case flush = case_from_json(input);
    for (Storage& storage : flush.call.storages) storage.guard = guard;
    fit_storages(flush.call);
    forms.push_back(to_json(flush));
  }
  return forms;
}

// The lines of the first errors. A log that holds none has only its banner.
std::string errors_in(const fs::path& folder) {
  std::string report;
  for (const fs::directory_entry& log : fs::directory_iterator(folder)) {
    for (const std::string& line : split(read_text_file(log.path()), "\n")) {
      const std::size_t start = line.find_first_not_of('=');
      const bool is_routine = start == std::string::npos || line.size() <= start + 1 ||
                              line.ends_with("COMPUTE-SANITIZER") ||
                              line.find("SUMMARY: 0 ") != std::string::npos;
      if (!is_routine && report.size() < kMaxReportBytes) report += line.substr(start + 1) + "\n";
    }
  }
  return without_home(report);
}

class ScratchFolder {
 public:
  ScratchFolder() : path_((fs::temp_directory_path() / "layoutfuzz-XXXXXX").string()) {
    if (mkdtemp(path_.data()) == nullptr) throw CannotTest("cannot create " + path_);
  }
  ~ScratchFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

std::string sanitize(StoredCase stored, const TargetOptions& options, const std::string& tool) {
  const ScratchFolder logs;
  Replayer replayer(
      options,
      {.words = {find_sanitizer(), "--tool", tool, "--print-limit", "4", "--show-backtrace",
                 "device", "--report-api-errors", "no", "--log-file", logs.path() + "/%p.log"},
       .variables = {{"LAYOUTFUZZ_SANITIZE", "1"}, {"PYTORCH_NO_CUDA_MEMORY_CACHING", "1"}}});
  stored.reproducer.settings.timeout *= kSlowdown;
  std::vector<Json> forms = forms_of(stored.reproducer.input);
  if (tool != "memcheck") forms.resize(1);
  Runner& runner = replayer.open(stored).runner;
  const Subject subject(stored.reproducer.op, stored.reproducer.definition);
  for (const Json& form : forms) {
    runner.check(subject, form, false, stored.reproducer.settings.timeout);
    if (std::string report = errors_in(logs.path()); !report.empty()) return report;
  }
  return "no errors\n";
}

}  // namespace

fs::path find_sanitizer() {
  const char* path = std::getenv("PATH");
  for (const std::string& folder :
       split(fmt::format("{}:/usr/local/cuda/bin", path == nullptr ? "" : path), ":")) {
    fs::path program = fs::path(folder) / "compute-sanitizer";
    if (access(program.c_str(), X_OK) == 0) return program;
  }
  return {};
}

std::string parse_sanitizer_tool(const std::string& name) {
  const std::vector<std::string> tools{"memcheck", "racecheck", "initcheck", "synccheck"};
  if (std::ranges::count(tools, name) != 0) return name;
  throw InputError(
      fmt::format("'{}' is not one of {}{}", name, join(tools), did_you_mean(name, tools)));
}

void check_can_sanitize(const std::vector<StoredCase>& cases) {
  for (const StoredCase& stored : cases) {
    const std::string& device = stored.reproducer.settings.device;
    if (!device.starts_with("cuda") || stored.reproducer.op.starts_with("tile::"))
      throw InputError(fmt::format(
          "--sanitize is for tensor kernels on CUDA, but {} runs on {}; try --device cuda",
          stored.file.string(), device));
  }
  if (find_sanitizer().empty())
    throw CannotTest("--sanitize needs compute-sanitizer, from the CUDA Toolkit, on the PATH");
}

void attach_sanitizer_report(const StoredCase& stored, const TargetOptions& options,
                             const std::string& tool) {
  const std::string report = sanitize(stored, options, tool);
  print(printable(fmt::format("compute-sanitizer --tool {}:\n{}\n", tool, report)));
  Json file = read_json_file(stored.file);
  file["sanitizer"][tool] = report;
  write_atomically(stored.file, pretty_json(file));
}

}  // namespace layoutfuzz
