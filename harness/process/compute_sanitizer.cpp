#include "harness/process/compute_sanitizer.h"

#include <unistd.h>

#include <algorithm>

#include "generators/case/case_json.h"
#include "reports/formats/environment.h"
#include "support/text.h"
#include "support/text_file.h"

namespace layoutfuzz {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxReportBytes = 8000;

// The sanitizer takes the margins for valid memory, so the case also runs without them.
std::vector<Json> with_and_without_margins(const Json& input) {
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

}  // namespace

fs::path find_compute_sanitizer() {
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

ComputeSanitizer::ComputeSanitizer(std::string tool)
    : tool_(std::move(tool)), logs_((fs::temp_directory_path() / "layoutfuzz-XXXXXX").string()) {
  if (mkdtemp(logs_.data()) == nullptr) throw CannotTest("cannot create " + logs_);
}

ComputeSanitizer::~ComputeSanitizer() {
  std::error_code ignored;
  fs::remove_all(logs_, ignored);
}

Command ComputeSanitizer::wrapper() const {
  return {
      .words = {find_compute_sanitizer(), "--tool", tool_, "--print-limit", "4", "--show-backtrace",
                "device", "--report-api-errors", "no", "--log-file", logs_ + "/%p.log"},
      .variables = {{"LAYOUTFUZZ_SANITIZE", "1"}, {"PYTORCH_NO_CUDA_MEMORY_CACHING", "1"}}};
}

std::optional<std::string> ComputeSanitizer::report(Runner& runner,
                                                    const Reproducer& finding) const {
  std::vector<Json> forms = with_and_without_margins(finding.input);
  if (tool_ != "memcheck") forms.resize(1);
  const Subject subject(finding.op, finding.definition);
  for (const Json& form : forms) {
    runner.check(subject, form, false, finding.settings.timeout);
    if (std::string errors = errors_in(logs_); !errors.empty()) return errors;
  }
  return std::nullopt;
}

}  // namespace layoutfuzz
