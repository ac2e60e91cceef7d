#include "harness/campaign/scheduler.h"

#include <algorithm>
#include <limits>

#include "generators/draw/group.h"
#include "harness/process/deadline.h"

namespace layoutfuzz {
namespace {

constexpr double kEndless = std::numeric_limits<double>::infinity();
constexpr double kShortestSlice = 0.005;
constexpr std::int64_t kFewestSliceCases = 16 * kGroupSize;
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

}  // namespace

Scheduler::Scheduler(const std::vector<ResumePoint>& operators, Budget budget,
                     double search_seconds)
    : budget_(budget), spent_(search_seconds * budget.jobs) {
  for (const ResumePoint& point : operators) {
    Progress& progress = operators_.emplace_back();
    progress.done = point.done;
    progress.seconds = point.seconds;
    total_cases_ += static_cast<double>(point.done);
    for (const CaseRange& range : point.open) {
      if (range.first < range.last) progress.open[range.first] = range.last;
      total_cases_ += static_cast<double>(range.last - range.first);
    }
  }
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

bool Scheduler::is_opening(const Progress& progress, double opening) {
  return progress.done < kOpeningGroups * kGroupSize && progress.jobs == 0 &&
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
Scheduler::Rank Scheduler::rank_of(const Progress& progress, int job, double opening,
                                   bool is_timed) {
  const bool is_home = progress.home == job;
  if (progress.is_in_triage) return {kOpeningGroups + 2, progress.jobs};
  if (is_opening(progress, opening))
    return {static_cast<int>(progress.done / kGroupSize), is_home ? 0 : progress.home < 0 ? 1 : 2};
  const int tier = kOpeningGroups + (progress.jobs > 0 ? 1 : 0);
  if (!is_timed) return {tier, is_home ? -1 : progress.jobs};
  const double used = progress.seconds + kQuietWeight * progress.quiet_seconds +
                      progress.jobs * Budget().longest_slice;
  return {tier, used / (1 + 0.5 * std::min(progress.findings, 4)) * (is_home ? 1 : kMovingCost)};
}

std::optional<Slice> Scheduler::take(int job) {
  const double left = unpromised_seconds();
  if (left <= 0) return std::nullopt;
  const double opening = opening_seconds(left);
  std::optional<std::pair<Rank, std::size_t>> best;
  for (std::size_t op = 0; op < operators_.size(); ++op) {
    const Progress& each = operators_[op];
    if (each.is_closed || each.open.empty() || each.open.begin()->first >= each.held_from) continue;
    const std::pair candidate(rank_of(each, job, opening, budget_.seconds.has_value()), op);
    if (!best || candidate < *best) best = candidate;
  }
  if (!best) return std::nullopt;
  Progress& progress = operators_[best->second];
  const auto [first, end] = *progress.open.begin();
  // Short enough that every operator has several turns.
  double seconds =
      std::min(left, std::clamp(fair_share() / 4, kShortestSlice, budget_.longest_slice));
  std::int64_t count = kGroupSize;
  if (is_opening(progress, opening)) {
    seconds = std::max(seconds, std::min({opening - progress.seconds, left / budget_.jobs, 60.0}));
  } else {
    const double rate = static_cast<double>(progress.done) / std::max(progress.seconds, 1e-6);
    // A slow operator gets one group, so that two jobs never compile the same one.
    count = std::max(rate * seconds < kGroupSize ? kGroupSize : kFewestSliceCases,
                     static_cast<std::int64_t>(std::min(rate * seconds, 1e9)));
  }
  const Slice slice{best->second, first, std::min(end, (first + count) / kGroupSize * kGroupSize),
                    std::min(seconds, seconds_left(Stage::kSearching))};
  progress.open.erase(first);
  if (slice.last < end) progress.open[slice.last] = end;
  ++progress.jobs;
  progress.home = job;
  assignments_[job] = {slice, {}};
  return slice;
}

void Scheduler::give_back(int job, std::int64_t next, double seconds) {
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
  progress.quiet_seconds += seconds;
  --progress.jobs;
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
