// What all operators in one worker share: the targets, the device and the guarded memory.
#pragma once

#include <map>
#include <memory>

#include "harness/protocol/messages.h"
#include "harness/worker/tester.h"
#include "oracles/check/checker.h"
#include "reports/formats/settings.h"
#include "targets/target.h"

namespace layoutfuzz {

class WorkerContext final : private CheckObserver {
 public:
  // Configures PyTorch, opens the device and loads the target. Throws CannotTest or InputError.
  WorkerContext(Host& own_host, Settings own_settings, Board& own_board);

  // Goes on with the next target of a suite. Throws as the constructor does.
  void retarget(Settings next);
  // Those in which the target's kernels can be called, and could show a fault.
  ModeSet useful_modes() const;
  // Loads each target once: the candidate, or one that a spec names as its reference.
  Target& target_named(const std::string& name);
  // With `target` as the candidate. `op` outlives the result. Throws CannotTest.
  CheckerSetup checker_setup(const Operator& op, const std::string& target);
  std::unique_ptr<Tester> make_tester(const OperatorSetup& setup);
  // Null where none could see that target's accesses, or name its kernels.
  std::unique_ptr<Watch> make_watch(const std::string& target);
  // They grow to the largest case so far, which after hours is far above the usual one.
  void release_buffers();

  Host& host;
  Settings settings;
  Board& board;
  Device device;
  Executor on_device;
  Executor on_host;
  TargetTraits traits;

 private:
  void enter(Callee callee) override;
  void note_progress(bool compiling);
  void count_candidate_call() override { ++board.candidate_calls; }

  std::map<std::string, std::unique_ptr<Target>> targets_;
  std::optional<Phase> paused_;  // While a kernel that is not yet under suspicion compiles.
};

}  // namespace layoutfuzz
