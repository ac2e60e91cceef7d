#include "reports/render/text_report.h"

#include <algorithm>
#include <array>

#include "generators/domain/domain.h"
#include "reports/formats/verdict_text.h"
#include "reports/render/digest.h"
#include "reports/render/site_text.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

constexpr std::size_t kShownNotes = 6;
constexpr std::size_t kShownOperators = 4;
constexpr std::size_t kNoteWidth = 240;
constexpr std::size_t kShownLogLines = 6;

void add_field(std::string& text, const std::string& label, const std::vector<std::string>& lines) {
  for (std::size_t i = 0; i < lines.size(); ++i)
    text += fmt::format("  {:9}{}\n", i == 0 ? label : "", replace_all(lines[i], "\n", " "));
}

std::string describe_untested(const Summary& summary, std::size_t limit) {
  std::map<std::string, std::vector<std::string>> by_standing;
  for (const auto& [name, digest] : digest_operators(summary)) {
    if (!digest.is_tested()) by_standing[digest.standing()].push_back(one_line(name));
  }
  std::string text;
  for (auto& [standing, names] : by_standing) {
    text += fmt::format("  {} {}: ", plural(std::ssize(names), "operator"), standing);
    const bool is_cut = names.size() > limit;
    if (is_cut) names.resize(limit);
    text += join(names) + (is_cut ? ", ...\n" : "\n");
  }
  return text;
}

std::string describe_notes(const Summary& summary, NoteDetail detail) {
  std::vector<NoteGroup> groups = group_notes(summary);
  const std::size_t all = groups.size();
  const bool is_brief = detail == NoteDetail::kMain;
  if (is_brief) std::erase_if(groups, [](const NoteGroup& group) { return group.is_routine; });
  const bool is_cut = is_brief && groups.size() > kShownNotes;
  if (is_cut) groups.resize(kShownNotes);
  std::string text;
  for (const NoteGroup& group : groups) {
    text += one_line(fmt::format("  {} x{} in {}: {}", group.kind_name, group.count, group.place(),
                                 group.reason),
                     is_brief ? kNoteWidth : SIZE_MAX) +
            "\n";
  }
  if (!is_cut) return text;
  return fmt::format("{}  and {} more, which `layoutfuzz report` lists\n", text, all - kShownNotes);
}

void add_entries(const Json& json, const std::string& path, std::string& text) {
  if (json.is_object()) {
    for (const auto& item : json.items()) {
      const bool adds_nothing = item.key() == "packages" || item.key() == "version";
      add_entries(item.value(), adds_nothing ? path : fmt::format("{} {}", path, item.key()), text);
    }
  } else if (!json.is_null() && json != "unknown" && !path.empty()) {
    text += fmt::format("{}: {}\n", path.substr(1),
                        json.is_string() ? json.get<std::string>() : dump_json(json));
  }
}

// Where every case of a dtype was declined, say, the counts alone would not tell which.
std::string describe_untested_dtypes(const Tally& tally) {
  std::vector<std::string> names;
  for (int dtype = 0; dtype < kDTypeCount && tally.has_real_pass(); ++dtype) {
    const auto has = [&](Outcome outcome) {
      return std::ranges::any_of(tally.cells, [&](const auto& row) {
        return row[dtype][static_cast<std::size_t>(outcome)] > 0;
      });
    };
    if (!has(Outcome::kPassed) && !has(Outcome::kFailed) &&
        (has(Outcome::kDeclined) || has(Outcome::kNotExercised)))
      names.push_back(name_of(static_cast<DType>(dtype)));
  }
  return names.empty() ? "" : "  no case passed or failed in " + join(names) + "\n";
}

std::string describe_cause(const ReportedCause& cause) {
  const std::string change = name_of(cause.change);
  std::string text = fmt::format("  {:8}{}{}{}\n", name_of(cause.severity()), change,
                                 change.empty() ? "" : ": ", cause.title());
  if (const std::string where = whereabouts_of(cause.lead()); !where.empty())
    text += fmt::format("{:10}{}\n", "", where);
  for (const Reproducer* finding : cause.findings) {
    const Site* site = finding->site();
    const Site* leads = cause.lead().site();
    const bool has_own_line = site != nullptr && (leads == nullptr || site->line != leads->line);
    text += fmt::format("{:10}{:19}{}  ({}{}{})\n", "", name_of(finding->kind),
                        one_line(finding->label()), one_line(finding->trigger.text()),
                        has_own_line ? fmt::format("; line {}", site->line) : "",
                        finding->is_cut_short ? "; cut short" : "");
  }
  return text;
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
    if (finding.shows(symptom.family())) own.push_back(&symptom);
  }
  return own;
}

std::string describe_opinions(const Reproducer& finding) {
  std::vector<std::string> opinions;
  const auto [twin, native] = finding.verdict.opinions;
  if (twin != Opinion::kNotAsked) opinions.push_back("on packed copies: " + name_of(twin));
  if (native != Opinion::kNotAsked) opinions.push_back("native PyTorch: " + name_of(native));
  return join(opinions, "; ");
}

