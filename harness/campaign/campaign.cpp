#include "harness/campaign/campaign.h"

#include <algorithm>
#include <thread>

#include "generators/recorded/definitions.h"
#include "generators/spec/operator.h"
#include "harness/process/deadline.h"
#include "harness/process/interruption.h"
#include "harness/process/memory.h"
#include "harness/triage/investigation.h"

namespace layoutfuzz {
namespace {

constexpr int kMostHarnessErrors = 3;

// Whether a layout class and dtype has passed or failed for the first time.
bool shows_novelty(const Tally& before, const Tally& added) {
  for (std::size_t row = 0; row < added.cells.size(); ++row) {
    for (std::size_t dtype = 0; dtype < added.cells[row].size(); ++dtype) {
      for (const Outcome outcome : {Outcome::kPassed, Outcome::kFailed}) {
        const auto column = static_cast<std::size_t>(outcome);
        if (added.cells[row][dtype][column] > 0 && before.cells[row][dtype][column] == 0)
          return true;
      }
    }
  }
  return false;
}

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

Campaign::Campaign(Launcher& launcher, std::vector<Subject> subjects, CampaignOptions options,
                   Summary start, CampaignEvents events)
    : launcher_(launcher),
      subjects_(std::move(subjects)),
      options_(std::move(options)),
      events_(std::move(events)),
      overdue_(options_.budget.jobs),
      summary_(std::move(start)),
      operators_(subjects_.size()),
      scheduler_(restore(), options_.budget, summary_.search_seconds) {
  for (std::size_t op = 0; op < subjects_.size(); ++op) close_if_hopeless(op);
  summary_.finished = false;
  status_ = {scheduler_.progress(), summary_.search_seconds, summary_.total().cases,
             summary_.findings.size()};
  stopping_ = has_failed_fast();
}

bool Campaign::has_fixed_cases_left() const {
  if (options_.budget.seconds || has_failed_fast()) return false;
  for (std::size_t op = 0; op < subjects_.size(); ++op) {
    if (!scheduler_.is_closed(op) && !scheduler_.unfinished(op).empty()) return true;
  }
  return false;
}

Summary Campaign::run(Runner& first) {
  Lock lock(mutex_);
  save(lock);
  working_ = options_.budget.jobs;
  std::vector<std::jthread> jobs;
  for (int job = 0; job < options_.budget.jobs; ++job) {
    jobs.emplace_back([this, job, &first] {
      const std::vector<std::string>& devices = options_.devices;
      Runner own(launcher_, devices.empty() ? "" : devices[job % devices.size()]);
      Runner& runner = job == 0 && devices.empty() ? first : own;
      const Supervision usual = runner.supervise(
          {options_.memory_limit.value_or(default_memory_limit(options_.budget.jobs)), &stopping_,
           &overdue_[job]});
      work(job, runner);
      runner.supervise(usual);
    });
  }
  watch(lock);
  summary_.finished = !error_ && !harness_error_ && interruption() == 0 && !is_cut_short_ &&
                      !has_fixed_cases_left();
  std::ranges::sort(summary_.findings, {}, &Reproducer::id);
  save(lock);
  if (error_) std::rethrow_exception(error_);
  if (harness_error_ && summary_.findings.empty()) std::rethrow_exception(harness_error_);
  return snapshot();
}

void Campaign::stop(std::exception_ptr error) {
  if (!error_) error_ = std::move(error);
  stopping_ = true;
  changed_.notify_all();
}

void Campaign::work(int job, Runner& runner) {
  Lock lock(mutex_);
  try {
    while (!stopping_) {
      if (const std::optional<std::size_t> op = next_triage()) {
        triage_next_failure(*op, runner, lock);
      } else if (const std::optional<Slice> slice = scheduler_.take(job)) {
        search(job, *slice, runner, lock);
      } else if (scheduler_.has_slices_out() || status_.shrinking > 0) {
        changed_.wait(lock);
        continue;
      } else {
        break;
      }
      changed_.notify_all();
    }
  } catch (const Interrupted&) {
    if (!lock) lock.lock();
    stop(nullptr);
  } catch (...) {
    if (!lock) lock.lock();
    stop(std::current_exception());
  }
  --working_;
  changed_.notify_all();
}

void Campaign::search(int job, const Slice& slice, Runner& runner, Lock& lock) {
  OperatorState& state = operators_[slice.op];
  const Subject& own = subjects_[slice.op];
  const std::int64_t opening = options_.sizes->opening_cases(own);
  const bool is_opening = slice.first < opening;
  const SearchRequest request{options_.draw,
                              slice.first,
                              is_opening ? std::min(slice.last, opening) : slice.last,
                              slice.seconds,
                              !options_.budget.cases,
                              state.known.settled()};
  Stopwatch clock;
  SearchResult result;
  bool has_started = false;
  try {
    lock.unlock();
    runner.warm_up();
    has_started = true;
    clock = {};
    const Subject subject = is_opening ? own : options_.sizes->learnt(runner, own);
    const double learning = clock.seconds();
    lock.lock();
    scheduler_.start(job);
    lock.unlock();
    result = options_.search(runner, subject, request);
    result.seconds += learning;
    lock.lock();
  } catch (const OutOfTime&) {
    lock.lock();
    result = {.next = slice.first};
  } catch (const Interrupted&) {
    throw;
  } catch (const std::exception& error) {
    if (!has_started) throw;  // Without a worker, no other operator fares better.
    lock.lock();
    note_harness_error(slice.op, error);
    // Fixed cases stay open for a resumed run; otherwise the next ones may fare better.
    result = {.next = options_.budget.cases ? slice.first : slice.last, .seconds = clock.seconds()};
    if (options_.budget.cases) scheduler_.close(slice.op);
  }
  overdue_[job] = false;
  is_cut_short_ = is_cut_short_ || result.leaves_doubt;
  // Waiting for a hang counts against --time, unless it may still become a finding.
  if (!result.failure || state.known.has_dead_end(Family::kTimeout))
    result.seconds += result.waited;
  const std::int64_t next = std::clamp(result.next, slice.first, slice.last);
  scheduler_.give_back(job, next, result.seconds);
  status_.cases += result.tally.cases;
  status_.progress = scheduler_.progress();
  status_.search_seconds = summary_.search_seconds = scheduler_.search_seconds();
  if (!result.failure) return commit(slice.op, result);
  if (!state.pending.try_emplace(slice.first, PendingFailure{{slice.first, next}, result}).second)
    return commit(slice.op, result);
  if (scheduler_.is_in_triage(slice.op)) return scheduler_.hold(slice.op, slice.first);
  scheduler_.hold(slice.op, state.pending.begin()->first);
  waiting_.insert(slice.op);
}

void Campaign::commit(std::size_t op, const SearchResult& result) {
  OperatorRecord& record = summary_.operators[subjects_[op].name()];
  if (shows_novelty(record.tally, result.tally)) scheduler_.note_novelty(op);
  record.tally += result.tally;
  record.seconds += result.seconds;
  if (tells_arguments_apart(subjects_[op].definition())) {
    record.argument_names.clear();
    for (const Parameter& parameter : subjects_[op].domain().tensor_operator()->schema.parameters)
      record.argument_names.push_back(parameter.is_tensor() ? parameter.name : "");
  }
  for (const Note& note : result.notes) summary_.add_note(note);
  // Each further case would only wait for the same broken compiler.
  if (std::ranges::count(result.notes, NoteKind::kBroken, &Note::kind) != 0 &&
      record.tally.cases_drawn() >= kGroupSize && !record.tally.has_real_pass())
    scheduler_.close(op);
}

std::optional<std::size_t> Campaign::next_triage() const {
  const bool is_over = !scheduler_.has_slices_out() && scheduler_.is_out_of_time();
  for (const std::size_t op : waiting_) {
    if (!options_.budget.cases && scheduler_.has_had_its_turn(op)) continue;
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
  ++status_.shrinking;
  // On a copy: a campaign that is killed meanwhile then repeats the triage from its start.
  KnownFaults known = state.known;
  std::vector<Note> notes;
  // What an earlier deadline left of this very triage.
  std::set<std::string> outdated = cut_short_findings(op, origin);
  const double searched = summary_.operators[subjects_[op].name()].seconds;
  const TriageOptions options{.draw = options_.draw,
                              .shrink_budget = options_.shrink_budget,
                              .shrink_seconds = options_.shrink_seconds.value_or(
                                  std::max(default_shrink_seconds(runner.settings()), searched)),
                              .is_thorough = options_.budget.cases.has_value(),
                              .primitives = options_.primitives,
                              .found =
                                  [&](Reproducer finding) {
                                    outdated.erase(finding.id());
                                    if (!is_tolerated(finding)) investigate(runner, finding);
                                    report(op, std::move(finding), origin);
                                    const std::scoped_lock guard(mutex_);
                                    withdraw(std::exchange(outdated, {}));
                                  },
                              .noted = [&](const Note& note) { notes.push_back(note); }};
  Failure failure = pending->second.result.failure.value();
  std::optional<Outcome> outcome = Outcome::kFailed;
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
  recount_failure(pending->second.result, outcome);
  commit(op, pending->second.result);
  --status_.shrinking;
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
  scheduler_.hold(
      op, state.pending.empty() ? std::nullopt : std::optional(state.pending.begin()->first));
  if (!state.pending.empty()) waiting_.insert(op);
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

bool Campaign::has_failed_fast() const {
  return options_.fail_fast &&
         std::ranges::any_of(summary_.findings, [&](const Reproducer& finding) {
           return severity_of(finding) <= options_.least_severity && !is_tolerated(finding);
         });
}

// To be called while `error` is being handled.
void Campaign::note_harness_error(std::size_t op, const std::exception& error) {
  if (!harness_error_) harness_error_ = std::current_exception();
  const std::string reason = error.what();
  const Note note =
      note_of(subjects_[op].name(), Incident::kHarnessError, {reason.substr(0, reason.find('\n'))});
  summary_.add_note(note);
  if (++operators_[op].harness_errors == 1 && subjects_.size() > 1 && events_.troubled)
    events_.troubled(note);
  if (operators_[op].harness_errors >= kMostHarnessErrors) scheduler_.close(op);
}

void Campaign::close_if_hopeless(std::size_t op) {
  const auto ends_every_call = [](const KnownFault& fault) {
    return fault.trigger.empty() && ends_worker(fault.family);
  };
  if (!options_.budget.cases &&
      std::ranges::any_of(operators_[op].known.settled(), ends_every_call))
    scheduler_.close(op);
}

}  // namespace layoutfuzz
