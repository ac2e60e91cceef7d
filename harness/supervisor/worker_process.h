// The supervisor's handle on one worker: it asks, watches, and tells how the worker died.
#pragma once

#include <memory>
#include <string>
#include <variant>

#include "harness/link/board.h"
#include "harness/link/channel.h"

namespace layoutfuzz {

class ParentProcess;

struct Death {
  Phase phase = Phase::kHarness;
  bool timed_out = false;
  std::string cause;  // "was killed by SIGSEGV", "exited with status 1", ...
  std::string log;

  bool is_candidates() const { return phase == Phase::kCandidate || phase == Phase::kCompiling; }
};

using Reply = std::variant<Json, Death>;

// The end of what a process has printed.
std::string read_log(const Descriptor& log);
std::string describe_wait_status(int status);

class WorkerProcess {
 public:
  WorkerProcess();
  ~WorkerProcess();
  WorkerProcess(const WorkerProcess&) = delete;
  WorkerProcess& operator=(const WorkerProcess&) = delete;

  // Returns at once; the worker loads its target meanwhile.
  void start(std::shared_ptr<ParentProcess> parent, const Json& settings);
  // Throws when the target or the device does not load.
  void wait_until_ready();
  // `timeout` bounds each call of the candidate. After a Death the worker is gone.
  Reply ask(const Json& request, double timeout);

  Board& board() const { return *board_; }

 private:
  Reply await(double timeout);
  Death end(bool timed_out, double limit);

  Descriptor board_file_;
  std::shared_ptr<Board> board_;
  Descriptor log_;
  Channel channel_;
  std::shared_ptr<ParentProcess> parent_;
  int pid_ = 0;
  bool ready_ = false;
};

}  // namespace layoutfuzz
