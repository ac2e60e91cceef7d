#include "harness/supervisor/campaign.h"

#include <malloc.h>

#include <algorithm>
#include <bit>
#include <thread>

#include "harness/supervisor/interruption.h"
#include "harness/supervisor/memory.h"
#include "harness/supervisor/study.h"

namespace layoutfuzz {
namespace {

constexpr auto kWatchInterval = std::chrono::milliseconds(100);
constexpr double kSaveSeconds = 1;
// The pause after saving, as a multiple of the time that it took.
constexpr double kSavePause = 50;
constexpr double kUrgentSavePause = 10;
constexpr double kLongestSavePause = 10;  // Seconds: a slow disk costs no processor time.
constexpr int kMostMishaps = 3;
constexpr int kFixedCasesPatience = 8;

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
void recount_failure(SearchResult& result, Outcome outcome) {
  const Coverage& coverage = result.failure.value().coverage;
  const auto move = [&](OutcomeCounts& counts) {
    --counts[static_cast<std::size_t>(Outcome::kFailed)];
    ++counts[static_cast<std::size_t>(outcome)];
  };
  move(result.tally.outcomes);
  for (ClassSet rest = coverage.classes; rest != 0; rest &= rest - 1)
    move(result.tally.cells[std::countr_zero(rest)][static_cast<std::size_t>(coverage.dtype)]);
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
      casebooks_(subjects_.size()),
      scheduler_(restore(), options_.budget, summary_.search_seconds) {
  for (std::size_t op = 0; op < subjects_.size(); ++op) close_if_hopeless(op);
  summary_.finished = false;
  status_ = {scheduler_.progress(), summary_.search_seconds, summary_.total().cases,
             summary_.findings.size()};
  stopping_ = has_failed_fast();
}

std::vector<Standing> Campaign::restore() {
  std::vector<Standing> standings;
  for (std::size_t op = 0; op < subjects_.size(); ++op) {
    const std::string& name = subjects_[op].name;
    OperatorRecord& record = summary_.operators[name];
    Checkpoint saved{.open = {options_.shard.share_of(name, options_.budget.cases)}};
    if (!record.checkpoint.is_null())
      saved = within("the checkpoint of " + name,
                     [&] { return checkpoint_from_json(std::exchange(record.checkpoint, {})); });
    casebooks_[op] = {.ledger = std::move(saved.ledger), .origins = std::move(saved.origins)};
    const Tally& tally = record.tally;
    standings.push_back({std::move(saved.open),
                         tally.cases + tally.steered_past + tally.of(Outcome::kInvalid),
                         record.seconds});
  }
  return standings;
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
  summary_.finished = !error_ && !mishap_ && interruption() == 0;
  std::ranges::sort(summary_.findings, {}, &Reproducer::id);
  save(lock);
  if (error_) std::rethrow_exception(error_);
  if (mishap_ && summary_.findings.empty()) std::rethrow_exception(mishap_);
  return std::move(summary_);
}

void Campaign::watch(Lock& lock) {
  Stopwatch since_save;
  double save_seconds = 0;
  while (!changed_.wait_for(lock, kWatchInterval, [&] { return working_ == 0; })) {
    if (events_.progressed) events_.progressed(status_);
    // However long the first case takes, it is better than testing nothing.
    for (int job = 0; job < options_.budget.jobs; ++job)
      overdue_[job] = status_.cases > 0 && scheduler_.is_overdue(job);
    const double pause = has_unsaved_finding_ ? kUrgentSavePause * save_seconds
                                              : std::max(kSaveSeconds, kSavePause * save_seconds);
    if (since_save.seconds() < std::min(pause, kLongestSavePause)) continue;
    const Stopwatch clock;
    save(lock);
    malloc_trim(0);  // A summary of a thousand operators leaves tens of megabytes behind.
    save_seconds = clock.seconds();
    since_save = {};
  }
}

void Campaign::save(Lock& lock) {
  Summary snapshot = summary_;
  for (std::size_t op = 0; op < subjects_.size(); ++op) {
    const Casebook& book = casebooks_[op];
    Checkpoint checkpoint{scheduler_.unfinished(op), book.ledger, book.origins};
    for (const auto& entry : book.parked) checkpoint.open.push_back(entry.second.cases);
    std::erase_if(checkpoint.open,
                  [](const CaseRange& range) { return range.first == range.last; });
    std::ranges::sort(checkpoint.open, {}, &CaseRange::first);
    snapshot.operators[subjects_[op].name].checkpoint = to_json(checkpoint);
  }
  has_unsaved_finding_ = false;
  lock.unlock();
  std::exception_ptr error;
  try {
    save_summary(options_.out, snapshot);
  } catch (const InputError&) {
    error = std::current_exception();
  }
  lock.lock();
  if (error) stop(error);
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
      if (const std::optional<std::size_t> op = next_study()) {
        study(*op, runner, lock);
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
  Casebook& book = casebooks_[slice.op];
  const SearchRequest request{options_.draw,          slice.first,        slice.last, slice.seconds,
                              !options_.budget.cases, book.ledger.known()};
  lock.unlock();
  runner.warm_up();
  lock.lock();
  scheduler_.start(job);
  const Stopwatch clock;
  SearchResult result;
  try {
    lock.unlock();
    result = options_.search(runner, subjects_[slice.op], request);
    lock.lock();
  } catch (const Interrupted&) {
    throw;
  } catch (const std::exception& error) {
    lock.lock();
    note_mishap(slice.op, error);
    // Fixed cases stay open for a resumed run; otherwise the next ones may fare better.
    result = {.next = options_.budget.cases ? slice.first : slice.last, .seconds = clock.seconds()};
    if (options_.budget.cases) scheduler_.close(slice.op);
  }
  overdue_[job] = false;
  // Waiting out a hang is free only while hangs lead somewhere, or --time would bound nothing.
  if (!result.failure || book.ledger.has_dead_end(Kind::kTimeout)) result.seconds += result.waited;
  const std::int64_t next = std::clamp(result.next, slice.first, slice.last);
  scheduler_.give_back(job, next, result.seconds);
  status_.cases += result.tally.cases;
  status_.progress = scheduler_.progress();
  status_.search_seconds = summary_.search_seconds = scheduler_.search_seconds();
  if (!result.failure) return commit(slice.op, result);
  if (!book.parked.try_emplace(slice.first, Stretch{{slice.first, next}, result}).second)
    return commit(slice.op, result);
  if (scheduler_.is_under_study(slice.op)) return scheduler_.hold(slice.op, slice.first);
  scheduler_.hold(slice.op, book.parked.begin()->first);
  waiting_.insert(slice.op);
}

void Campaign::commit(std::size_t op, const SearchResult& result) {
  OperatorRecord& record = summary_.operators[subjects_[op].name];
  if (shows_novelty(record.tally, result.tally)) scheduler_.note_novelty(op);
  record.tally += result.tally;
  record.seconds += result.seconds;
  for (const Note& note : result.notes) summary_.add_note(note);
}

std::optional<std::size_t> Campaign::next_study() const {
  const bool is_over = !scheduler_.has_slices_out() && scheduler_.is_out_of_time();
  for (const std::size_t op : waiting_) {
    if (!options_.budget.cases || is_over || casebooks_[op].mishaps > 0) return op;
    const std::vector<CaseRange> ranges = scheduler_.unfinished(op);
    if (ranges.empty() || ranges[0].first >= casebooks_[op].parked.begin()->first) return op;
  }
  return std::nullopt;
}

// One job studies an operator at a time, since what it learns may explain the parked failures.
void Campaign::study(std::size_t op, Runner& runner, Lock& lock) {
  Casebook& book = casebooks_[op];
  const auto stretch = book.parked.begin();
  const std::int64_t origin = stretch->second.cases.last - 1;
  waiting_.erase(op);
  scheduler_.set_under_study(op, true);
  if (book.parked.size() == 1) scheduler_.hold(op, std::nullopt);
  ++status_.shrinking;
  // On a copy: a campaign that is killed meanwhile then repeats the study from its start.
  Ledger ledger = book.ledger;
  std::vector<Note> notes;
  const Study study{.subject = subjects_[op],
                    .draw = options_.draw,
                    .shrink_budget = options_.shrink_budget,
                    .patience = options_.budget.cases ? kFixedCasesPatience : 1,
                    .found = [&](Reproducer finding) { report(op, std::move(finding), origin); },
                    .noted = [&](const Note& note) { notes.push_back(note); }};
  Failure failure = stretch->second.result.failure.value();
  Outcome outcome = Outcome::kFailed;
  lock.unlock();
  try {
    outcome = study.follow(runner, std::move(failure), ledger);
  } catch (const Interrupted&) {
    // Under --fail-fast, the cases up to the finding still count.
    if (!options_.fail_fast || ledger.known().size() == book.ledger.known().size()) throw;
  } catch (const std::exception& error) {
    const std::scoped_lock guard(mutex_);
    if (error_) throw;
    note_mishap(op, error);
  }
  lock.lock();
  book.ledger = std::move(ledger);
  recount_failure(stretch->second.result, outcome);
  commit(op, stretch->second.result);
  for (const Note& note : notes) summary_.add_note(note);
  book.parked.erase(stretch);
  --status_.shrinking;
  scheduler_.set_under_study(op, false);
  scheduler_.hold(op,
                  book.parked.empty() ? std::nullopt : std::optional(book.parked.begin()->first));
  if (!book.parked.empty()) waiting_.insert(op);
  close_if_hopeless(op);
}

void Campaign::report(std::size_t op, Reproducer finding, std::int64_t origin) {
  const std::scoped_lock lock(mutex_);
  casebooks_[op].origins.try_emplace(finding.id(), origin);
  // It may have been saved before the campaign was resumed.
  if (std::ranges::count(summary_.findings, finding.identity(), &Reproducer::identity) != 0) return;
  if (has_failed_fast()) return;
  finding.environment = summary_.environment;
  try {
    save_finding(options_.out, finding);
  } catch (const InputError&) {
    if (events_.found) events_.found(finding);  // The terminal is all that is left.
    stop(std::current_exception());
    throw;
  }
  if (events_.found) events_.found(finding);
  summary_.findings.push_back(std::move(finding));
  status_.findings = summary_.findings.size();
  has_unsaved_finding_ = true;
  scheduler_.note_finding(op);
  if (has_failed_fast()) stop(nullptr);
}

bool Campaign::has_failed_fast() const {
  return options_.fail_fast &&
         std::ranges::any_of(summary_.findings, [&](const Reproducer& finding) {
           return !options_.is_tolerated || !options_.is_tolerated(finding);
         });
}

// To be called while `error` is being handled.
void Campaign::note_mishap(std::size_t op, const std::exception& error) {
  if (!mishap_) mishap_ = std::current_exception();
  const std::string reason = error.what();
  const Note note{subjects_[op].name, "could_not_test", reason.substr(0, reason.find('\n')), 1};
  summary_.add_note(note);
  if (++casebooks_[op].mishaps == 1 && subjects_.size() > 1 && events_.troubled)
    events_.troubled(note);
  if (casebooks_[op].mishaps >= kMostMishaps) scheduler_.close(op);
}

void Campaign::close_if_hopeless(std::size_t op) {
  const auto ends_every_call = [](const KnownFault& fault) {
    return fault.trigger == kAnyInput && fault.family <= Kind::kTimeout;
  };
  if (!options_.budget.cases && std::ranges::any_of(casebooks_[op].ledger.known(), ends_every_call))
    scheduler_.close(op);
}

}  // namespace layoutfuzz
