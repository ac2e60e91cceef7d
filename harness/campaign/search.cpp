#include "harness/campaign/search.h"

#include <algorithm>
#include <set>

#include "generators/case/case_json.h"
#include "generators/recorded/definitions.h"
#include "harness/campaign/campaign_folder.h"
#include "harness/campaign/draw_settings.h"
#include "harness/campaign/plan.h"
#include "harness/campaign/special_cases.h"
#include "harness/process/deadline.h"
#include "harness/triage/investigation.h"
#include "reports/formats/relocation.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

constexpr double kDefaultSeconds = 30;
constexpr double kSecondsPerRecordedOperator = 10;  // Each must compile before it is tested.

// Several jobs on plain "cuda" use every GPU that is visible.
std::vector<std::string> devices_for(const OpenTarget& target, int jobs) {
  const Json gpu = target.survey.environment.value("gpu", Json());
  const int count = gpu.is_object() ? gpu.value("count", 1) : 1;
  std::vector<std::string> devices;
  if (target.settings().device != "cuda" || jobs == 1 || count == 1) return devices;
  devices.reserve(count);
  for (int index = 0; index < count; ++index) devices.push_back(fmt::format("cuda:{}", index));
  return devices;
}

// Fills in the options whose defaults depend on the target.
CampaignOptions campaign_for(const OpenTarget& target, const SearchOptions& options,
                             const std::vector<Subject>& subjects) {
  const Settings& settings = target.settings();
  CampaignOptions campaign = options.campaign;
  if (campaign.devices.empty()) campaign.devices = devices_for(target, campaign.budget.jobs);
  for (const std::string& device : campaign.devices) {
    if (device_type_of(device) != device_type_of(settings.device))
      throw InputError(
          fmt::format("--devices: {} does not go with --device {}", device, settings.device));
  }
  if (options.large && !campaign.memory_limit)
    campaign.memory_limit = default_memory_limit(campaign.budget.jobs) + 4 * kLargeBytes;
  campaign.draw = draw_settings_for(target, options, subjects);
  campaign.budget.group_size = campaign.draw.group_size;
  return campaign;
}

// For the whole search, of which `spent` seconds lie before a resumption.
std::optional<double> time_limit_of(const SearchOptions& options,
                                    const std::vector<Subject>& subjects, double spent) {
  const Budget& budget = options.campaign.budget;
  const double until_deadline = spent + seconds_left(Stage::kSearching);
  // With --cases, a deadline that comes first is no time limit: it leaves the campaign unfinished.
  if (budget.cases && (!budget.seconds || until_deadline < *budget.seconds)) return std::nullopt;
  const auto guessed = static_cast<double>(
      std::ranges::count_if(subjects, has_sizes_to_learn, &Subject::definition));
  const double unlimited =
      options.deadline
          ? until_deadline
          : std::max(kDefaultSeconds, kSecondsPerRecordedOperator * guessed / budget.jobs);
  return std::min(budget.seconds.value_or(unlimited), until_deadline);
}

std::string describe_start(const OpenTarget& target, const std::vector<Subject>& subjects,
                           const CampaignOptions& campaign) {
  return fmt::format(
      "Fuzzing {} of {} on {}{}, seed {}{}",
      subjects.size() == 1 ? subjects[0].name() : fmt::format("{} operators", subjects.size()),
      target.settings().target, target.settings().device,
      !target.survey.is_interpreted ? ""
      : campaign.draw.max_elements == kMaxCaseElements
          ? " under Triton's interpreter"
          : fmt::format(" under Triton's interpreter, with at most {} elements",
                        campaign.draw.max_elements),
      campaign.draw.seed, campaign.shard.count > 1 ? ", shard " + campaign.shard.name() : "");
}

// Announces findings as they come, but holds back an error that another operator has had already:
// at the end the two may prove to have one cause.
class FindingAnnouncer {
 public:
  FindingAnnouncer(std::filesystem::path out, const SearchEvents& events)
      : out_(std::move(out)), events_(events) {}

  void found(const Reproducer& finding) {
    const std::string message = common_message_of(finding);
    if (!message.empty() && first_.try_emplace(message, finding.op).first->second != finding.op) {
      held_back_.insert(finding.id());
    } else {
      announce(finding);
    }
  }

  void finish(const Summary& summary) const {
    for (const Reproducer& finding : summary.findings) {
      if (held_back_.contains(finding.id())) announce(finding);
    }
  }

 private:
  void announce(const Reproducer& finding) const {
    events_.found(finding, out_ / file_of(finding));
  }

  std::filesystem::path out_;
  const SearchEvents& events_;
  std::map<std::string, std::string> first_;  // The operator, by its message.
  std::set<std::string> held_back_;
};

}  // namespace

Summary run_search(OpenTarget& target, const SearchOptions& options, OperatorChoice choice,
                   const std::vector<Reproducer>& earlier, const SearchEvents& events) {
  std::vector<Subject>& subjects = choice.subjects;
  CampaignOptions campaign = campaign_for(target, options, subjects);
  Json environment = target.survey.environment;
  environment["seed"] = campaign.draw.seed;
  environment["command"] = options.command;
  record_directory(target.settings(), environment);
  Summary start{.settings = target.settings(),
                .environment = environment,
                .plan = plan_of(subjects, campaign, options.without, environment),
                .named = std::move(choice.named)};
  if (options.engine != nullptr) options.engine->check(subjects);
  const CampaignFolder folder(campaign.out, options.resume);
  campaign.out = folder.path();
  if (std::optional<Summary> saved = folder.saved_campaign()) {
    if (options.patterns.empty()) keep_to_saved_operators(*saved, subjects, events.notify);
    start.plan = plan_of(subjects, campaign, options.without, environment);
    start = resume_plan(folder, std::move(*saved), std::move(start), campaign.draw, events.notify);
  }
  campaign.budget.seconds = time_limit_of(options, subjects, start.search_seconds);
  std::erase_if(start.notes, [](const Note& note) { return note.kind == NoteKind::kCheckOff; });
  for (const Note& check : checks_that_are_off(target, campaign.draw, subjects)) {
    events.notify(check.reason);
    start.add_note(check);
  }
  Primitives primitives(target.survey.catalog, target.settings().target);
  campaign.primitives = &primitives;
  campaign.sizes = &target.sizes;
  if (options.engine != nullptr) options.engine->install(target.runner, subjects, campaign);
  events.notify(describe_start(target, subjects, campaign));

  FindingAnnouncer announcer(campaign.out, events);
  for (Reproducer finding : earlier) {
    investigate(target.runner, finding);
    start.findings.emplace_back(finding).environment = environment;
    save_finding(campaign.out, start.findings.back());
    announcer.found(finding);
  }
  if (!earlier.empty()) target.runner.refresh();
  Summary summary = Campaign(target.launcher, std::move(subjects), campaign, std::move(start),
                             {.found = std::bind_front(&FindingAnnouncer::found, &announcer),
                              .progressed = events.progressed,
                              .troubled = events.troubled})
                        .run(target.runner);
  if (options.sets_special_cases_aside) set_special_cases_aside(campaign.out, summary);
  set_common_errors_aside(campaign.out, summary, campaign.is_tolerated);
  announcer.finish(summary);
  events.ended(summary, campaign.out);
  return summary;
}

}  // namespace layoutfuzz
