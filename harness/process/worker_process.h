// The supervisor's handle on one worker: it asks, watches, and tells how the worker died.
#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <variant>

#include "harness/process/death.h"
#include "harness/process/memory.h"
#include "harness/protocol/board.h"
#include "harness/protocol/channel.h"
#include "harness/protocol/messages.h"
#include "support/stopwatch.h"

namespace layoutfuzz {

class ParentProcess;

// What a worker is held to, besides the timeout of each call.
struct Supervision {
  std::int64_t memory_limit = default_memory_limit(1);  // Bytes, beyond what loading took.
  const std::atomic<bool>* cancelled = nullptr;         // Once set, waiting throws Interrupted.
  // Once set, a search is abandoned, unless it is in the candidate, which may be hanging.
  const std::atomic<bool>* is_overdue = nullptr;
};

// A worker was killed while it loaded, which says nothing about the target.
struct KilledWhileLoading : CannotTest {
  using CannotTest::CannotTest;
};

using Reply = std::variant<Json, Death>;

// The end of what a process has printed.
std::string read_log(const FileDescriptor& log);

class WorkerProcess {
 public:
  WorkerProcess();
  ~WorkerProcess();
  WorkerProcess(const WorkerProcess&) = delete;
  WorkerProcess& operator=(const WorkerProcess&) = delete;

  // Returns at once; the worker loads its target meanwhile.
  void start(std::shared_ptr<ParentProcess> parent, const Json& settings);
  // Throws when the target or the device does not load.
  void wait_until_ready(const Supervision& supervision = {});
  // `timeout` bounds each call of the candidate. After a Death the worker is gone.
  Reply ask(const Request& request, double timeout, const Supervision& supervision = {});
  // It looks at most once in a polling interval, and is false in between.
  bool exceeds(std::int64_t memory_limit);

  Board& board() const { return *board_; }

 private:
  Reply await(double timeout, const Supervision& supervision);
  std::optional<Death> enforce(double timeout, const Supervision& supervision);
  bool is_in_linked_compiler();
  // Without a `cause`, the wait status gives it.
  Death end(DeathKind kind, std::optional<std::variant<Crash, Timeout>> cause = {},
            double waited = 0);

  FileDescriptor board_file_;
  std::shared_ptr<Board> board_;
  FileDescriptor log_;
  Channel channel_;
  std::shared_ptr<ParentProcess> parent_;
  std::uint64_t ticks_ = 0;
  Stopwatch since_tick_;
  Stopwatch since_compiler_;
  bool has_compiler_ = false;
  Stopwatch since_weighed_;
  std::int64_t loaded_bytes_ = 0;
  int pid_ = 0;
  bool ready_ = false;
};

}  // namespace layoutfuzz