std::vector<std::string> caveats_of(const Reproducer& finding) {
  std::vector<std::string> caveats = finding.verdict.remarks;
  if (finding.is_flaky())
    caveats.push_back(fmt::format("flaky: failed {} of {} runs", finding.failures, finding.runs));
  if (finding.verdict.why == Reason::kOnlyReferenceRefused)
    caveats.push_back(reason_of(finding.verdict));
  if (finding.verdict.is_shared_with_native())
    caveats.emplace_back("shared with native: PyTorch's own kernel gives the same answer");
  if (finding.is_cut_short) {
    caveats.emplace_back(
        "not minimal: time ran out, so it was saved as it stood and its trigger is a guess; "
        "layoutfuzz shrink goes on from here");
  } else if (!finding.is_minimal) {
    caveats.emplace_back("not minimal: the shrink budget ran out");
  }
  return caveats;
}

std::string describe_finding(const Reproducer& finding, const std::filesystem::path& file) {
  std::string text = fmt::format("{} in {}  [{}]\n", name_of(finding.kind),
                                 one_line(finding.label()), finding.id());
  add_field(text, "trigger", {finding.trigger.text()});
  add_field(text, "input", make_domain(finding.definition)->describe(finding.input));
  for (const Symptom* symptom : own_symptoms(finding)) {
    add_field(text, "result", split(summary_of(*symptom), "\n"));
    std::vector<std::string> log = split(symptom->log, "\n");
    if (log.size() > kShownLogLines) log.erase(log.begin(), log.end() - kShownLogLines);
    add_field(text, "log", log);
  }
  if (const Site* site = finding.site()) {
    add_field(text, "site", split(whereabouts_of(finding) + "\n" + describe_access(*site), "\n"));
    add_field(text, "", excerpt_lines(*site));
  } else if (!finding.verdict.kernels.empty()) {
    add_field(text, "kernels", {one_line(join(finding.verdict.kernels), kNoteWidth)});
  }
  const std::string opinions = describe_opinions(finding);
  if (!opinions.empty()) add_field(text, "others", {opinions});
  add_field(text, "note", caveats_of(finding));
  add_field(text, "replay", {"layoutfuzz replay " + shell_word(file.string())});
  return printable(text);
}

std::string describe_target(const Settings& settings) {
  return one_line(settings.target + " on " + settings.device);
}

std::string describe_outcomes(const Tally& tally) {
  std::vector<std::string> counts;
  for (int i = 0; i < kOutcomeCount; ++i) {
    if (tally.outcomes[i] != 0)
      counts.push_back(fmt::format("{} {}", tally.outcomes[i], name_of(static_cast<Outcome>(i))));
  }
  return join(counts);
}

std::string describe_counts(const Summary& summary) {
  const Tally total = summary.total();
  const std::string outcomes = describe_outcomes(total);
  return fmt::format("{} of {} in {:.1f} s{}{}{}", plural(total.cases, "case"),
                     plural(std::ssize(summary.operators), "operator"), summary.search_seconds,
                     outcomes.empty() ? "" : ": ", outcomes,
                     summary.finished ? "" : " (unfinished)");
}

std::string count_untested(const Summary& summary) {
  const auto untested = std::ranges::count_if(
      digest_operators(summary), [](const auto& entry) { return !entry.second.is_tested(); });
  if (untested == 0) return "";
  return fmt::format("Not tested: {} of {} had no case that passed or failed.\n", untested,
                     plural(std::ssize(summary.operators), "operator"));
}

std::string describe_search(const Summary& summary, NoteDetail detail) {
  const Tally total = summary.total();
  return printable(fmt::format(
      "{}\n{}{}{}{}", describe_counts(summary),
      total.generic_cases == 0
          ? ""
          : fmt::format("{} of them ran on generic kernels.\n", total.generic_cases),
      describe_untested(summary, detail == NoteDetail::kMain ? kShownOperators : SIZE_MAX),
      describe_notes(summary, detail), describe_untested_dtypes(total)));
}

std::string describe_causes(const Report& report) {
  const auto count = std::ssize(report.summary.findings);
  std::string text = count == 0 ? "No findings.\n" : plural(count, "finding") + ":\n";
  for (const ReportedCause& cause : report.causes) text += describe_cause(cause);
  if (!report.gone.empty()) text += "No longer found:\n";
  for (const ReportedCause& cause : report.gone) text += describe_cause(cause);
  if (count > 1 || !report.gone.empty()) text += report.describe_causes() + ".\n";
  return printable(text);
}

std::string describe_campaign(const Summary& summary) {
  return describe_search(summary, NoteDetail::kMain) + describe_causes(Report(summary)) +
         count_untested(summary);
}

}  // namespace layoutfuzz
