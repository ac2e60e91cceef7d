#include "harness/process/deadline.h"

#include <algorithm>
#include <array>
#include <limits>

#include "support/stopwatch.h"

namespace layoutfuzz {
namespace {

constexpr double kEndless = std::numeric_limits<double>::infinity();
constexpr double kReservedShare = 0.07;
constexpr double kLongestReserve = 30;
// How much of the reserve is left when each stage ends. The last part is for saving.
constexpr std::array kReserveAfter{1.0, 0.5, 0.1};

const Stopwatch kSinceStart;
// Written only between targets, while no job runs.
int turns = 1;
bool counts_from_turn = false;
double share = kEndless;
double end = kEndless;

}  // namespace

void start_deadline(std::optional<double> seconds) {
  const double now = kSinceStart.seconds();
  share = !seconds ? kEndless : counts_from_turn ? *seconds : (*seconds - now) / turns;
  end = now + share;
}

void begin_turn(int turns_left, bool has_own_deadline) {
  turns = turns_left;
  counts_from_turn = has_own_deadline;
}

double seconds_left(Stage stage) {
  const double reserve = std::clamp(kReservedShare * share, 0.0, kLongestReserve);
  return end - reserve * kReserveAfter[static_cast<std::size_t>(stage)] - kSinceStart.seconds();
}

double deadline_seconds() { return share; }

}  // namespace layoutfuzz
