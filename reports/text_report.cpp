#include "reports/text_report.h"

#include <algorithm>
#include <array>
#include <iomanip>

#include "generators/domain.h"
#include "generators/text.h"

namespace layoutfuzz {
namespace {

constexpr std::size_t kShownNotes = 8;
constexpr std::size_t kShownLogLines = 6;

void add_field(std::string& text, const std::string& label, const std::vector<std::string>& lines) {
  for (std::size_t i = 0; i < lines.size(); ++i)
    text += concat("  ", std::left, std::setw(9), i == 0 ? label : "", lines[i], "\n");
}

std::string plural(std::int64_t count, const std::string& noun) {
  return concat(count, " ", noun, count == 1 ? "" : "s");
}

void add_entries(const Json& json, const std::string& path, std::string& text) {
  if (json.is_object()) {
    for (const auto& item : json.items()) {
      const bool adds_nothing = item.key() == "packages" || item.key() == "version";
      add_entries(item.value(), adds_nothing ? path : concat(path, " ", item.key()), text);
    }
  } else if (!json.is_null() && !path.empty()) {
    text += concat(path.substr(1), ": ",
                   json.is_string() ? json.get<std::string>() : dump_json(json), "\n");
  }
}

}  // namespace

std::string describe_environment(const Json& environment) {
  std::string text;
  add_entries(environment, "", text);
  return printable(text);
}

std::string meaning_of(Kind kind) {
  constexpr std::array<const char*, kKindCount> kMeanings{
      "crashes",
      "does not return in time",
      "raises an error on a valid input",
      "writes outside the tensors that it may write",
      "changes an input",
      "returns a wrong shape or dtype",
      "returns an index that is out of range",
      "returns a result that depends on memory outside its inputs",
      "returns a result that depends on uninitialised memory",
      "returns a wrong value",
      "returns memory that it shares with an input"};
  return kMeanings[static_cast<std::size_t>(kind)];
}

std::vector<const Symptom*> own_symptoms(const Reproducer& finding) {
  std::vector<const Symptom*> own;
  for (const Symptom& symptom : finding.verdict.symptoms) {
    if (family_of(symptom.kind) == family_of(finding.kind) ||
        std::ranges::count(finding.also, family_of(symptom.kind), family_of) != 0)
      own.push_back(&symptom);
  }
  return own;
}

std::vector<std::string> caveats_of(const Reproducer& finding) {
  std::vector<std::string> caveats = finding.verdict.remarks;
  if (finding.failures < finding.runs)
    caveats.push_back(concat("flaky: failed ", finding.failures, " of ", finding.runs, " runs"));
  if (finding.verdict.is_shared_with_native())
    caveats.emplace_back("shared with native: PyTorch's own kernel gives the same answer");
  if (!finding.is_minimal) caveats.emplace_back("not minimal: the shrink budget ran out");
  return caveats;
}

std::string describe_finding(const Reproducer& finding, const std::filesystem::path& file) {
  std::string text = concat(name_of(finding.kind), " in ", finding.op, "  [", finding.id(), "]\n");
  add_field(text, "trigger", {finding.trigger});
  add_field(text, "input", make_domain(finding.definition)->describe(finding.input));
  for (const Symptom* symptom : own_symptoms(finding)) {
    add_field(text, "result", split(symptom->summary, "\n"));
    std::vector<std::string> log = split(symptom->log, "\n");
    if (log.size() > kShownLogLines) log.erase(log.begin(), log.end() - kShownLogLines);
    add_field(text, "log", log);
  }
  std::vector<std::string> opinions;
  if (!finding.verdict.twin.empty())
    opinions.push_back("on packed copies: " + finding.verdict.twin);
  if (!finding.verdict.native.empty())
    opinions.push_back("native PyTorch: " + finding.verdict.native);
  if (!opinions.empty()) add_field(text, "others", {join(opinions, "; ")});
  add_field(text, "note", caveats_of(finding));
  add_field(text, "replay", {"layoutfuzz replay " + shell_word(file.string())});
  return printable(text);
}

std::string describe_campaign(const Summary& summary) {
  const Tally total = summary.total();
  std::vector<std::string> counts;
  for (int i = 0; i < kOutcomeCount; ++i) {
    if (total.outcomes[i] != 0)
      counts.push_back(concat(total.outcomes[i], " ", name_of(static_cast<Outcome>(i))));
  }
  std::string text = concat(
      plural(total.cases, "case"), " of ", plural(std::ssize(summary.operators), "operator"),
      " in ", std::fixed, std::setprecision(1), summary.search_seconds, " s",
      counts.empty() ? "" : ": ", join(counts), summary.finished ? "" : " (unfinished)", "\n");
  const auto untried = std::ranges::count_if(summary.operators, [](const auto& entry) {
    return entry.second.tally.outcomes == OutcomeCounts{};
  });
  if (untried != 0) text += concat("  ", plural(untried, "operator"), " never tried\n");
  std::vector<Note> notes = summary.notes;
  std::ranges::stable_sort(notes, std::greater(), [](const Note& note) {
    return std::pair(note.kind == "unconfirmed", note.count);
  });
  for (std::size_t i = 0; i < std::min(notes.size(), kShownNotes); ++i) {
    text += concat("  ", notes[i].kind, " x", notes[i].count, " in ", notes[i].op, ": ",
                   notes[i].reason, "\n");
  }
  if (notes.size() > kShownNotes)
    text += concat("  and ", plural(std::ssize(notes) - kShownNotes, "more note"),
                   " in summary.json\n");
  text += summary.findings.empty() ? "No findings.\n"
                                   : plural(std::ssize(summary.findings), "finding") + ":\n";
  for (const Reproducer& finding : summary.findings) {
    text += concat("  ", std::left, std::setw(19), name_of(finding.kind), finding.op, "  (",
                   finding.trigger, ")\n");
  }
  return printable(text);
}

}  // namespace layoutfuzz
