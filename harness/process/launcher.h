// Starts workers. They are forked from one parent that has paid for importing PyTorch, unless the
// user's imports initialise a device: then each worker is a parent of its own.
#pragma once

#include <algorithm>
#include <memory>
#include <mutex>

#include "harness/process/installation.h"
#include "harness/process/lifeline.h"
#include "harness/process/script_runner.h"
#include "harness/process/warm_processes.h"
#include "support/notify.h"

namespace layoutfuzz {

class ParentProcess {
 public:
  // Returns once it has imported everything. `notify` hears what holds it up. Throws CannotTest.
  explicit ParentProcess(const Command& command, const Notify& notify = {});
  ~ParentProcess();
  ParentProcess(const ParentProcess&) = delete;
  ParentProcess& operator=(const ParentProcess&) = delete;

  bool can_fork() const { return can_fork_; }
  bool has_died() const;
  // Returns the worker's process id.
  int fork_worker(const Json& settings, const std::vector<int>& descriptors);
  // Ends the process and its children, and returns its wait status.
  int wait();

 private:
  void spawn(const Command& command, const FileDescriptor& socket);
  Json receive();

  Channel control_;
  FileDescriptor log_;
  Lifeline lifeline_;
  std::mutex mutex_;
  std::atomic<int> pid_ = 0;
  bool can_fork_ = false;
};

// Safe to share between threads.
class Launcher {
 public:
  // `wrapper` is a program to run workers under, with its arguments.
  explicit Launcher(Settings settings, const Notify& notify = {}, const Command& wrapper = {},
                    bool expects_findings = false);
  ~Launcher();
  Launcher(const Launcher&) = delete;
  Launcher& operator=(const Launcher&) = delete;

  const Settings& settings() const { return settings_; }
  // Whether launch() returns at once.
  bool can_fork() const { return can_fork_; }
  // On `device`, or else the settings' own. For `has_one_queue`, see TrialOptions.
  std::unique_ptr<WorkerProcess> launch(const std::string& device = "", bool has_one_queue = false);
  // One that an earlier target of the suite has used, now turned to this one; or null.
  std::unique_ptr<WorkerProcess> reuse(const std::string& device);
  // Takes a worker that is between requests, for the next target of the suite.
  void release(const std::string& device, std::unique_ptr<WorkerProcess> worker);
  // Seconds that a call may take beyond --timeout, since the target was seen to set up unseen.
  double setup_seconds() const { return setup_seconds_; }
  void allow_for_setup(double seconds) {
    setup_seconds_ = std::max<double>(setup_seconds_, seconds);
  }
  // Starts workers for the vendor's own kernels. Null unless the settings describe that route.
  Launcher* vendor_route() { return vendor_route_.get(); }
  ScriptRunner& scripts() { return scripts_; }

 private:
  std::shared_ptr<ParentProcess> living_parent();
  Json settings_on(const std::string& device) const;

  Settings settings_;
  Command command_;
  std::mutex mutex_;
  std::shared_ptr<ParentProcess> parent_;
  WarmProcesses warm_;  // With the workers that are not yet reused.
  decltype(warm_.idle) released_;
  bool can_fork_ = false;
  std::atomic<double> setup_seconds_ = 0;
  std::unique_ptr<Launcher> vendor_route_;
  ScriptRunner scripts_{settings_};
};

}  // namespace layoutfuzz
