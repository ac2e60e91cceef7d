#include "harness/replay/sanitized_replay.h"
#include "harness/triage/investigation.h"
#include "reports/formats/verdict_text.h"
#include "reports/render/finding_text.h"
#include "support/escape.h"
#include "support/text.h"
#include "tools/cli/commands.h"
#include "tools/cli/terminal.h"

namespace layoutfuzz {

ExitStatus replay_command(const RunConfig& config) {
  const ReplayOptions& options = config.replay;
  std::vector<StoredCase> cases = load_stored_cases(options.paths, config.target);
  if (options.sanitize) check_can_sanitize(cases);
  Replayer replayer(config.target, print_notice);
  std::size_t failing = 0;
  std::size_t declined = 0;
  std::size_t untested = 0;
  for (StoredCase& stored : cases) {
    Reproducer& finding = stored.reproducer;
    finding.verdict = replayer.replay(stored);
    if (options.sanitize) {
      const std::string& tool = options.sanitizer_tool;
      const std::string report = replay_sanitized(stored, config.target, tool, print_notice);
      print(printable(fmt::format("compute-sanitizer --tool {}:\n{}\n", tool, report)));
      save_sanitizer_report(stored.file, tool, report);
    }
    const Outcome outcome = finding.verdict.outcome;
    if (outcome == Outcome::kFailed) {
      ++failing;
      if (finding.symptom() == nullptr) finding.kind = finding.verdict.symptoms[0].kind;
      add_site(replayer.start(finding.settings).runner, finding);
      print("FAILS   " + describe_finding(finding, stored.file));
      continue;
    }
    const std::string reason = reason_with_origin(finding.verdict);
    if (outcome == Outcome::kDeclined) ++declined;
    if (!finding.verdict.has_reached_kernel()) ++untested;
    print(printable(fmt::format("{}  {}{}{}\n",
                                outcome == Outcome::kPassed ? "passes" : name_of(outcome),
                                stored.file.string(), reason.empty() ? "" : ": ",
                                replace_all(reason, "\n", "\n        "))));
  }
  print(fmt::format("{} of {} still failing\n", failing, cases.size()));
  if (failing > 0) return kFindings;
  if (!cases.empty() && declined == cases.size())
    throw CannotTest(
        "nothing was tested: the kernel declines every case, which is right if that was your fix");
  if (!cases.empty() && declined + untested == cases.size())
    throw CannotTest("nothing was tested: every case was declined, invalid or could not run");
  // Declining a case counts as a fix, but these never reached the kernel.
  if (untested > 0)
    throw CannotTest(fmt::format("{} of them are invalid or could not run", untested));
  return kClean;
}

}  // namespace layoutfuzz
