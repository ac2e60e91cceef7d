#include "harness/supervisor/gate.h"

#include <algorithm>

#include "generators/text.h"
#include "reports/environment.h"

namespace layoutfuzz {

Gate::Gate(Baseline baseline, Runner& runner, const std::vector<Subject>& subjects,
           std::int64_t shrink_budget)
    : baseline_(std::move(baseline)), runner_(runner), shrink_budget_(shrink_budget) {
  for (const Subject& subject : subjects) subjects_.emplace(subject.name, subject);
}

std::vector<Reproducer> Gate::follow(const Subject& subject, Failure failure, Ledger& ledger) {
  std::vector<Reproducer> found;
  const Study study{.subject = subject,
                    .shrink_budget = shrink_budget_,
                    .patience = INT32_MAX,
                    .found = [&](Reproducer finding) { found.push_back(std::move(finding)); },
                    .noted = [](const Note&) {}};
  study.follow(runner_, std::move(failure), ledger);
  for (const Reproducer& finding : found) {
    if (std::ranges::count(findings_, finding.identity(), &Reproducer::identity) == 0)
      findings_.push_back(finding);
  }
  return found;
}

void Gate::replay_baseline() {
  for (std::size_t at = 0; at < baseline_.entries.size(); ++at) {
    const Reproducer& known = baseline_.entries[at].finding;
    if (const auto subject = subjects_.find(known.op); subject != subjects_.end())
      replayed_[at] = replay_entry(subject->second, known);
  }
}

Gate::EntryState Gate::replay_entry(const Subject& subject, const Reproducer& known) {
  const Json input = within("the baseline's " + known.id(), [&] {
    return make_domain(subject.definition)->normalise(known.input);
  });
  const Verdict verdict = check_again(runner_, subject, input, known, false);
  if (verdict.symptoms.empty()) {
    return {verdict.outcome == Outcome::kPassed
                ? "passes"
                : concat("is ", name_of(verdict.outcome), ": ", verdict.reason)};
  }
  const bool fails_alike = verdict.in_family(family_of(known.kind)) != nullptr;
  // Only an upgrade may rename an entry: otherwise a bug that grew would pass as the old one.
  const bool is_upgraded = known.environment.value("layoutfuzz", Json()) != layoutfuzz_version();
  if (fails_alike && !is_upgraded) return {};
  Ledger unprejudiced;
  const std::vector<Reproducer> found = follow(subject, {input, verdict}, unprejudiced);
  if (!fails_alike) return {"fails in another way: " + name_of(verdict.symptoms[0].kind)};
  const auto alike = std::ranges::find(found, family_of(known.kind),
                                       [](const Reproducer& each) { return family_of(each.kind); });
  return alike == found.end() ? EntryState() : EntryState{"", *alike};
}

bool Gate::replay(const Reproducer& stored) {
  const auto entry = subjects_.find(stored.op);
  if (entry == subjects_.end()) return false;
  const Subject& subject = entry->second;
  const Json input =
      within("case", [&] { return make_domain(subject.definition)->normalise(stored.input); });
  const Verdict verdict = check_again(runner_, subject, input, stored, false);
  if (!verdict.symptoms.empty()) follow(subject, {input, verdict}, ledgers_[subject.name]);
  return true;
}

bool Gate::entry_accepts(std::size_t at, const Reproducer& finding) const {
  const std::optional<Reproducer>& renamed = replayed_.at(at).renamed;
  return finding.identity() == baseline_.entries[at].finding.identity() ||
         (renamed && finding.identity() == renamed->identity());
}

bool Gate::accepts(const Reproducer& finding) const {
  return std::ranges::any_of(
      replayed_, [&](const auto& entry) { return entry_accepts(entry.first, finding); });
}

GateReport Gate::judge(const Summary& search, const std::vector<std::string>& withdrawn) const {
  GateReport report{.fresh = search.findings, .updated = {.coverage = baseline_.coverage}};
  for (std::size_t at = 0; at < baseline_.entries.size(); ++at) {
    const BaselineEntry& entry = baseline_.entries[at];
    if (std::ranges::count(withdrawn, entry.finding.op) != 0) {
      report.gone.emplace_back(entry, "has no operator in the target");
      continue;
    }
    if (!replayed_.contains(at)) {
      report.updated.entries.push_back(entry);
      continue;
    }
    const EntryState& state = replayed_.at(at);
    const auto is_accepted = [&](const Reproducer& finding) { return entry_accepts(at, finding); };
    const auto seen = std::ranges::find_if(search.findings, is_accepted);
    if (!state.now.empty() && seen == search.findings.end()) {
      report.gone.emplace_back(entry, state.now);
      continue;
    }
    std::erase_if(report.fresh, is_accepted);
    const bool is_current = state.now.empty() && !state.renamed;
    report.known.push_back(entry);
    report.updated.entries.push_back(
        {is_current || seen == search.findings.end() ? entry.finding : *seen, entry.issue});
  }
  for (const Reproducer& finding : report.fresh) report.updated.entries.push_back({finding, ""});
  for (const auto& [op, record] : search.operators) {
    PassedCells& cells = report.updated.coverage[op];
    if (PassedCells lost = lost_cells(cells, record.tally); !lost.empty())
      report.lost[op] = std::move(lost);
    cells = passed_cells(record.tally);
  }
  for (const std::string& op : withdrawn) {
    if (auto node = report.updated.coverage.extract(op); node && !node.mapped().empty())
      report.lost[op] = std::move(node.mapped());
  }
  return report;
}

}  // namespace layoutfuzz
