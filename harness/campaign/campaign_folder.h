// The folder that a campaign is saved in, held against every other layoutfuzz while this lives.
#pragma once

#include <filesystem>
#include <optional>

#include "reports/formats/summary.h"
#include "support/file_descriptor.h"

namespace layoutfuzz {

// layoutfuzz-out for 1, then layoutfuzz-out-2 and so on.
std::filesystem::path default_folder(int number);

class CampaignFolder {
 public:
  // An empty `wanted` means the first default folder that is unused, or with `resume` the last that
  // is used. Throws an InputError for a folder that is in use, or that holds a campaign and is not
  // to be resumed.
  CampaignFolder(const std::filesystem::path& wanted, bool resume);

  const std::filesystem::path& path() const { return path_; }
  std::optional<Summary> saved_campaign() const;
  // Makes it ready to go on. Throws an InputError when it was not planned as `fresh` is.
  Summary resume(Summary saved, const Summary& fresh) const;

 private:
  bool try_lock();

  std::filesystem::path path_;
  FileDescriptor lock_;
};

// The target and the kind of device. Findings belong in one campaign only where this is equal.
std::string what_is_tested(const Settings& settings);

// How two campaigns differ in what decides their cases and verdicts, if they do. `ignored` names
// keys of the plan or the settings.
std::optional<std::string> difference_between(const Summary& one, const Summary& other,
                                              const std::vector<std::string>& ignored);

}  // namespace layoutfuzz
