#include "harness/triage/sanitizer_site.h"

#include <algorithm>

#include "generators/case/case_json.h"
#include "generators/case/layout_class.h"
#include "harness/process/compute_sanitizer.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

// The toolkit may be installed anywhere, and intrinsics such as __ldg are inlined from it.
bool is_in_cuda_toolkit(std::filesystem::path path) {
  std::error_code ignored;
  for (; path.has_relative_path(); path = path.parent_path()) {
    if (std::filesystem::exists(path / "cuda_runtime_api.h", ignored)) return true;
  }
  return false;
}

// "FILE:LINE", which a column may follow.
std::optional<Site> site_named(const std::string& place, const std::string& function) {
  const std::size_t colon = place.find(':');
  if (colon == std::string::npos) return std::nullopt;
  Site site{place.substr(0, colon), std::strtoll(place.c_str() + colon + 1, nullptr, 10),
            bare_function_name(function)};
  const bool is_sanitizers = site.file.find("sanitizer") != std::string::npos;
  if (site.line <= 0 || is_sanitizers || is_library_header(site.file) ||
      is_in_cuda_toolkit(site.file))
    return std::nullopt;
  return site;
}

// The sanitizer knows where an allocation ends, but not a view's gaps. A kernel that ignores a
// tensor's strides leaves the allocation once they are all zero.
std::optional<Case> with_zero_strides(const Reproducer& finding, const Subject& subject) {
  Case expanded = case_from_json(finding.input);
  for (Tensor& tensor : expanded.call.tensors) {
    if (!tensor.layout.is_contiguous()) std::ranges::fill(tensor.layout.strides, 0);
  }
  restore_invariants(expanded.call);
  if (!subject.domain().may_meet(to_json(expanded), finding.trigger)) return std::nullopt;
  return expanded;
}

}  // namespace

std::optional<Site> site_in_crash_log(const std::string& log) {
  // "SUMMARY: AddressSanitizer: KIND FILE:LINE in FUNCTION"
  const std::size_t start = log.rfind("SUMMARY: AddressSanitizer: ");
  if (start == std::string::npos) return std::nullopt;
  const std::string line = log.substr(start, log.find('\n', start) - start);
  const std::size_t in = line.find(" in ");
  const std::size_t place = line.find(' ', line.find(": ", line.find("Sanitizer")) + 2);
  if (in == std::string::npos || place >= in) return std::nullopt;
  return site_named(line.substr(place + 1, in - place - 1), line.substr(in + 4));
}

std::optional<Site> site_in_memcheck_report(const std::string& report) {
  // "Invalid __global__ read of size 4 bytes", then "at FUNCTION+0x70 in FILE:LINE" and its
  // callers.
  bool is_in_error = false;
  for (const std::string& line : split(report, "\n")) {
    const bool is_error = line.starts_with("Invalid ");
    if (is_error && is_in_error) break;
    is_in_error = is_in_error || is_error;
    const std::size_t in = line.rfind(" in ");
    const std::size_t function = std::min(line.find(" at "), line.find("Frame:"));
    if (!is_in_error || in == std::string::npos || function > in) continue;
    const std::string name = line.substr(function, std::min(in, line.rfind("+0x")) - function);
    if (std::optional<Site> site = site_named(line.substr(in + 4), name)) return site;
  }
  return std::nullopt;
}

std::optional<Site> site_by_memcheck(const Reproducer& finding) {
  if (find_compute_sanitizer().empty()) return std::nullopt;
  const ComputeSanitizer sanitizer("memcheck");
  Settings settings = finding.settings;
  settings.timeout *= ComputeSanitizer::kSlowdown;
  Command wrapper = sanitizer.wrapper();
  wrapper.words.insert(wrapper.words.end(), {"--strip-paths", "no"});
  Launcher launcher(settings, {}, wrapper);
  Runner runner(launcher);
  const Subject subject(finding.op, finding.definition);
  const auto errors_on = [&](const Case& form) {
    Reproducer trial = finding;
    trial.input = to_json(form);
    trial.settings = settings;
    return sanitizer.report(runner, trial);
  };
  const Case own = case_from_json(finding.input);
  // A kernel that over-reads even where its results are right would be blamed for that.
  if (!is_own_twin(own.call) && errors_on({packed_twin(own.call), {}})) return std::nullopt;
  std::optional<std::string> errors = errors_on(own);
  if (!errors && !is_own_twin(own.call)) {
    if (const std::optional<Case> expanded = with_zero_strides(finding, subject))
      errors = errors_on(*expanded);
  }
  return site_in_memcheck_report(errors.value_or(""));
}

}  // namespace layoutfuzz
