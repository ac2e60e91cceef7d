#include "tools/cli/search.h"

#include <algorithm>

#include "harness/campaign/campaign_folder.h"
#include "harness/process/deadline.h"
#include "harness/triage/special_cases.h"
#include "reports/formats/environment.h"
#include "reports/formats/relocation.h"
#include "reports/render/text_report.h"
#include "support/text.h"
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
  return fmt::format("{:.0f}%  {} cases  {:.0f}/s  findings: {}{}", 100 * status.progress,
                     status.cases, rate, status.findings,
                     status.shrinking > 0 ? "  (shrinking)" : "");
}

// Several jobs on plain "cuda" use every GPU that is visible.
std::vector<std::string> devices_for(const OpenTarget& target, int jobs) {
  const Json gpu = target.survey.environment.value("gpu", Json());
  const int count = gpu.is_object() ? gpu.value("count", 1) : 1;
  std::vector<std::string> devices;
  if (target.launcher.settings().device != "cuda" || jobs == 1 || count == 1) return devices;
  devices.reserve(count);
  for (int index = 0; index < count; ++index) devices.push_back(fmt::format("cuda:{}", index));
  return devices;
}

Json plan_of(const std::vector<Subject>& subjects, const CampaignOptions& campaign,
             const Json& environment) {
  std::uint64_t digest = 0;
  for (Subject subject : subjects) {
    subject.definition.erase("inferred_grads");  // It follows from the spec.
    digest += stable_hash(subject.name + dump_json(subject.definition));
  }
  Json plan = to_json(campaign.draw);
  plan["cases"] = campaign.budget.cases ? Json(*campaign.budget.cases) : Json();
  plan["shard"] = campaign.shard.name();
  plan["operators"] = fmt::format("{} with specs {:x}", subjects.size(), digest);
  plan["layoutfuzz"] = layoutfuzz_version();
  const Json packages = environment.value("packages", Json::object());
  for (const auto& item : packages.items())
    plan[item.key()] = item.value().value("version", Json());
  return plan;
}

// Each is a check that was asked for.
std::vector<std::string> checks_that_are_off(const OpenTarget& target, const DrawSettings& draw) {
  const Settings& settings = target.launcher.settings();
  std::vector<std::string> off;
  if (draw.guard && !target.survey.has_guard_pages) {
    off.push_back(
        fmt::format("--guard is off on {}: guard pages need the CPU, or CUDA and a layoutfuzz "
                    "built with its toolkit, so an over-read that is masked afterwards is not seen",
                    settings.device));
  }
  if (settings.tunes_itself && target.survey.is_interpreted)
    off.emplace_back("--autotune native is off under Triton's interpreter, which times nothing");
  return off;
}

// Prints findings as they come, but holds back an error that another operator has had already: at
// the end it may prove to be one broken thing.
class FindingPrinter {
 public:
  explicit FindingPrinter(std::filesystem::path out) : out_(std::move(out)) {}

  void found(const Reproducer& finding) {
    const std::string message = common_message_of(finding);
    if (!message.empty() && first_.try_emplace(message, finding.op).first->second != finding.op) {
      held_back_.insert(finding.id());
    } else {
      show(finding);
    }
  }

  void finish(const Summary& summary) const {
    for (const Reproducer& finding : summary.findings) {
      if (held_back_.contains(finding.id())) show(finding);
    }
  }

 private:
  void show(const Reproducer& finding) const {
    print("\n" + describe_finding(finding, out_ / file_of(finding)));
  }

  std::filesystem::path out_;
  std::map<std::string, std::string> first_;  // The operator, by its message.
  std::set<std::string> held_back_;
};

}  // namespace

Summary run_search(OpenTarget& target, const SearchOptions& options, Choice choice,
                   const std::vector<Reproducer>& earlier) {
  std::vector<Subject>& subjects = choice.subjects;
  const Survey& survey = target.survey;
  const Settings& settings = target.launcher.settings();
  CampaignOptions campaign = options.campaign;
  if (campaign.devices.empty()) campaign.devices = devices_for(target, campaign.budget.jobs);
  for (const std::string& device : campaign.devices) {
    if (device.substr(0, device.find(':')) != settings.device.substr(0, settings.device.find(':')))
      throw InputError(
          fmt::format("--devices: {} does not go with --device {}", device, settings.device));
  }
  if (options.large && !campaign.memory_limit)
    campaign.memory_limit = default_memory_limit(campaign.budget.jobs) + 4 * kLargeBytes;
  campaign.draw.max_elements = options.max_elements.value_or(
      survey.is_interpreted ? kInterpretedMaxElements : kDefaultMaxElements);
  campaign.draw.large_bytes = options.large ? kLargeBytes : 0;
  campaign.draw.vary_tuning = survey.compiles && !settings.tunes_itself;
  Json environment = survey.environment;
  environment["seed"] = campaign.draw.seed;
  environment["command"] = typed_command();
  record_directory(settings, environment);
  Summary start{.settings = settings,
                .environment = environment,
                .plan = plan_of(subjects, campaign, environment),
                .named = std::move(choice.named)};
  options.engine.check(subjects);
  const CampaignFolder folder(campaign.out, options.resume);
  campaign.out = folder.path();
  if (std::optional<Summary> saved = folder.resume(start)) {
    start = std::move(*saved);
    print_notice(fmt::format("Resuming {} after {} cases; findings so far: {}",
                             campaign.out.string(), start.total().cases, start.findings.size()));
  }

  std::optional<double>& seconds = campaign.budget.seconds;
  const double until_deadline = start.search_seconds + seconds_left(Stage::kSearching);
  if (seconds || !campaign.budget.cases) {
    const double unlimited = options.deadline ? until_deadline : kDefaultSeconds;
    // With --cases too, a deadline that comes first leaves the campaign unfinished.
    seconds = campaign.budget.cases && until_deadline < *seconds
                  ? std::nullopt
                  : std::optional(std::min(seconds.value_or(unlimited), until_deadline));
  }
  std::erase_if(start.notes, [](const Note& note) { return note.kind == "check_off"; });
  for (const std::string& check : checks_that_are_off(target, campaign.draw)) {
    print_notice(check);
    start.add_note({"*", "check_off", check, 1});
  }
  Primitives primitives(survey.catalog, settings.target);
  campaign.primitives = &primitives;
  options.engine.apply(target.runner, subjects, campaign);
  print_notice(fmt::format(
      "Fuzzing {} of {} on {}{}, seed {}{}",
      subjects.size() == 1 ? subjects[0].name : fmt::format("{} operators", subjects.size()),
      settings.target, settings.device,
      survey.is_interpreted ? fmt::format(" under Triton's interpreter, with at most {} elements",
                                          campaign.draw.max_elements)
                            : "",
      campaign.draw.seed, campaign.shard.count > 1 ? ", shard " + campaign.shard.name() : ""));
  FindingPrinter printer(campaign.out);
  const CampaignEvents events{
      .found = std::bind_front(&FindingPrinter::found, &printer),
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
  set_common_errors_aside(campaign.out, summary, campaign.is_tolerated);
  printer.finish(summary);
  print("\n" + describe_campaign(summary));
  print_notice("Saved in " + campaign.out.string());
  return summary;
}

}  // namespace layoutfuzz
