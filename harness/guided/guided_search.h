// The supervisor's side of `run --engine libfuzzer`.
//
// A process has room for one libFuzzer, and it credits its current input with whatever the target
// does. So a worker is replaced when its job turns to another operator, or has run other cases.
#pragma once

#include <filesystem>
#include <map>
#include <mutex>

#include "harness/campaign/scheduler.h"
#include "harness/process/runner.h"

namespace layoutfuzz {

struct Pruning {
  std::size_t before = 0;
  std::size_t after = 0;
};

class GuidedSearch {
 public:
  // `corpus` gets a folder for each operator. Throws an InputError.
  GuidedSearch(std::filesystem::path corpus, const std::vector<Subject>& subjects,
               const Budget& budget);

  // A SearchStep.
  SearchResult search(Runner& runner, const Subject& subject, const SearchRequest& request);
  // Removes the inputs that pass and add no coverage to those before them.
  Pruning minimise(Runner& runner, const Subject& subject, const DrawSettings& draw) const;

 private:
  struct Journal {
    Journal();
    FileDescriptor file;
    std::string path;  // By which a worker opens it.
  };
  struct Job {
    Journal journal;
    std::string op;
    std::int64_t calls = 0;  // The runner's, at the end of its last guided search.
  };

  std::filesystem::path folder_of(const Subject& subject) const;

  SearchResult open_at_random(Runner& runner, const Subject& subject, SearchRequest request);

  std::filesystem::path corpus_;
  std::int64_t opening_cases_;
  double opening_seconds_;  // For each operator.
  std::mutex mutex_;        // Guards all below.
  std::map<std::string, double> seconds_opened_;
  std::map<const Runner*, Job> jobs_;
};

}  // namespace layoutfuzz
