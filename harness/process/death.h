// How a worker ended, and what that says about the case that it was running.
#pragma once

#include <string>
#include <variant>

#include "harness/protocol/board.h"

namespace layoutfuzz {

enum class DeathKind : std::uint8_t {
  kDied,
  kKilled,  // By someone else, or with its parent.
  kTimedOut,
  kOutOfMemory,
  kAbandoned,  // Its slice was overdue.
  kBrokeDown,  // The harness threw in it, after the kernel may have corrupted its memory.
  kLate,       // The deadline passed.
};

struct Death {
  Phase phase = Phase::kHarness;
  DeathKind kind = DeathKind::kDied;
  std::variant<Crash, Timeout> cause;
  std::string log;    // For kBrokeDown, the error.
  double waited = 0;  // Seconds, for a call that never returned.

  // A compiler that is slow or greedy says nothing about the kernel; one that crashes does.
  bool is_candidates() const {
    return phase == Phase::kCandidate || (phase == Phase::kCompiling && kind == DeathKind::kDied) ||
           (phase == Phase::kAtRisk &&
            cause == decltype(cause)(Crash{Crash::Cause::kSignal, SIGSEGV}));
  }
  // Whether earlier calls may have brought it about, by leaking memory or corrupting the heap.
  // Unless its worker was fresh, it then says nothing about the case at hand.
  bool may_be_aftermath() const {
    return kind == DeathKind::kOutOfMemory ||
           (kind == DeathKind::kDied && (phase == Phase::kHarness || phase == Phase::kReference));
  }
};

// `wait_status` is as waitpid gives it, or negative where nobody could tell.
Crash crash_of(int wait_status);

// Without a subject: "exited with status 1".
std::string describe_death(const Death& death);

// A death outside the candidate is a note against PyTorch, never the candidate's crash.
Verdict verdict_of(const Death& death);

}  // namespace layoutfuzz
