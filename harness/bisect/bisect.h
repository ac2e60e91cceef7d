// `bisect`: the first commit of a kernel's repository in which a reproducer fails.
#pragma once

#include "harness/target/target_options.h"
#include "support/notify.h"

namespace layoutfuzz {

struct BisectOptions {
  std::filesystem::path file;
  std::filesystem::path repository = ".";
  std::string good;
  std::string bad = "HEAD";
  std::string build;  // For a shell, in the root of each commit.
};

struct Commit {
  std::string hash;
  std::string description;
};

// There are several where skipped commits hide which is the first.
std::vector<Commit> bisect(const TargetOptions& target, const BisectOptions& options,
                           const Notify& notify);

}  // namespace layoutfuzz
