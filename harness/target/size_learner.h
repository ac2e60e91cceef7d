// Tries other sizes on a recorded entry point when they are first needed, and only once: the
// recorded calls themselves are fuzzed before that, and may compile nothing new.
#pragma once

#include <map>
#include <mutex>

#include "generators/domain/catalog.h"
#include "harness/process/case_runner.h"

namespace layoutfuzz {

// Safe to share between threads. It must not outlive the catalog.
class SizeLearner {
 public:
  explicit SizeLearner(const Catalog& catalog) : catalog_(catalog) {}

  // How many of its cases need nothing learnt: all, unless it was recorded.
  std::int64_t opening_cases(const Subject& subject);
  // The subject with a spec whose sizes vary. A backward pass gets those of its forward pass.
  Subject learnt(CaseRunner& runner, const Subject& subject);

 private:
  struct Entry {
    std::mutex mutex;  // Held while trying.
    std::map<std::string, Subject> subjects;
  };

  const Catalog& catalog_;
  std::mutex mutex_;  // Guards both maps.
  std::map<std::string, Entry> entries_;
  std::map<std::string, std::int64_t> opening_cases_;
};

}  // namespace layoutfuzz
