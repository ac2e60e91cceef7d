// What one target of a suite leaves running for the next: the parent that has imported PyTorch and
// the user's code, and on a device the workers that have opened it.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "harness/process/worker_process.h"
#include "reports/formats/settings.h"

namespace layoutfuzz {

struct WarmProcesses {
  std::string key;
  std::shared_ptr<ParentProcess> parent;                            // Null where it cannot fork.
  std::multimap<std::string, std::unique_ptr<WorkerProcess>> idle;  // By device.
};

// Equal for targets that may share a process: those of one file or one package, set up alike.
// Unrelated code could register the same operator twice. Empty for a target that shares none.
std::string sharing_key(const Settings& settings);

// While one lives, a Launcher hands its processes on. One thread uses it at a time.
class KeepWarm {
 public:
  KeepWarm();
  ~KeepWarm();
  KeepWarm(const KeepWarm&) = delete;
  KeepWarm& operator=(const KeepWarm&) = delete;

  // Ends those of another key.
  static WarmProcesses take(const std::string& key);
  static void leave(WarmProcesses processes);

 private:
  WarmProcesses kept_;
};

}  // namespace layoutfuzz
