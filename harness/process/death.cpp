#include "harness/process/death.h"

#include <sys/wait.h>

#include "reports/formats/verdict_text.h"

namespace layoutfuzz {
namespace {

Reason reason_for_death_in(Phase phase) {
  switch (phase) {
    case Phase::kCompiling:
      return Reason::kCompilerDied;
    case Phase::kReference:
      return Reason::kReferenceDied;
    case Phase::kNative:
      return Reason::kNativeDied;
    case Phase::kShaping:
      return Reason::kForwardPassDied;
    case Phase::kGuess:
      return Reason::kGuessDied;
    case Phase::kAtRisk:
    case Phase::kRehearsal:
      return Reason::kDiedAtRisk;
    default:
      return Reason::kWorkerDied;
  }
}

}  // namespace

Crash crash_of(int wait_status) {
  if (wait_status < 0) return {};
  return WIFSIGNALED(wait_status) ? Crash{Crash::Cause::kSignal, WTERMSIG(wait_status)}
                                  : Crash{Crash::Cause::kExit, WEXITSTATUS(wait_status)};
}

std::string describe_death(const Death& death) {
  if (death.kind == DeathKind::kLate) return "was stopped at the deadline";
  if (death.kind == DeathKind::kBrokeDown) return "broke down: " + death.log;
  return std::visit([](const auto& cause) { return describe_death(cause); }, death.cause);
}

Verdict verdict_of(const Death& death) {
  if (!death.is_candidates())
    return Verdict::because(reason_for_death_in(death.phase), describe_death(death));
  return Verdict::failure(
      {.kind = death.kind == DeathKind::kTimedOut ? Kind::kTimeout : Kind::kCrash,
       .evidence = std::visit([](const auto& cause) { return Evidence(cause); }, death.cause),
       .log = death.log});
}

}  // namespace layoutfuzz
