#include "tools/cli/search_options.h"

#include <iomanip>

#include "generators/case/case_json.h"
#include "generators/text.h"
#include "harness/supervisor/interruption.h"
#include "reports/text_report.h"
#include "tools/cli/terminal.h"

namespace layoutfuzz {
namespace {

constexpr double kDefaultSeconds = 30;
// The interpreter runs each program of a grid in Python, so large tensors take minutes.
constexpr std::int64_t kInterpretedMaxElements = 256;
constexpr std::int64_t kLargeBytes = std::int64_t{9} << 30;

std::string describe_status(const Status& status) {
  const double rate =
      status.search_seconds > 0 ? static_cast<double>(status.cases) / status.search_seconds : 0;
  return concat(std::fixed, std::setprecision(0), 100 * status.progress, "%  ", status.cases,
                " cases  ", rate, "/s  findings: ", status.findings,
                status.shrinking > 0 ? "  (shrinking)" : "");
}

std::vector<Subject> subjects_with_dtypes(const OpenTarget& target, const SearchOptions& options) {
  std::vector<Subject> subjects =
      target.survey.select(options.patterns, target.launcher.settings().target);
  if (options.campaign.draw.dtypes.empty()) return subjects;
  std::erase_if(subjects, [&](const Subject& subject) {
    return subject.definition.contains("spec") &&
           usable_dtypes(make_operator(subject.definition), options.campaign.draw).empty();
  });
  if (subjects.empty())
    throw InputError("--dtypes: none of the chosen operators takes any of these");
  return subjects;
}

}  // namespace

void SearchOptions::declare(Subcommand& command) {
  target.declare(command);
  command.repeated("--op", "NAME",
                   "aten::argmin, argmin, add.Tensor or a glob (default: all that the target has)",
                   [this](const std::string& text) {
                     for (const std::string& pattern : split(text)) patterns.push_back(pattern);
                   });
  command.number("--seed", "The seed of all cases (default 0)", 0, INT64_MAX,
                 [this](std::int64_t seed) { campaign.draw.seed = seed; });
  command.option(
      "--time", "30s", "How long to search; shrinking is extra",
      [this](const std::string& text) { campaign.budget.seconds = parse_duration(text); });
  command.number("--cases", "Cases for each operator, the same in every run", 1, INT64_MAX / 2,
                 [this](std::int64_t count) { campaign.budget.cases = count; });
  command.number("--jobs", "Workers at once (default 1)", 1, 256,
                 [this](std::int64_t count) { campaign.budget.jobs = static_cast<int>(count); });
  command.option(
      "--dtypes", "LIST", "Only these, as in fp32,bf16",
      [this](const std::string& text) { campaign.draw.dtypes = parse_dtype_set(split(text)); });
  command.number("--max-elements",
                 "The most elements in one tensor (default 262144; 256 when interpreted)", 1,
                 kMaxCaseElements / 4, [this](std::int64_t count) { max_elements = count; });
  command.flag("--large", "Add views that span more than 2^31 elements, of up to 9 GiB each",
               large);
  command.flag("--guard",
               "Place tensors flush against unmapped memory, so that any over-read faults",
               campaign.draw.guard);
  command.flag("--fail-fast", "End the search at the first finding", campaign.fail_fast);
  command.number("--shrink-budget", "The most cases tried in shrinking one finding (default 600)",
                 0, INT32_MAX, [this](std::int64_t count) { campaign.shrink_budget = count; });
  command.option("--out", "DIR", "Where to save the campaign (default layoutfuzz-out)",
                 [this](const std::string& text) { campaign.out = text; });
}

Summary run_search(OpenTarget& target, const SearchOptions& options) {
  const Survey& survey = target.survey;
  const Settings& settings = target.launcher.settings();
  std::vector<Subject> subjects = subjects_with_dtypes(target, options);
  CampaignOptions campaign = options.campaign;
  if (!campaign.budget.seconds && !campaign.budget.cases) campaign.budget.seconds = kDefaultSeconds;
  if (campaign.out.empty()) campaign.out = "layoutfuzz-out";
  campaign.draw.max_elements = options.max_elements.value_or(
      survey.is_interpreted ? kInterpretedMaxElements : kDefaultMaxElements);
  campaign.draw.large_bytes = options.large ? kLargeBytes : 0;
  campaign.draw.vary_tuning = survey.compiles && !settings.native_autotune;
  Json environment = survey.environment;
  environment["seed"] = campaign.draw.seed;
  environment["command"] = typed_command();

  print_notice(concat(
      "Fuzzing ", subjects.size() == 1 ? subjects[0].name : concat(subjects.size(), " operators"),
      " of ", settings.target, " on ", settings.device,
      survey.is_interpreted ? " under Triton's interpreter" : "", ", seed ", campaign.draw.seed));
  const CampaignEvents events{
      .found =
          [&](const Reproducer& finding) {
            print("\n" + describe_finding(finding, campaign.out / file_of(finding)));
          },
      .progressed = [](const Status& status) { print_progress(describe_status(status)); }};
  Summary summary = Campaign(target.launcher, std::move(subjects), campaign, environment, events)
                        .run(target.runner);
  print("\n" + describe_campaign(summary));
  print_notice("Saved in " + campaign.out.string());
  return summary;
}

int exit_status_of(const Summary& summary) {
  if (!summary.findings.empty()) return kFindings;
  if (interruption() != 0) throw Interrupted();
  const Tally total = summary.total();
  const std::int64_t untested = total.of(Outcome::kDeclined) + total.of(Outcome::kNotExercised);
  if (total.cases > untested) return kClean;
  throw CannotTest(total.cases > 0 && total.cases == total.of(Outcome::kDeclined)
                       ? "nothing was tested: the target declined every case"
                       : "nothing was tested: no case reached the kernel");
}

}  // namespace layoutfuzz
