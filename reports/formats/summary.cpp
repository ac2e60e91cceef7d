#include "reports/formats/summary.h"

#include <algorithm>
#include <array>
#include <utility>

#include "reports/formats/cause.h"
#include "reports/formats/environment.h"
#include "support/files.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

constexpr const char* kSummaryFile = "summary.json";
constexpr std::ptrdiff_t kReasonsPerKind = 6;

Json without_operators(const Summary& summary) {
  const Tally total = summary.total();
  Settings settings = summary.settings;
  settings.target = without_home(settings.target);
  Json json{{"format_version", kSummaryVersion},
            {"finished", summary.finished},
            {"cases", total.cases},
            {"elements", total.elements},
            {"search_seconds", summary.search_seconds},
            {"outcomes", to_json(total)["outcomes"]},
            {"causes", Json::array()},
            {"findings", Json::array()},
            {"notes", Json::array()},
            {"settings", to_json(settings)},
            {"environment", summary.environment}};
  if (!summary.plan.is_null()) json["plan"] = summary.plan;
  if (!summary.named.empty()) json["named"] = summary.named;
  for (const Cause& cause : causes_of(summary.findings)) {
    std::vector<std::string> ids;
    for (const Reproducer* finding : cause.findings) ids.push_back(finding->id());
    json["causes"].push_back({{"id", cause.id},
                              {"title", cause.title()},
                              {"severity", name_of(cause.severity())},
                              {"findings", ids}});
  }
  for (const Reproducer& finding : summary.findings) {
    json["findings"].push_back({{"id", finding.id()},
                                {"op", finding.op},
                                {"kind", name_of(finding.kind)},
                                {"trigger", finding.trigger.text()},
                                {"file", file_of(finding).string()}});
  }
  for (Note note : summary.notes) {
    note.reason = without_home(note.reason);
    json["notes"].push_back(to_json(note));
  }
  return json;
}

constexpr std::array kSeenLayouts{
    std::pair("right", &ArgumentTally::right), std::pair("refused", &ArgumentTally::refused),
    std::pair("raised", &ArgumentTally::raised), std::pair("wrong", &ArgumentTally::wrong)};

Json arguments_of(const OperatorRecord& record) {
  Json json = Json::object();
  for (std::size_t i = 0; i < std::min(record.argument_names.size(), kMaxTalliedArguments); ++i) {
    if (record.argument_names[i].empty()) continue;
    Json& entry = json[record.argument_names[i]] = {{"position", i}};
    for (const auto& [key, classes] : kSeenLayouts) {
      for (int each = 0; each < kLayoutClassCount; ++each) {
        if ((record.tally.arguments[i].*classes & set_of(each)) != 0)
          entry[key].push_back(name_of(static_cast<LayoutClass>(each)));
      }
    }
  }
  return json;
}

void read_arguments(const Json& json, OperatorRecord& record) {
  for (const auto& item : json.items()) {
    const std::size_t i =
        integer_between(required(item.value(), "position"), 0, kMaxTalliedArguments - 1);
    record.argument_names.resize(std::max(record.argument_names.size(), i + 1));
    record.argument_names[i] = item.key();
    for (const auto& [key, classes] : kSeenLayouts) {
      for (const std::string& name : word_list(item.value().value(key, Json::array())))
        record.tally.arguments[i].*classes |= find_classes(name).value_or(0);
    }
  }
}

// A line for each operator, made one at a time: as one tree, a thousand would take 100 MB.
std::string text_of(const Summary& summary) {
  std::string text = pretty_json(without_operators(summary));
  text.resize(text.rfind("\n}"));
  text += ",\n  \"operators\": {";
  const char* separator = "\n    ";
  for (const auto& [name, record] : summary.operators) {
    Json entry = to_json(record.tally);
    entry["seconds"] = record.seconds;
    if (!record.argument_names.empty()) entry["arguments"] = arguments_of(record);
    if (!record.checkpoint.is_null()) entry["checkpoint"] = record.checkpoint;
    text += std::exchange(separator, ",\n    ") + dump_json(name) + ": " + dump_json(entry);
  }
  text += "\n  }\n}\n";
  return text;
}

