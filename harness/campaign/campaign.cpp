#include "harness/campaign/campaign.h"

#include <algorithm>
#include <thread>

#include "generators/recorded/definitions.h"
#include "generators/spec/operator.h"
#include "harness/process/deadline.h"
#include "harness/process/interruption.h"
#include "harness/process/memory.h"
#include "support/text.h"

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
      } else if (scheduler_.has_slices_out() || !status_.shrinking.empty()) {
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

SearchRequest Campaign::request_for(const Slice& slice) const {
  const OperatorState& state = operators_[slice.op];
  SearchRequest request{options_.draw,
                        slice.first,
                        slice.last,
                        slice.seconds,
                        !options_.budget.cases,
                        state.known.settled(),
                        scheduler_.compile_credit(slice.op)};
  if (state.known.distrusts_generic) request.draw.checks.generic_kernels = false;
  if (!may_search_past_pending(slice.op)) return request;
  for (const auto& entry : state.pending) {
    for (const Symptom& symptom : entry.second.result.failure.value().verdict.symptoms)
      request.known.push_back({symptom.family(), {}});
  }
  return request;
}

// An operator with a finding may go on while its next failures wait for triage. Further failures of
// their families are then only counted.
bool Campaign::may_search_past_pending(std::size_t op) const {
  const auto is_fatal = [](const auto& entry) {
    return std::ranges::any_of(entry.second.result.failure.value().verdict.symptoms, ends_worker,
                               &Symptom::family);
  };
  return options_.draw.rations_compiling() && scheduler_.has_finding(op) &&
         !scheduler_.is_in_triage(op) && std::ranges::none_of(operators_[op].pending, is_fatal);
}

void Campaign::hold_at_pending(std::size_t op) {
  const auto& pending = operators_[op].pending;
  if (!pending.empty()) waiting_.insert(op);
  const bool is_free = pending.empty() || may_search_past_pending(op);
  scheduler_.hold(op, is_free ? std::nullopt : std::optional(pending.begin()->first));
}

void Campaign::search(int job, const Slice& slice, Runner& runner, Lock& lock) {
  OperatorState& state = operators_[slice.op];
  const Subject& own = subjects_[slice.op];
  const std::int64_t opening =
      options_.sizes->opening_cases(own) / kGroupSize * options_.draw.group_size;
  const bool is_opening = slice.first < opening;
  SearchRequest request = request_for(slice);
  if (is_opening) request.last = std::min(slice.last, opening);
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
  scheduler_.give_back(job, next, result.seconds, Yield::of(result.tally));
  status_.cases += result.tally.cases;
  status_.progress = scheduler_.progress();
  status_.search_seconds = summary_.search_seconds = scheduler_.search_seconds();
  if (!result.failure) return commit(slice.op, result);
  if (!state.pending.try_emplace(slice.first, PendingFailure{{slice.first, next}, result}).second)
    return commit(slice.op, result);
  if (scheduler_.is_in_triage(slice.op)) return scheduler_.hold(slice.op, slice.first);
  hold_at_pending(slice.op);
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
  const Note note = note_of(subjects_[op].name(), Incident::kHarnessError, {first_line(reason)});
  summary_.add_note(note);
  if (++operators_[op].harness_errors == 1 && subjects_.size() > 1 && events_.troubled &&
      told_errors_.insert(note.reason).second)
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
