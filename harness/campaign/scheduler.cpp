#include "harness/campaign/scheduler.h"

#include <algorithm>
#include <limits>

#include "harness/process/deadline.h"
#include "harness/steering/compile_budget.h"

namespace layoutfuzz {
namespace {

constexpr double kEndless = std::numeric_limits<double>::infinity();
constexpr double kShortestSlice = 0.005;
constexpr std::int64_t kFewestSliceGroups = 16;
constexpr int kOpeningGroups = 2;
// However slow, an operator's opening may take this long, or its fair share if that is longer.
constexpr double kOpeningSeconds = 3;
// While some have had no turn, each gets this part of an equal share, less the usual overrun.
constexpr double kFirstTurnShare = 0.8;
constexpr double kShortestFirstTurn = 1;
// How long a compiler or the reference may overrun a slice once time is up, and before that.
constexpr double kGraceSeconds = 5;
constexpr double kHoggingSeconds = 20;
// Time without novelty weighs this much more than other time.
constexpr double kQuietWeight = 3;
// Another job takes an operator over only when it has had this many times less than the job's own.
constexpr double kMovingCost = 2;
// An operator that compiles goes first until it has this many cases, or has run them for so long.
constexpr std::int64_t kFewestCases = 4 * kGroupSize;
constexpr double kThinSeconds = 1.5;
// One that has neither passed nor failed in so many cases gets that many times less.
constexpr std::int64_t kIdleCases = 16 * kGroupSize;
constexpr double kIdleWeight = 8;
// Among more operators than jobs, further findings in one take this much of the search's time.
constexpr double kFurtherTriageShare = 0.3;
// Under --cases, an operator counts as this much slower for each finding.
constexpr double kSecondsPerFinding = 5;

}  // namespace

Scheduler::Scheduler(const std::vector<ResumePoint>& operators, Budget budget,
                     double search_seconds)
    : budget_(budget), spent_(search_seconds * budget.jobs) {
  std::map<std::string, std::size_t> stems;
  for (const ResumePoint& point : operators) {
    Progress& progress = operators_.emplace_back();
    progress.stem = stems.try_emplace(point.stem, stems.size()).first->second;
    progress.done = point.done;
    progress.seconds = point.seconds;
    progress.yield = point.yield;
    total_cases_ += static_cast<double>(point.done);
    for (const CaseRange& range : point.open) {
      if (range.first < range.last) progress.open[range.first] = range.last;
      total_cases_ += static_cast<double>(range.last - range.first);
    }
  }
  stem_jobs_.resize(stems.size());
}

bool Scheduler::Progress::is_thin() const {
  return yield.compile_seconds > 0 && yield.checked < kFewestCases && jobs == 0 &&
         seconds - yield.compile_seconds < kThinSeconds;
}

bool Scheduler::should_further_triage_wait() const {
  if (is_out_of_time()) return false;
  if (untried() > 0) return true;
  const auto is_waiting = [](const Progress& each) {
    return each.jobs == 0 && each.can_be_dealt();
  };
  if (std::ranges::count_if(operators_, is_waiting) <= budget_.jobs) return false;
  return further_triage_seconds_ > kFurtherTriageShare * spent_ ||
         std::ranges::any_of(
             operators_, [&](const Progress& each) { return is_waiting(each) && each.is_thin(); });
}

double Scheduler::compile_credit(std::size_t op) const {
  return CompileBudget::credit_after(operators_[op].seconds, operators_[op].yield.compile_seconds);
}

double Scheduler::fair_share() const {
  return budget_.seconds.value_or(kEndless) * budget_.jobs / static_cast<double>(operators_.size());
}

std::ptrdiff_t Scheduler::untried() const {
  return std::ranges::count_if(operators_, [](const Progress& each) {
    return each.done == 0 && each.seconds == 0 && each.jobs == 0 && !each.is_closed &&
           !each.open.empty();
  });
}

double Scheduler::opening_seconds(double left) const {
  const double usual = std::max(kOpeningSeconds, fair_share());
  const auto waiting = static_cast<double>(untried());
  if (waiting == 0) return usual;
  const double overrun = first_turns_overrun_ / std::max(first_turns_, 1.0);
  return std::clamp(kFirstTurnShare * left / waiting - overrun, kShortestFirstTurn, usual);
}

bool Scheduler::is_opening(const Progress& progress, double opening) const {
  return progress.done < kOpeningGroups * budget_.group_size && progress.jobs == 0 &&
         progress.seconds < opening;
}

// A slice that overruns, as when it compiles, is charged as it goes.
double Scheduler::unpromised_seconds() const {
  double left = budget_.seconds.value_or(kEndless) * budget_.jobs - spent_;
  for (const auto& [job, assignment] : assignments_)
    left -= std::max(std::min(assignment.slice.seconds, budget_.longest_slice), assignment.age());
  return std::min(left, seconds_left(Stage::kSearching) * budget_.jobs);
}

// The lowest goes first.
Scheduler::Rank Scheduler::rank_of(const Progress& progress, int job, double opening) const {
  const bool is_home = progress.home == job;
  const bool has_busy_form = stem_jobs_[progress.stem] > progress.jobs;
  if (progress.is_in_triage) return {kOpeningGroups + 3, progress.jobs, false, 0};
  if (is_opening(progress, opening)) {
    const int distance = is_home ? 0 : progress.home < 0 ? 1 : 2;
    return {static_cast<int>(progress.done / budget_.group_size), distance, has_busy_form, 0};
  }
  const int tier = kOpeningGroups + (progress.is_thin() ? 0 : progress.jobs > 0 ? 2 : 1);
  // The slowest first, so that the jobs end together; one with a finding has the most triage to
  // come. One job keeps an order that is the same in every run.
  if (!budget_.seconds) {
    return {tier, is_home ? -1 : progress.jobs, has_busy_form,
            budget_.jobs > 1 ? -progress.seconds - kSecondsPerFinding * progress.findings : 0};
  }
  const bool is_idle = progress.yield.checked >= kIdleCases && progress.yield.decided == 0;
  const double used =
      (progress.seconds + kQuietWeight * progress.quiet_seconds) * (is_idle ? kIdleWeight : 1) +
      progress.jobs * Budget().longest_slice;
  return {tier, used / (1 + 0.5 * std::min(progress.findings, 4)) * (is_home ? 1 : kMovingCost),
          false, 0};
}

std::int64_t Scheduler::slice_cases(const Progress& progress, double seconds) const {
  const double rate = static_cast<double>(progress.done) / std::max(progress.seconds, 1e-6);
  const auto expected = static_cast<std::int64_t>(std::min(rate * seconds, 1e9));
  // The cases between two rationed compiles are many and quick.
  if (progress.yield.compile_seconds > 0)
    return std::max(expected, 4 * kFewestSliceGroups * budget_.group_size);
  // A slow operator gets one group, so that two jobs never compile the same one.
  if (expected < budget_.group_size) return budget_.group_size;
  return std::max(expected, kFewestSliceGroups * budget_.group_size);
}

std::optional<Slice> Scheduler::take(int job) {
  const double left = unpromised_seconds();
  if (left <= 0) return std::nullopt;
  const double opening = opening_seconds(left);
  std::optional<std::pair<Rank, std::size_t>> best;
  for (std::size_t op = 0; op < operators_.size(); ++op) {
    const Progress& each = operators_[op];
    if (!each.can_be_dealt()) continue;
    const std::pair candidate(rank_of(each, job, opening), op);
    if (!best || candidate < *best) best = candidate;
  }
  if (!best) return std::nullopt;
  Progress& progress = operators_[best->second];
  const auto [first, end] = *progress.open.begin();
  // Short enough that every operator has several turns.
  double seconds =
      std::min(left, std::clamp(fair_share() / 4, kShortestSlice, budget_.longest_slice));
  const std::int64_t group = budget_.group_size;
  std::int64_t count = group;
  if (is_opening(progress, opening)) {
    seconds = std::max(seconds, std::min({opening - progress.seconds, left / budget_.jobs, 60.0}));
  } else {
    count = slice_cases(progress, seconds);
  }
  const Slice slice{best->second, first, std::min(end, (first + count) / group * group),
                    std::min(seconds, seconds_left(Stage::kSearching))};
  progress.open.erase(first);
  if (slice.last < end) progress.open[slice.last] = end;
  ++progress.jobs;
  ++stem_jobs_[progress.stem];
  progress.home = job;
  assignments_[job] = {slice, {}};
  return slice;
}

void Scheduler::give_back(int job, std::int64_t next, double seconds, const Yield& yield) {
  const Slice slice = assignments_.extract(job).mapped().slice;
  Progress& progress = operators_[slice.op];
  if (next < slice.last) {
    const auto following = progress.open.extract(slice.last);
    progress.open[next] = following ? following.mapped() : slice.last;
  }
  if (progress.seconds == 0) {
    ++first_turns_;
    first_turns_overrun_ += std::max(0.0, seconds - slice.seconds);
  }
  progress.done += next - slice.first;
  progress.seconds += seconds;
  progress.yield.checked += yield.checked;
  progress.yield.decided += yield.decided;
  progress.yield.compile_seconds += yield.compile_seconds;
  progress.quiet_seconds += seconds;
  --progress.jobs;
  --stem_jobs_[progress.stem];
  spent_ += seconds;
}

void Scheduler::hold(std::size_t op, std::optional<std::int64_t> number) {
  operators_[op].held_from = number.value_or(INT64_MAX);
}

void Scheduler::note_finding(std::size_t op) {
  ++operators_[op].findings;
  note_novelty(op);
}

std::vector<CaseRange> Scheduler::unfinished(std::size_t op) const {
  std::vector<CaseRange> ranges;
  for (const auto& [first, last] : operators_[op].open) ranges.push_back({first, last});
  for (const auto& [job, assignment] : assignments_) {
    if (assignment.slice.op == op)
      ranges.push_back({assignment.slice.first, assignment.slice.last});
  }
  std::ranges::sort(ranges, {}, &CaseRange::first);
  return ranges;
}

bool Scheduler::is_overdue(int job) const {
  const auto assignment = assignments_.find(job);
  if (assignment == assignments_.end()) return false;
  const double overrun = assignment->second.age() - assignment->second.slice.seconds;
  if (overrun <= kGraceSeconds) return false;
  return is_out_of_time() ||
         (overrun > std::max(kHoggingSeconds, 3 * fair_share()) && untried() > 0);
}

double Scheduler::progress() const {
  double done = 0;
  for (const Progress& each : operators_) done += static_cast<double>(each.done);
  return std::min(1.0, std::max(done / std::max(total_cases_, 1.0),
                                search_seconds() / budget_.seconds.value_or(kEndless)));
}

}  // namespace layoutfuzz
