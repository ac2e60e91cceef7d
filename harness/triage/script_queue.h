// Looks for the short scripts of findings beside the search. On a device, a script mostly waits
// for the driver to give its process a context, and no job should wait with it.
#pragma once

#include <condition_variable>
#include <deque>
#include <thread>

#include "harness/triage/investigation.h"

namespace layoutfuzz {

class ScriptQueue {
 public:
  // Called from the queue's threads, with the finding as it was added and its script.
  using Found = std::function<void(const Reproducer&)>;

  ScriptQueue(ScriptRunner& scripts, int threads, Found found);
  // Waits for all that were added, as far as the deadline allows.
  ~ScriptQueue();
  ScriptQueue(const ScriptQueue&) = delete;
  ScriptQueue& operator=(const ScriptQueue&) = delete;

  void add(Reproducer finding, ScriptTask task);

 private:
  void work();

  ScriptRunner& scripts_;
  Found found_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::pair<Reproducer, ScriptTask>> waiting_;
  bool is_closed_ = false;
  std::vector<std::jthread> threads_;  // Last, so that they end first.
};

}  // namespace layoutfuzz
