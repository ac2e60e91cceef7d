#include "harness/supervisor/scheduler.h"

#include <algorithm>

#include "generators/draw/group.h"

namespace layoutfuzz {
namespace {

constexpr double kLongestSlice = 0.5;
constexpr double kShortestSlice = 0.005;
constexpr std::int64_t kFirstSliceCases = 16 * kGroupSize;

}  // namespace

Scheduler::Scheduler(std::size_t operators, Budget budget)
    : budget_(budget),
      operators_(operators, Progress{.open = {{0, budget.cases.value_or(INT64_MAX / 2)}}}) {}

// Short enough that every operator has several turns.
double Scheduler::slice_seconds() const {
  if (!budget_.seconds) return kLongestSlice;
  const double fair_share =
      *budget_.seconds * budget_.jobs / static_cast<double>(operators_.size());
  return std::clamp(fair_share / 4, kShortestSlice, kLongestSlice);
}

// The smallest claim goes first.
double Scheduler::claim_of(std::size_t op, bool is_recent) const {
  const Progress& progress = operators_[op];
  const double used = progress.seconds + progress.jobs * 4 * kLongestSlice;
  // An operator's first group holds its likeliest triggers, so it is finished before all else.
  if (progress.done < kGroupSize && progress.jobs == 0) return is_recent ? -2 : -1;
  return used / (1 + 0.5 * std::min(progress.discoveries, 4)) /
         (is_recent && !budget_.seconds ? 1e9 : 1);
}

std::optional<Slice> Scheduler::take(std::optional<std::size_t> recent) {
  const double left =
      budget_.seconds ? *budget_.seconds * budget_.jobs - spent_ : kLongestSlice + promised_;
  if (left - promised_ <= 0) return std::nullopt;
  std::optional<std::size_t> best;
  for (std::size_t op = 0; op < operators_.size(); ++op) {
    if (!operators_[op].open.empty() &&
        (!best || claim_of(op, op == recent) < claim_of(*best, best == recent)))
      best = op;
  }
  if (!best) return std::nullopt;
  Progress& progress = operators_[*best];
  const auto [first, end] = *progress.open.begin();
  const double seconds = std::min(slice_seconds(), left - promised_);
  const double rate =
      progress.seconds > 0 ? static_cast<double>(progress.done) / progress.seconds : 0;
  const std::int64_t count = std::max(kFirstSliceCases, static_cast<std::int64_t>(rate * seconds));
  const Slice slice{*best, first, std::min(end, (first + count) / kGroupSize * kGroupSize),
                    seconds};
  progress.open.erase(first);
  if (slice.last < end) progress.open[slice.last] = end;
  ++progress.jobs;
  ++slices_out_;
  promised_ += seconds;
  return slice;
}

void Scheduler::give_back(const Slice& slice, std::int64_t next, double seconds) {
  Progress& progress = operators_[slice.op];
  if (next < slice.last) {
    const auto following = progress.open.extract(slice.last);
    progress.open[next] = following ? following.mapped() : slice.last;
  }
  progress.done += next - slice.first;
  progress.seconds += seconds;
  --progress.jobs;
  promised_ = --slices_out_ == 0 ? 0 : promised_ - slice.seconds;
  spent_ += seconds;
}

double Scheduler::progress() const {
  double done = 0;
  for (const Progress& each : operators_) done += static_cast<double>(each.done);
  const double by_cases = budget_.cases ? done / static_cast<double>(*budget_.cases) /
                                              static_cast<double>(operators_.size())
                                        : 0;
  return std::min(1.0,
                  std::max(by_cases, budget_.seconds ? search_seconds() / *budget_.seconds : 0));
}

}  // namespace layoutfuzz
