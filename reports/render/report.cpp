#include "reports/render/report.h"

#include <algorithm>
#include <set>

#include "generators/case/case_json.h"
#include "generators/case/layout_class.h"
#include "reports/render/digest.h"
#include "support/enum_names.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

// One kernel may stray from several of its tensors, and each needs a fix of its own.
bool stray_from_different_tensors(const Reproducer& a, const Reproducer& b) {
  return a.site() != nullptr && b.site() != nullptr && a.site()->access && b.site()->access &&
         a.site()->access->tensor != b.site()->access->tensor;
}

// The findings, of either campaign, whose operator has the same cause in the other.
std::set<const Reproducer*> lasting_findings(const Summary& now, const Summary& earlier) {
  // As if of one target: a build's path, or a recording's, may differ from night to night.
  std::vector<Reproducer> all = now.findings;
  std::ranges::copy(earlier.findings, std::back_inserter(all));
  for (Reproducer& finding : all) finding.settings.target.clear();
  const auto count = std::ssize(now.findings);
  std::set<const Reproducer*> lasting;
  const auto pair_up = [&](std::ptrdiff_t a, std::ptrdiff_t b) {
    if (a < count && b >= count && all[a].label() == all[b].label())
      lasting.insert({&now.findings[a], &earlier.findings[b - count]});
  };
  for (const Cause& cause : causes_of(all)) {
    for (const Reproducer* a : cause.findings) {
      for (const Reproducer* b : cause.findings) {
        if (!stray_from_different_tensors(*a, *b)) pair_up(a - all.data(), b - all.data());
      }
    }
  }
  // An edit above a site moves its line, and so may move it to another cause.
  for (std::ptrdiff_t a = 0; a < count; ++a) {
    for (std::ptrdiff_t b = count; b < std::ssize(all); ++b) {
      if (all[a].identity() == all[b].identity()) pair_up(a, b);
    }
  }
  return lasting;
}

// Whether each layout class of the finding's case has passed since, or been declined.
bool was_retested(const Reproducer& finding, const Summary& now) {
  const auto record = now.operators.find(finding.label());
  if (record == now.operators.end() || !record->second.tally.has_real_pass()) return false;
  if (!finding.input.contains("args")) return true;
  const Call call = case_from_json(finding.input).call;
  const auto is_judged = [](const OutcomeCounts& counts) {
    CellCounts sum;
    sum.add(counts);
    return sum.passed + sum.declined > 0;
  };
  for (int row = 0; row < kLayoutClassCount; ++row) {
    if ((classify(call) & ~set_of(LayoutClass::kPacked) & set_of(row)) != 0 &&
        std::ranges::none_of(record->second.tally.cells[row], is_judged))
      return false;
  }
  return true;
}

template <class Key>
std::string counts_by(const std::vector<ReportedCause>& causes, Key key) {
  std::map<std::decay_t<std::invoke_result_t<Key, ReportedCause>>, int> counts;
  for (const ReportedCause& cause : causes) ++counts[std::invoke(key, cause)];
  std::vector<std::string> parts;
  for (const auto& [value, count] : counts)
    parts.push_back(fmt::format("{} {}", count, name_of(value)));
  return join(parts);
}

}  // namespace

std::string name_of(Change change) {
  constexpr std::array<std::string_view, 6> kNames{
      "", "new", "spread", "still there", "fixed", "not tested again"};
  return enum_name(kNames, change);
}

Report::Report(const Summary& campaign, std::filesystem::path place, const Summary* earlier)
    : summary(campaign), folder(std::move(place)) {
  for (Cause& cause : causes_of(summary.findings)) causes.push_back({std::move(cause)});
  if (earlier == nullptr) return;
  const std::set<const Reproducer*> lasting = lasting_findings(summary, *earlier);
  const auto lasts = [&](const Reproducer* finding) { return lasting.contains(finding); };
  for (ReportedCause& cause : causes) {
    cause.change = std::ranges::all_of(cause.findings, lasts)   ? Change::kStillThere
                   : std::ranges::any_of(cause.findings, lasts) ? Change::kSpread
                                                                : Change::kNew;
  }
  std::ranges::stable_sort(causes, {}, &ReportedCause::change);
  for (const Change change : {Change::kFixed, Change::kNotRetested}) {
    for (Cause& cause : causes_of(earlier->findings)) {
      std::erase_if(cause.findings, [&](const Reproducer* finding) {
        return lasts(finding) || was_retested(*finding, summary) != (change == Change::kFixed);
      });
      if (!cause.findings.empty()) gone.push_back({std::move(cause), change});
    }
  }
}

Findings Report::findings() const {
  Findings all;
  for (const Cause& cause : causes) std::ranges::copy(cause.findings, std::back_inserter(all));
  return all;
}

std::string Report::count_causes() const {
  std::vector<ReportedCause> all = causes;
  std::ranges::copy(gone, std::back_inserter(all));
  const bool is_compared = !all.empty() && all[0].change != Change::kNotCompared;
  return fmt::format("{}{}{}{}", plural(std::ssize(causes), "cause"), causes.empty() ? "" : ": ",
                     counts_by(causes, &Cause::severity),
                     is_compared ? "; " + counts_by(all, &ReportedCause::change) : "");
}

}  // namespace layoutfuzz