Summary summary_from_json(const Json& json, const std::filesystem::path& folder) {
  check_format_version(json, kSummaryVersion);
  Summary summary{.settings = within(
                      "settings", [&] { return settings_from_json(required(json, "settings")); }),
                  .environment = required(json, "environment"),
                  .search_seconds = required_as<double>(json, "search_seconds"),
                  .finished = required_as<bool>(json, "finished"),
                  .plan = json.value("plan", Json()),
                  .named = optional_as<NamedOperators>(json, "named", {})};
  for (const Json& entry : required(json, "findings")) {
    const auto file =
        std::filesystem::path(required_as<std::string>(entry, "file")).lexically_normal();
    if (file.empty() || file.is_absolute() || *file.begin() == "..")
      throw InputError("the finding " + file.string() + " lies outside the campaign");
    summary.findings.push_back(load_reproducer(folder / file));
  }
  for (const Json& entry : required(json, "notes")) summary.notes.push_back(note_from_json(entry));
  for (const auto& item : required(json, "operators").items()) {
    summary.operators[item.key()] = within("operators." + item.key(), [&] {
      OperatorRecord record{tally_from_json(item.value()),
                            required_as<double>(item.value(), "seconds"),
                            item.value().value("checkpoint", Json())};
      read_arguments(item.value().value("arguments", Json::object()), record);
      return record;
    });
  }
  return summary;
}

}  // namespace

Tally Summary::total() const {
  Tally sum;
  for (const auto& entry : operators) sum += entry.second.tally;
  return sum;
}

bool Summary::has_note(NoteKind kind) const {
  return std::ranges::count(notes, kind, &Note::kind) != 0;
}

void Summary::add_note(const Note& note) {
  const auto is_alike = [&](const Note& each) {
    return each.op == note.op && each.kind == note.kind && each.unknown_kind == note.unknown_kind;
  };
  const std::string reason =
      std::ranges::count_if(notes, is_alike) >= kReasonsPerKind ? "other reasons" : note.reason;
  for (const std::string* wanted : {&note.reason, &reason}) {
    const auto found = std::ranges::find_if(
        notes, [&](const Note& each) { return is_alike(each) && each.reason == *wanted; });
    if (found == notes.end()) continue;
    found->count += note.count;
    return;
  }
  notes.push_back({note.op, note.kind, reason, note.count, note.is_death && reason == note.reason,
                   note.unknown_kind});
}

std::filesystem::path file_of(const Reproducer& finding) {
  if (!finding.loose_file.empty()) return finding.loose_file;
  return std::filesystem::path(finding.part) / "findings" / (finding.id() + ".json");
}

void save_finding(const std::filesystem::path& folder, const Reproducer& finding) {
  write_atomically(folder / file_of(finding), pretty_json(to_json(finding)));
}

void save_summary(const std::filesystem::path& folder, const Summary& summary) {
  write_atomically(folder / kSummaryFile, text_of(summary));
}

bool has_summary(const std::filesystem::path& folder) {
  std::error_code ignored;
  return std::filesystem::exists(folder / kSummaryFile, ignored);
}

std::vector<std::filesystem::path> campaigns_inside(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> inner;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(folder, ignored)) {
    if (has_summary(entry.path())) inner.push_back(entry.path());
  }
  std::ranges::sort(inner);
  return inner;
}

Summary load_summary(const std::filesystem::path& folder) {
  const std::filesystem::path path = folder / kSummaryFile;
  if (!std::filesystem::exists(path)) {
    std::vector<std::string> inner;  // A suite saves one for each target.
    for (const std::filesystem::path& each : campaigns_inside(folder))
      inner.push_back(each.string());
    throw InputError(fmt::format("{} holds no campaign: it has no {}{}", folder.string(),
                                 kSummaryFile,
                                 inner.empty() ? "" : "; these do: " + join(inner).substr(0, 400)));
  }
  const Json json = read_json_file(path);
  return within(path.string(), [&] { return summary_from_json(json, folder); });
}

}  // namespace layoutfuzz
