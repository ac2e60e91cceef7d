#include "tools/cli/search.h"

#include <algorithm>
#include <iomanip>

#include "generators/text.h"
#include "harness/supervisor/campaign_folder.h"
#include "harness/supervisor/interruption.h"
#include "harness/supervisor/special_cases.h"
#include "reports/environment.h"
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

// Several jobs on plain "cuda" use every GPU that is visible.
std::vector<std::string> devices_for(const OpenTarget& target, int jobs) {
  const Json gpu = target.survey.environment.value("gpu", Json());
  const int count = gpu.is_object() ? gpu.value("count", 1) : 1;
  std::vector<std::string> devices;
  if (target.launcher.settings().device != "cuda" || jobs == 1 || count == 1) return devices;
  devices.reserve(count);
  for (int index = 0; index < count; ++index) devices.push_back(concat("cuda:", index));
  return devices;
}

// With few cases and many shards, one may be dealt none.
bool is_empty_shard(const Summary& summary) {
  if (!summary.plan.contains("shard") || summary.plan["cases"].is_null()) return false;
  const Shard shard = parse_shard(summary.plan["shard"]);
  return std::ranges::all_of(summary.operators, [&](const auto& entry) {
    const CaseRange share = shard.share_of(entry.first, summary.plan["cases"].get<std::int64_t>());
    return share.first == share.last;
  });
}

Json plan_of(const std::vector<Subject>& subjects, const CampaignOptions& campaign,
             const Json& environment) {
  std::uint64_t digest = 0;
  for (const Subject& subject : subjects)
    digest += stable_hash(subject.name + dump_json(subject.definition));
  Json plan = to_json(campaign.draw);
  plan["cases"] = campaign.budget.cases ? Json(*campaign.budget.cases) : Json();
  plan["shard"] = campaign.shard.name();
  plan["operators"] = concat(subjects.size(), " with specs ", std::hex, digest);
  plan["layoutfuzz"] = layoutfuzz_version();
  const Json packages = environment.value("packages", Json::object());
  for (const auto& item : packages.items())
    plan[item.key()] = item.value().value("version", Json());
  return plan;
}

}  // namespace

std::vector<Subject> choose_subjects(const OpenTarget& target, const SearchOptions& options) {
  std::vector<Subject> subjects =
      target.survey.select(options.patterns, target.launcher.settings().target);
  // Only a notice: the targets of a suite share its tolerances, but may each have their own specs.
  for (const OperatorTolerance& entry : target.launcher.settings().tolerances) {
    try {
      target.survey.catalog.select({entry.op});
    } catch (const InputError& error) {
      print_notice(concat("A tolerance has no effect: ", error.what()));
    }
  }
  if (options.campaign.draw.dtypes.empty()) return subjects;
  std::erase_if(subjects, [&](const Subject& subject) {
    return subject.definition.contains("spec") &&
           usable_dtypes(make_operator(subject.definition), options.campaign.draw).empty();
  });
  if (subjects.empty())
    throw InputError("--dtypes: none of the chosen operators takes any of these");
  return subjects;
}

Summary run_search(OpenTarget& target, const SearchOptions& options) {
  return run_search(target, options, choose_subjects(target, options), {});
}

Summary run_search(OpenTarget& target, const SearchOptions& options, std::vector<Subject> subjects,
                   const std::vector<Reproducer>& earlier) {
  const Survey& survey = target.survey;
  const Settings& settings = target.launcher.settings();
  CampaignOptions campaign = options.campaign;
  if (!campaign.budget.seconds && !campaign.budget.cases) campaign.budget.seconds = kDefaultSeconds;
  if (campaign.devices.empty()) campaign.devices = devices_for(target, campaign.budget.jobs);
  for (const std::string& device : campaign.devices) {
    if (device.substr(0, device.find(':')) != settings.device.substr(0, settings.device.find(':')))
      throw InputError(
          concat("--devices: ", device, " does not go with --device ", settings.device));
  }
  if (options.large && !campaign.memory_limit)
    campaign.memory_limit = default_memory_limit(campaign.budget.jobs) + 4 * kLargeBytes;
  campaign.draw.max_elements = options.max_elements.value_or(
      survey.is_interpreted ? kInterpretedMaxElements : kDefaultMaxElements);
  campaign.draw.large_bytes = options.large ? kLargeBytes : 0;
  campaign.draw.vary_tuning = survey.compiles && !settings.native_autotune;
  Json environment = survey.environment;
  environment["seed"] = campaign.draw.seed;
  environment["command"] = typed_command();
  Summary start{.settings = settings,
                .environment = environment,
                .plan = plan_of(subjects, campaign, environment)};
  options.engine.check(subjects);
  const CampaignFolder folder(campaign.out, options.resume);
  campaign.out = folder.path();
  if (std::optional<Summary> saved = folder.resume(start)) {
    start = std::move(*saved);
    print_notice(concat("Resuming ", campaign.out.string(), " after ", start.total().cases,
                        " cases; findings so far: ", start.findings.size()));
  }

  options.engine.apply(target.runner, subjects, campaign);
  print_notice(concat(
      "Fuzzing ", subjects.size() == 1 ? subjects[0].name : concat(subjects.size(), " operators"),
      " of ", settings.target, " on ", settings.device,
      survey.is_interpreted ? " under Triton's interpreter" : "", ", seed ", campaign.draw.seed,
      campaign.shard.count > 1 ? ", shard " + campaign.shard.name() : ""));
  const CampaignEvents events{
      .found =
          [&](const Reproducer& finding) {
            print("\n" + describe_finding(finding, campaign.out / file_of(finding)));
          },
      .progressed = [](const Status& status) { print_progress(describe_status(status)); },
      .troubled = [](const Note& note) { print_error(note.op + ": " + note.reason); }};
  for (const Reproducer& finding : earlier) {
    start.findings.emplace_back(finding).environment = environment;
    save_finding(campaign.out, start.findings.back());
    events.found(finding);
  }
  Summary summary =
      Campaign(target.launcher, std::move(subjects), campaign, std::move(start), events)
          .run(target.runner);
  if (options.sets_special_cases_aside) set_special_cases_aside(campaign.out, summary);
  print("\n" + describe_campaign(summary));
  print_notice("Saved in " + campaign.out.string());
  return summary;
}

int exit_status_of(const Summary& summary) {
  if (!summary.findings.empty()) return kFindings;
  if (interruption() != 0) throw Interrupted();
  if (is_empty_shard(summary)) return kClean;
  const Tally total = summary.total();
  const std::int64_t untested = total.of(Outcome::kDeclined) + total.of(Outcome::kNotExercised);
  if (total.cases > untested) return kClean;
  throw CannotTest(total.cases > 0 && total.cases == total.of(Outcome::kDeclined)
                       ? "nothing was tested: the target declined every case"
                       : "nothing was tested: no case reached the kernel");
}

}  // namespace layoutfuzz
