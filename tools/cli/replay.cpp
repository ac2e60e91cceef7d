#include "harness/protocol/could_not_run.h"
#include "reports/render/text_report.h"
#include "support/escape.h"
#include "support/text.h"
#include "tools/cli/commands.h"
#include "tools/cli/sanitizer.h"
#include "tools/cli/stored_case.h"
#include "tools/cli/terminal.h"

namespace layoutfuzz {
namespace {

struct ReplayOptions {
  TargetOptions target;
  std::vector<std::filesystem::path> paths;
  bool sanitize = false;
  std::string sanitizer_tool = "memcheck";
};

int replay(const ReplayOptions& options) {
  std::vector<StoredCase> cases = load_stored_cases(options.paths, options.target);
  if (options.sanitize) check_can_sanitize(cases);
  Replayer replayer(options.target);
  std::size_t failing = 0;
  std::size_t declined = 0;
  std::size_t untested = 0;
  for (StoredCase& stored : cases) {
    Reproducer& finding = stored.reproducer;
    finding.verdict = replayer.replay(stored);
    if (options.sanitize) attach_sanitizer_report(stored, options.target, options.sanitizer_tool);
    const Outcome outcome = finding.verdict.outcome;
    if (outcome == Outcome::kFailed) {
      ++failing;
      if (finding.symptom() == nullptr) finding.kind = finding.verdict.symptoms[0].kind;
      print("FAILS   " + describe_finding(finding, stored.file));
      continue;
    }
    const std::string reason = finding.verdict.reason_with_origin();
    if (outcome == Outcome::kDeclined) ++declined;
    if (outcome == Outcome::kInvalid || reason.starts_with(kCouldNotRun)) ++untested;
    print(printable(fmt::format("{}  {}{}{}\n",
                                outcome == Outcome::kPassed ? "passes" : name_of(outcome),
                                stored.file.string(), reason.empty() ? "" : ": ",
                                replace_all(reason, "\n", "\n        "))));
  }
  print(fmt::format("{} of {} still failing\n", failing, cases.size()));
  if (failing > 0) return kFindings;
  if (!cases.empty() && declined + untested == cases.size())
    throw CannotTest("nothing was tested: every case was declined, invalid or could not run");
  // To refuse what it got wrong is a way to mend a kernel, but these have not reached it.
  if (untested > 0)
    throw CannotTest(fmt::format("{} of them are invalid or could not run", untested));
  return kClean;
}

}  // namespace

void add_replay(CommandLine& command_line) {
  Subcommand command = command_line.add(
      "replay",
      "Run reproducers again. This runs the code that each names, unless --target replaces it",
      "layoutfuzz replay layoutfuzz-out --target py:kernels.py:fixed_argmin");
  const auto options = std::make_shared<ReplayOptions>();
  command.repeated("paths", "FILE|DIR", "Reproducers, or folders of them",
                   [options](const std::string& path) { options->paths.emplace_back(path); });
  options->target.declare(command);
  command.flag("--sanitize", "Also run under compute-sanitizer, and add its report to the file",
               options->sanitize);
  command.option("--sanitizer-tool", "memcheck", "Or racecheck, initcheck or synccheck",
                 [options](const std::string& tool) {
                   options->sanitizer_tool = parse_sanitizer_tool(tool);
                   options->sanitize = true;
                 });
  command.runs([options] { return replay(*options); });
}

}  // namespace layoutfuzz
