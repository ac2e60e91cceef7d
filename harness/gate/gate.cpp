#include "harness/gate/gate.h"

#include <algorithm>

#include "generators/trigger/restatement.h"
#include "harness/process/deadline.h"
#include "harness/triage/confirmation.h"
#include "reports/formats/environment.h"

namespace layoutfuzz {
namespace {

// Renaming may show several entries to be one fault. Each issue keeps its entry.
void keep_once(Baseline& baseline, BaselineEntry entry) {
  for (BaselineEntry& kept : baseline.entries) {
    if (kept.finding.identity() != entry.finding.identity()) continue;
    if (kept.issue.empty()) kept.issue = entry.issue;
    if (entry.issue.empty() || entry.issue == kept.issue) return;
  }
  baseline.entries.push_back(std::move(entry));
}

}  // namespace

Gate::Gate(Baseline baseline, CaseRunner& runner, const std::vector<Subject>& subjects,
           std::int64_t shrink_budget, double shrink_seconds)
    : baseline_(std::move(baseline)),
      runner_(runner),
      shrink_budget_(shrink_budget),
      shrink_seconds_(shrink_seconds) {
  for (const Subject& subject : subjects) subjects_.emplace(subject.name(), subject);
}

std::vector<Reproducer> Gate::follow(const Subject& subject, Failure failure, KnownFaults& known) {
  std::vector<Reproducer> found;
  const TriageOptions options{
      .shrink_budget = shrink_budget_,
      .shrink_seconds = shrink_seconds_,
      .is_thorough = true,
      .found = [&](Reproducer finding) { found.push_back(std::move(finding)); },
      .noted = [](const Note&) {}};
  known.forget_dead_ends();  // No stored case is passed over.
  if (!triage(runner_, subject, std::move(failure), known, options) && found.empty())
    throw OutOfTime();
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
  const Json input = within("the baseline's " + known.id(),
                            [&] { return subject.domain().normalise(known.input); });
  const Verdict verdict = check_again(runner_, subject, input, known, false);
  if (verdict.symptoms.empty()) return {verdict, std::nullopt, verdict.has_reached_kernel()};
  const bool fails_alike = verdict.in_family(family_of(known.kind)) != nullptr;
  // Only an upgrade may rename an entry: otherwise a bug that grew would pass as the old one.
  const bool is_upgraded = known.environment.value("layoutfuzz", Json()) != layoutfuzz_version();
  if (fails_alike && !is_upgraded) return restate_entry(subject, known, {input, verdict});
  KnownFaults none;
  const std::vector<Reproducer> found = follow(subject, {input, verdict}, none);
  if (!fails_alike) return {verdict};
  const auto alike = std::ranges::find(found, family_of(known.kind),
                                       [](const Reproducer& each) { return family_of(each.kind); });
  return alike == found.end() ? EntryState() : EntryState{.renamed = *alike};
}

// The version is the same, so only what the rules for triggers have changed may differ.
Gate::EntryState Gate::restate_entry(const Subject& subject, const Reproducer& known,
                                     Failure failure) {
  const ProblemSource* source = subject.domain().source();
  if (known.trigger_rules >= kTriggerRules || source == nullptr ||
      !may_be_restated(source->op(), known.trigger))
    return {};
  const Case stored = source->with_defaults(case_from_json(failure.input));
  // What else is met on the way is for the search to find, as it is for a current entry.
  const std::vector<Reproducer> earlier = findings_;
  KnownFaults none;
  const std::vector<Reproducer> found = follow(subject, std::move(failure), none);
  findings_ = earlier;
  const auto restated = std::ranges::find_if(found, [&](const Reproducer& each) {
    return family_of(each.kind) == family_of(known.kind) && !each.is_cut_short &&
           is_restatement(*source, stored, known.trigger, each.trigger);
  });
  if (restated == found.end()) return {};
  if (std::ranges::count(findings_, restated->identity(), &Reproducer::identity) == 0)
    findings_.push_back(*restated);
  return {.renamed = *restated};
}

bool Gate::replay(const Reproducer& stored) {
  const auto entry = subjects_.find(stored.op);
  if (entry == subjects_.end()) return false;
  const Subject& subject = entry->second;
  const Json input = within("case", [&] { return subject.domain().normalise(stored.input); });
  const Verdict verdict = check_again(runner_, subject, input, stored, false);
  if (!verdict.symptoms.empty()) follow(subject, {input, verdict}, known_faults_[subject.name()]);
  return true;
}

bool Gate::entry_accepts(std::size_t at, const Reproducer& finding) const {
  const Reproducer& known = baseline_.entries[at].finding;
  const auto state = replayed_.find(at);
  if (state == replayed_.end()) return finding.identity() == known.identity();
  const std::optional<Reproducer>& renamed = state->second.renamed;
  return (renamed && finding.identity() == renamed->identity()) ||
         accounts_for(Fault::of(known), Fault::of(finding), subjects_.at(known.op),
                      kAcceptedByGate);
}

bool Gate::accepts(const Reproducer& finding) const {
  for (std::size_t at = 0; at < baseline_.entries.size(); ++at) {
    if (entry_accepts(at, finding)) return true;
  }
  return false;
}

void Gate::judge_coverage(const Summary& search, GateReport& report) const {
  for (const auto& [op, record] : search.operators) {
    const bool is_unsteady =
        std::ranges::any_of(search.findings, [&, &op = op](const Reproducer& each) {
          return each.op == op && !Fault::of(each).is_steady();
        });
    const bool has_fresh = std::ranges::count(report.fresh, op, &Reproducer::op) != 0;
    const Subject& subject = subjects_.at(op);
    PassedCells& cells = report.updated.coverage[op];
    PassedCells lost;
    if (!subject.is_bundled())
      lost = excluded_cells(cells, record.tally, *subject.domain().source());
    // A new finding already says why its cells fail.
    add_cells(lost, lost_cells(cells, record.tally, is_unsteady || has_fresh));
    remove_cells(cells, lost_cells(cells, record.tally, is_unsteady));
    remove_cells(cells, lost);
    add_cells(cells, passed_cells(record.tally));
    if (!lost.empty()) report.lost[op] = std::move(lost);
  }
}

GateReport Gate::judge(const Summary& search, const std::vector<std::string>& withdrawn) const {
  GateReport report{.fresh = search.findings, .updated = {.coverage = baseline_.coverage}};
  for (std::size_t at = 0; at < baseline_.entries.size(); ++at) {
    const BaselineEntry& entry = baseline_.entries[at];
    if (std::ranges::count(withdrawn, entry.finding.op) != 0) {
      report.gone.push_back({entry});
      continue;
    }
    const auto is_accepted = [&](const Reproducer& finding) { return entry_accepts(at, finding); };
    const auto seen = std::ranges::find_if(search.findings, is_accepted);
    // A shared primitive can have a finding without being among the operators under test.
    const EntryState state =
        replayed_.contains(at) ? replayed_.at(at) : EntryState{.is_tested = false};
    if (seen == search.findings.end() && (state.now || !state.is_tested)) {
      if (state.now) report.gone.push_back({entry, state.now});
      if (!state.is_tested) report.updated.entries.push_back(entry);
      continue;
    }
    std::erase_if(report.fresh, is_accepted);
    const bool is_current = !state.now && !state.renamed;
    report.known.push_back(entry);
    keep_once(report.updated,
              {is_current || seen == search.findings.end() ? entry.finding : *seen, entry.issue});
  }
  for (const Reproducer& finding : report.fresh) report.updated.entries.push_back({finding, ""});
  judge_coverage(search, report);
  for (const std::string& op : withdrawn) {
    if (auto node = report.updated.coverage.extract(op); node && !node.mapped().empty())
      report.lost[op] = std::move(node.mapped());
  }
  return report;
}

}  // namespace layoutfuzz
