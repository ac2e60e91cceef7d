// Runs exported scripts as a user would, in forks of a process that has only made their imports.
#pragma once

#include <array>
#include <future>
#include <memory>
#include <mutex>

#include "reports/export/short_script.h"

namespace layoutfuzz {

class ParentProcess;

struct ScriptOutcome {
  enum class Ending : std::uint8_t {
    kPassed,
    kFailed,  // Its own assertion.
    kRaised,
    kDied,
    kTimedOut,
  };
  // One side of the assertion that failed.
  struct Side {
    std::string text;
    std::optional<Dims> sizes;      // Of a tensor or a number.
    std::optional<double> element;  // The real part of the one that was asked for.
  };

  Ending ending = Ending::kPassed;
  std::string error_type;
  std::string message;  // With those of the error's causes.
  Side actual;
  Side expected;
};

// Safe to share between threads. It starts its process at the first script.
class ScriptRunner {
 public:
  // `settings` outlives it.
  explicit ScriptRunner(const Settings& settings) : settings_(settings) {}

  // Starts it now, where its imports take long.
  void prepare();
  // `position` is row-major, for Side::element. Throws CannotTest.
  ScriptOutcome run(const ShortScript& script, std::int64_t position, double timeout);

 private:
  std::shared_ptr<ParentProcess> parent(bool has_library);

  const Settings& settings_;
  std::mutex mutex_;
  std::array<std::shared_ptr<ParentProcess>, 2> parents_;  // By `has_library`.
  std::future<void> prepared_;  // Last, as it waits for a thread that uses the rest.
};

}  // namespace layoutfuzz
