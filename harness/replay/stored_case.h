// A reproducer from a file, made ready to run.
#pragma once

#include "harness/target/open_target.h"

namespace layoutfuzz {

struct StoredCase {
  std::filesystem::path file;
  Reproducer reproducer;  // With the flags laid over its settings.
};

// Every reproducer in the given files and folders.
std::vector<StoredCase> load_stored_cases(const std::vector<std::filesystem::path>& paths,
                                          const TargetOptions& options);

// For a command that takes one. Throws an InputError for a folder.
StoredCase load_stored_case(const std::filesystem::path& file, const TargetOptions& options);

// Starts the targets of reproducers, and keeps one for as long as they have the same settings.
class Replayer {
 public:
  Replayer(const TargetOptions& options, Notify notify, Command wrapper = {})
      : options_(options), notify_(std::move(notify)), wrapper_(std::move(wrapper)) {}

  // Starts the target unless it is running, and announces the code that this loads.
  OpenTarget& start(const Settings& settings);
  // Starts its target, checks the case, and fills in what one written by hand leaves out.
  OpenTarget& open(StoredCase& stored);
  // In a fresh worker, as often as a flaky finding needs.
  Verdict replay(StoredCase& stored);

 private:
  const TargetOptions& options_;
  Notify notify_;
  Command wrapper_;
  std::unique_ptr<OpenTarget> target_;
};

}  // namespace layoutfuzz
