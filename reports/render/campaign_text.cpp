#include "reports/render/campaign_text.h"

#include <algorithm>

#include "reports/render/digest.h"
#include "reports/render/site_text.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

constexpr std::size_t kShownNotes = 6;
constexpr std::size_t kShownOperators = 4;
constexpr std::size_t kNoteWidth = 240;

std::string list_operators(std::vector<std::string> names, const std::string& standing,
                           std::size_t limit) {
  const std::string count = plural(std::ssize(names), "operator");
  const bool is_cut = names.size() > limit;
  if (is_cut) names.resize(limit);
  return fmt::format("  {} {}: {}{}\n", count, standing, join(names), is_cut ? ", ..." : "");
}

std::string describe_untested(const Summary& summary, std::size_t limit) {
  std::map<std::string, std::vector<std::string>> by_standing;
  for (const auto& [name, digest] : digest_operators(summary)) {
    if (!digest.is_tested()) by_standing[digest.standing()].push_back(one_line(name));
  }
  std::string text;
  for (const auto& [standing, names] : by_standing) text += list_operators(names, standing, limit);
  return text;
}

// Compiling and shrinking can leave a timed search little. --cases gives what was asked for.
std::string describe_barely_tested(const Summary& summary, std::size_t limit) {
  if (summary.plan.is_object() && !summary.plan.value("cases", Json()).is_null()) return "";
  std::vector<std::string> names;
  for (const auto& [name, digest] : digest_operators(summary)) {
    if (digest.has_few_cases() && digest.findings.empty()) names.push_back(one_line(name));
  }
  if (names.empty()) return "";
  return list_operators(
      names, fmt::format("passed in under {} cases, so search for longer", kFewCases), limit);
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

std::string describe_target(const Settings& settings) {
  return one_line(settings.target + " on " + settings.device);
}

std::string describe_outcomes(const Tally& tally) {
  std::vector<std::string> counts;
  for (int i = 0; i < kOutcomeCount; ++i) {
    const auto outcome = static_cast<Outcome>(i);
    if (tally.of(outcome) != 0 && outcome != Outcome::kInvalid)
      counts.push_back(fmt::format("{} {}", tally.of(outcome), name_of(outcome)));
  }
  // The kernel is not judged on these, so they are not among its cases.
  if (const std::int64_t invalid = tally.of(Outcome::kInvalid); invalid != 0)
    counts.push_back(fmt::format("{}{} invalid", counts.empty() ? "" : "and besides ", invalid));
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
  const std::size_t limit = detail == NoteDetail::kMain ? kShownOperators : SIZE_MAX;
  return printable(
      fmt::format("{}\n{}{}{}{}{}", describe_counts(summary),
                  total.generic_cases == 0
                      ? ""
                      : fmt::format("{} of them ran on generic kernels.\n", total.generic_cases),
                  describe_untested(summary, limit), describe_barely_tested(summary, limit),
                  describe_notes(summary, detail), describe_untested_dtypes(total)));
}

std::string describe_causes(const Report& report) {
  const auto count = std::ssize(report.summary.findings);
  std::string text = count == 0 ? "No findings.\n" : plural(count, "finding") + ":\n";
  for (const ReportedCause& cause : report.causes) text += describe_cause(cause);
  if (!report.gone.empty()) text += "No longer found:\n";
  for (const ReportedCause& cause : report.gone) text += describe_cause(cause);
  if (count > 1 || !report.gone.empty()) text += report.count_causes() + ".\n";
  return printable(text);
}

std::string describe_campaign(const Summary& summary) {
  return describe_search(summary, NoteDetail::kMain) + describe_causes(Report(summary)) +
         count_untested(summary);
}

}  // namespace layoutfuzz
