#include "harness/supervisor/campaign.h"

#include <algorithm>
#include <deque>
#include <thread>

#include "harness/supervisor/interruption.h"
#include "harness/supervisor/stopwatch.h"

namespace layoutfuzz {
namespace {

constexpr auto kWatchInterval = std::chrono::milliseconds(200);
constexpr double kSaveSeconds = 5;

}  // namespace

Campaign::Campaign(Launcher& launcher, std::vector<Subject> subjects, CampaignOptions options,
                   Json environment, CampaignEvents events)
    : launcher_(launcher),
      subjects_(std::move(subjects)),
      options_(std::move(options)),
      events_(std::move(events)),
      scheduler_(subjects_.size(), options_.budget),
      ledgers_(subjects_.size()),
      under_study_(subjects_.size()),
      summary_{.settings = launcher.settings(), .environment = std::move(environment)} {
  for (const Subject& subject : subjects_) summary_.operators[subject.name];
}

Summary Campaign::run(Runner& first) {
  save_summary(options_.out, summary_);
  working_ = options_.budget.jobs;
  {
    std::vector<std::jthread> jobs;
    for (int job = 0; job < options_.budget.jobs; ++job) {
      jobs.emplace_back([this, job, &first] {
        Runner own(launcher_);
        work(job == 0 ? first : own);
      });
    }
    watch();
  }
  summary_.finished = !error_ && interruption() == 0;
  std::ranges::sort(summary_.findings, {}, &Reproducer::id);
  save_summary(options_.out, summary_);
  if (error_) std::rethrow_exception(error_);
  return std::move(summary_);
}

void Campaign::watch() {
  std::unique_lock lock(mutex_);
  Stopwatch since_save;
  while (!changed_.wait_for(lock, kWatchInterval, [&] { return working_ == 0; })) {
    if (events_.progressed) events_.progressed(status_);
    if (since_save.seconds() < kSaveSeconds || error_) continue;
    try {
      save_summary(options_.out, summary_);
    } catch (const InputError&) {
      error_ = std::current_exception();
      stopping_ = true;
    }
    since_save = {};
  }
}

void Campaign::work(Runner& runner) {
  std::exception_ptr error;
  try {
    std::optional<std::size_t> recent;
    while (const std::optional<Slice> slice = next_slice(recent)) {
      recent = slice->op;
      SearchRequest request{options_.draw, slice->first, slice->last, slice->seconds,
                            !options_.budget.cases};
      {
        const std::scoped_lock lock(mutex_);
        request.known = ledgers_[slice->op].known();
      }
      SearchResult result = runner.search(subjects_[slice->op], request);
      // Its cases count as run only once their failure is saved.
      if (result.failure) follow_up(runner, slice->op, std::move(*result.failure));
      record(*slice, result);
    }
  } catch (const Interrupted&) {  // NOLINT(bugprone-empty-catch): run() asks for the signal.
  } catch (...) {
    error = std::current_exception();
  }
  const std::scoped_lock lock(mutex_);
  if (!error_) error_ = error;
  stopping_ = stopping_ || error_ || interruption() != 0;
  --working_;
  changed_.notify_all();
}

std::optional<Slice> Campaign::next_slice(std::optional<std::size_t> recent) {
  std::unique_lock lock(mutex_);
  while (!stopping_) {
    if (auto slice = scheduler_.take(recent)) return slice;
    if (!scheduler_.has_slices_out()) break;
    changed_.wait(lock);
  }
  return std::nullopt;
}

void Campaign::record(const Slice& slice, const SearchResult& result) {
  const std::scoped_lock lock(mutex_);
  scheduler_.give_back(slice, result.next, result.seconds);
  const auto ends_every_call = [](const KnownFault& fault) {
    return fault.trigger == kAnyInput && fault.family <= Kind::kTimeout;
  };
  if (!options_.budget.cases && std::ranges::any_of(ledgers_[slice.op].known(), ends_every_call))
    scheduler_.close(slice.op);
  OperatorRecord& record = summary_.operators[subjects_[slice.op].name];
  record.tally += result.tally;
  record.seconds += result.seconds;
  for (const Note& note : result.notes) summary_.add_note(note);
  status_.cases += result.tally.cases;
  status_.progress = scheduler_.progress();
  status_.search_seconds = summary_.search_seconds = scheduler_.search_seconds();
  changed_.notify_all();
}

void Campaign::follow_up(Runner& runner, std::size_t op, Failure failure) {
  const Subject& subject = subjects_[op];
  const auto is_known = [&](const Reproducer& finding) {
    const std::scoped_lock lock(mutex_);
    return ledgers_[op].covers(finding);
  };
  for (std::deque<Failure> queue{std::move(failure)}; !queue.empty();) {
    Lead lead{queue.front(), leading_family(queue.front().verdict)};
    std::erase_if(queue.front().verdict.symptoms,
                  [&](const Symptom& symptom) { return family_of(symptom.kind) == lead.family; });
    if (queue.front().verdict.symptoms.empty()) queue.pop_front();
    if (!claim(op, lead.failure.input, lead.family)) continue;
    lead.earlier = [&](std::int64_t back) {
      return back > lead.failure.number
                 ? std::nullopt
                 : runner.draw(subject, options_.draw, lead.failure.number - back);
    };
    if (launcher_.settings().device != "cpu") runner.prepare_spare();
    Conclusion conclusion = investigate(runner, subject, lead, options_.shrink_budget, is_known);
    conclude(op, lead.family, conclusion);
    if (conclusion.finding) std::ranges::move(conclusion.others, std::back_inserter(queue));
  }
}

// One job studies an operator at a time, since what it learns may explain the others' failures.
bool Campaign::claim(std::size_t op, const Json& input, Kind family) {
  const std::unique_ptr<Domain> domain = make_domain(subjects_[op].definition);
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return stopping_ || !under_study_[op]; });
  Ledger& ledger = ledgers_[op];
  if (stopping_ || ledger.explains(*domain, input, family) ||
      !ledger.is_worth_study(family, options_.budget.cases ? 8 : 1))
    return false;
  ++status_.shrinking;
  under_study_[op] = true;
  return true;
}

void Campaign::conclude(std::size_t op, Kind family, Conclusion& conclusion) {
  const std::scoped_lock lock(mutex_);
  --status_.shrinking;
  under_study_[op] = false;
  changed_.notify_all();
  if (conclusion.note) summary_.add_note(*conclusion.note);
  const bool is_new = conclusion.finding && !ledgers_[op].covers(*conclusion.finding);
  if (conclusion.finding) ledgers_[op].add(*conclusion.finding);
  if (!is_new) {
    conclusion.finding.reset();
    return ledgers_[op].note_dead_end(family);
  }
  Reproducer& finding = summary_.findings.emplace_back(*conclusion.finding);
  finding.environment = summary_.environment;
  status_.findings = summary_.findings.size();
  scheduler_.reward(op);
  stopping_ = stopping_ || options_.fail_fast;
  if (events_.found) events_.found(finding);
  save_finding(options_.out, finding);
  save_summary(options_.out, summary_);
}

}  // namespace layoutfuzz
