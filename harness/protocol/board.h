// Shared memory in which a worker publishes what it is doing, so that its death names its case.
#pragma once

#include <atomic>
#include <csignal>
#include <memory>

#include "oracles/verdict/tally.h"
#include "support/file_descriptor.h"

namespace layoutfuzz {

enum class Phase : std::uint8_t {
  kHarness,
  kReference,
  kCandidate,
  kCompiling,  // Within the candidate.
  kNative,     // The third opinion.
  kShaping,    // The candidate's forward pass, run only to see its results' shapes.
  kGuess,      // The candidate, on a packed input that may be no valid one.
  kAtRisk,     // The candidate, on an input that it may refuse in any way but by straying.
  kRehearsal,  // The same, where not even that counts.
};

// Whether the candidate runs, though its death may be no fault.
constexpr bool is_on_trial(Phase phase) {
  return phase == Phase::kShaping || phase == Phase::kGuess || phase == Phase::kAtRisk ||
         phase == Phase::kRehearsal;
}

// A bit for each family of kinds.
using FamilySet = std::uint32_t;
constexpr FamilySet family_bit(Family family) {
  return FamilySet{1} << static_cast<unsigned>(family);
}

// Asks a worker whether its call is inside a compiler that is linked in, such as NVRTC.
inline constexpr int kCompilerQuery = SIGURG;
enum class Answer : std::uint8_t { kNone, kNo, kYes };

struct Board {
  std::atomic<std::uint64_t> ticks = 0;  // A hang is a tick that does not come.
  std::atomic<Phase> phase = Phase::kHarness;
  std::atomic<std::int64_t> case_number = 0;
  std::atomic<FamilySet> expected = 0;  // The known findings whose triggers this case meets.
  std::atomic<std::int64_t> candidate_calls = 0;
  std::atomic<std::int64_t> tries = 0;  // Of the last TrialRequest.
  std::atomic<int> wait_status = -1;    // Written by the worker's parent.
  std::atomic<Answer> is_in_compiler = Answer::kNone;
  std::atomic<bool> has_lost_device = false;  // The worker lives, but can run no more kernels.
  // Past this many calls the worker is replaced: a profiler has left every call slower.
  std::atomic<std::int64_t> most_calls = INT64_MAX;
  Coverage coverage;
  Tally tally;

  void enter(Phase next) {
    phase.store(next, std::memory_order_relaxed);
    ticks.store(ticks.load(std::memory_order_relaxed) + 1, std::memory_order_release);
  }
};

// Anonymous memory that can be handed to another process.
FileDescriptor make_memory_file(std::size_t bytes);
std::shared_ptr<Board> map_board(const FileDescriptor& file);

}  // namespace layoutfuzz
