// The parts of Campaign that follow its failures to findings, and report those.
#include <algorithm>

#include "harness/campaign/campaign.h"
#include "harness/process/deadline.h"
#include "harness/process/interruption.h"
#include "harness/triage/investigation.h"

namespace layoutfuzz {
namespace {

// A search counts a failure before anyone knows whether it is a fault.
void recount_failure(SearchResult& result, const std::optional<Outcome>& outcome) {
  const Coverage& coverage = result.failure.value().coverage;
  result.tally.count(Outcome::kFailed, coverage, -1);
  if (outcome) result.tally.count(*outcome, coverage);
}

// Shrinking needs to know which sizes may change. Nothing if time runs out.
std::optional<Outcome> triage_learnt(Runner& runner, SizeLearner& sizes, const Subject& subject,
                                     Failure failure, KnownFaults& known,
                                     const TriageOptions& options) {
  try {
    return triage(runner, sizes.learnt(runner, subject), std::move(failure), known, options);
  } catch (const OutOfTime&) {
    return std::nullopt;
  }
}

}  // namespace

std::optional<std::size_t> Campaign::next_triage() const {
  const bool is_over = !scheduler_.has_slices_out() && scheduler_.is_out_of_time();
  const bool has_further_wait =
      !options_.budget.cases && !waiting_.empty() && scheduler_.should_further_triage_wait();
  for (const std::size_t op : waiting_) {
    if (has_further_wait && scheduler_.has_finding(op)) continue;
    if (!options_.budget.cases || is_over || operators_[op].harness_errors > 0) return op;
    const std::vector<CaseRange> ranges = scheduler_.unfinished(op);
    if (ranges.empty() || ranges[0].first >= operators_[op].pending.begin()->first) return op;
  }
  return std::nullopt;
}

// One job triages an operator at a time, since what it learns may explain the pending failures.
void Campaign::triage_next_failure(std::size_t op, Runner& runner, Lock& lock) {
  OperatorState& state = operators_[op];
  const auto pending = state.pending.begin();
  const std::int64_t origin = pending->second.cases.last - 1;
  waiting_.erase(op);
  scheduler_.set_in_triage(op, true);
  if (state.pending.size() == 1) scheduler_.hold(op, std::nullopt);
  status_.shrinking.insert(subjects_[op].name());
  // On a copy: a campaign that is killed meanwhile then repeats the triage from its start.
  KnownFaults known = state.known;
  std::vector<Note> notes;
  // What an earlier deadline left of this very triage.
  std::set<std::string> outdated = cut_short_findings(op, origin);
  const double searched = summary_.operators[subjects_[op].name()].seconds;
  std::set<std::string> scripted;  // The cases for which a script has been looked for.
  const auto is_shown_by_script = [&](Reproducer& finding) {
    if (is_tolerated(finding)) return false;
    if (!scripted.insert(dump_json(finding.input)).second) {
      if (!finding.script) add_site(runner, finding);
    } else {
      investigate(runner, finding, options_.draw.rations_compiling());
    }
    return finding.script.has_value();
  };
  const auto found = [&](Reproducer finding) {
    outdated.erase(finding.id());
    is_shown_by_script(finding);
    report(op, std::move(finding), origin);
    const std::scoped_lock guard(mutex_);
    withdraw(std::exchange(outdated, {}));
  };
  const TriageOptions options{.draw = options_.draw,
                              .shrink_budget = options_.shrink_budget,
                              .shrink_seconds = options_.shrink_seconds.value_or(
                                  std::max(default_shrink_seconds(runner.settings()), searched)),
                              .is_thorough = options_.budget.cases.has_value(),
                              .primitives = options_.primitives,
                              .found = found,
                              .noted = [&](const Note& note) { notes.push_back(note); },
                              .is_shown_by_script = is_shown_by_script};
  Failure failure = pending->second.result.failure.value();
  std::optional<Outcome> outcome = Outcome::kFailed;
  const bool is_further = scheduler_.has_finding(op);
  const Stopwatch clock;
  lock.unlock();
  try {
    outcome =
        triage_learnt(runner, *options_.sizes, subjects_[op], std::move(failure), known, options);
  } catch (const Interrupted&) {
    // Under --fail-fast, the cases up to the finding still count.
    if (!options_.fail_fast || known.size() == state.known.size()) throw;
  } catch (const std::exception& error) {
    const std::scoped_lock guard(mutex_);
    if (error_) throw;
    note_harness_error(op, error);
    outdated.clear();
  }
  lock.lock();
  if (is_further) scheduler_.charge_further_triage(clock.seconds());
  recount_failure(pending->second.result, outcome);
  commit(op, pending->second.result);
  status_.shrinking.erase(subjects_[op].name());
  if (!outcome) {  // The failure stays open, so that a resumed campaign triages it to the end.
    pending->second.cases.first = origin;
    is_cut_short_ = true;
    return;
  }
  withdraw(outdated);
  state.known = std::move(known);
  for (const Note& note : notes) summary_.add_note(note);
  state.pending.erase(pending);
  scheduler_.set_in_triage(op, false);
  hold_at_pending(op);
  close_if_hopeless(op);
}

std::set<std::string> Campaign::cut_short_findings(std::size_t op, std::int64_t origin) const {
  std::set<std::string> ids;
  for (const Reproducer& finding : summary_.findings) {
    if (!finding.is_cut_short) continue;
    const auto entry = operators_[op].origins.find(finding.id());
    if (entry != operators_[op].origins.end() && entry->second == origin) ids.insert(entry->first);
  }
  return ids;
}

void Campaign::withdraw(const std::set<std::string>& ids) {
  if (ids.empty()) return;
  std::erase_if(summary_.findings, [&](const Reproducer& finding) {
    if (!ids.contains(finding.id())) return false;
    withdrawn_.push_back(options_.out / file_of(finding));
    return true;
  });
  status_.findings = summary_.findings.size();
}

void Campaign::report(std::size_t op, Reproducer finding, std::int64_t origin) {
  const std::scoped_lock lock(mutex_);
  operators_[op].origins.try_emplace(finding.id(), origin);
  // It may have been saved before the campaign was resumed.
  const auto same = std::ranges::find(summary_.findings, finding.identity(), &Reproducer::identity);
  if (same == summary_.findings.end() ? has_failed_fast() : !same->is_cut_short) return;
  std::erase(withdrawn_, options_.out / file_of(finding));
  finding.environment = summary_.environment;
  try {
    save_finding(options_.out, finding);
  } catch (const InputError&) {
    if (events_.found) events_.found(finding);  // The terminal is all that is left.
    stop(std::current_exception());
    throw;
  }
  if (events_.found) events_.found(finding);
  if (same != summary_.findings.end()) summary_.findings.erase(same);
  summary_.findings.push_back(std::move(finding));
  status_.findings = summary_.findings.size();
  has_unsaved_finding_ = true;
  scheduler_.note_finding(op);
  if (has_failed_fast()) stop(nullptr);
}

}  // namespace layoutfuzz
