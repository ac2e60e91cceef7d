#include "reports/formats/suite.h"

#include <set>

#include "reports/formats/environment.h"
#include "reports/formats/loose_findings.h"
#include "support/files.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

constexpr int kTargetsVersion = 1;

using Obstacles = std::map<std::string, std::string>;

Obstacles load_targets(const std::filesystem::path& file) {
  if (!std::filesystem::exists(file)) return {};
  const Json json = read_json_file(file);
  return within(file.string(), [&] {
    check_format_version(json, kTargetsVersion);
    return required_as<Obstacles>(json, "targets");
  });
}

void add_part(const std::string& name, Summary part, Summary& whole) {
  whole.search_seconds += part.search_seconds;
  whole.finished = whole.finished && part.finished;
  if (whole.environment.is_null()) whole.environment = part.environment;
  for (auto& [op, record] : part.operators)
    whole.operators[label_within(name, op)] = std::move(record);
  for (Note& note : part.notes) {
    note.op = label_within(name, note.op);
    whole.notes.push_back(std::move(note));
  }
  for (Reproducer& finding : part.findings) {
    finding.part = name;
    whole.findings.push_back(std::move(finding));
  }
}

Summary load_loose(const std::filesystem::path& folder) {
  Summary loose{.finished = true, .findings = load_loose_findings(folder, 2)};
  if (loose.findings.empty()) return load_summary(folder);  // Throws, with advice.
  std::set<std::string> targets;
  std::set<std::string> devices;
  for (const Reproducer& finding : loose.findings) {
    targets.insert(finding.settings.target);
    devices.insert(finding.settings.device);
  }
  loose.settings.target =
      targets.size() == 1 ? *targets.begin() : fmt::format("{} targets", targets.size());
  loose.settings.device = join(devices);
  loose.environment = loose.findings[0].environment;
  return loose;
}

}  // namespace

void save_targets(const std::filesystem::path& folder, const Obstacles& obstacles) {
  Json json{{"format_version", kTargetsVersion}};
  for (const auto& [name, obstacle] : obstacles) json["targets"][name] = without_home(obstacle);
  write_atomically(folder / kTargetsFile, pretty_json(json));
}

Summary load_campaign_or_suite(const std::filesystem::path& folder) {
  if (has_summary(folder)) return load_summary(folder);
  Obstacles obstacles = load_targets(folder / kTargetsFile);
  const std::vector<std::filesystem::path> campaigns = campaigns_inside(folder);
  if (campaigns.empty() && obstacles.empty()) return load_loose(folder);
  Summary whole{.finished = true};
  std::set<std::string> devices;
  for (const std::filesystem::path& campaign : campaigns) {
    Summary part = load_summary(campaign);
    devices.insert(part.settings.device);
    obstacles.erase(campaign.filename());
    add_part(campaign.filename(), std::move(part), whole);
  }
  for (const auto& [name, obstacle] : obstacles) {
    whole.finished = false;
    whole.operators[name] = {};
    whole.notes.push_back({name, NoteKind::kCouldNotTest, obstacle, 1});
  }
  whole.settings.target = fmt::format("a suite of {}", campaigns.size() + obstacles.size());
  if (!devices.empty()) whole.settings.device = join(std::vector(devices.begin(), devices.end()));
  return whole;
}

}  // namespace layoutfuzz
