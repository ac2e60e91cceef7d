// Runs a case under NVIDIA's compute-sanitizer, which names the instruction that went wrong.
#pragma once

#include <filesystem>
#include <string>

#include "harness/process/runner.h"
#include "reports/formats/reproducer.h"

namespace layoutfuzz {

// Empty when it is not installed.
std::filesystem::path find_compute_sanitizer();

// Throws an InputError unless it is one of the sanitizer's tools.
std::string parse_sanitizer_tool(const std::string& name);

// Owns the temporary folder that the sanitizer writes its logs to.
class ComputeSanitizer {
 public:
  static constexpr double kSlowdown = 20;  // By which a call's timeout should grow.

  explicit ComputeSanitizer(std::string tool);
  ~ComputeSanitizer();
  ComputeSanitizer(const ComputeSanitizer&) = delete;
  ComputeSanitizer& operator=(const ComputeSanitizer&) = delete;

  Command wrapper() const;
  // The first errors, if any. The runner's workers must run under wrapper().
  std::optional<std::string> report(Runner& runner, const Reproducer& finding) const;

 private:
  std::string tool_;
  std::string logs_;
};

}  // namespace layoutfuzz
