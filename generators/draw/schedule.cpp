#include "generators/draw/schedule.h"

#include <algorithm>
#include <bit>

#include "generators/spec/backward.h"

namespace layoutfuzz {
namespace {

constexpr std::int64_t kEarlyGroups = 128;
constexpr std::int64_t kLongestPeriod = 64;
// The kinds of outsize case take turns, and one group in each round keeps its last variant.
constexpr std::int64_t kGroupsPerRound = 4;

// 1 below twice `early`. From there it doubles whenever the number does, up to `longest`.
std::int64_t period_at(std::int64_t number, std::int64_t early, std::int64_t longest) {
  const auto times =
      static_cast<std::uint64_t>(std::clamp<std::int64_t>(number / early, 1, longest));
  return static_cast<std::int64_t>(std::bit_floor(times));
}

// A kernel that declares scratch has said that its backward pass uses things up.
bool can_repeat_backward(const Operator& op) {
  return is_backward_name(op.name()) &&
         std::ranges::count(op.arguments, Role::kScratch, &ArgumentSpec::role) == 0;
}

}  // namespace

Outsize outsize_of(const DrawSettings& settings, std::int64_t case_number) {
  const std::int64_t group = case_number / settings.group_size;
  const std::int64_t variant = case_number % settings.group_size;
  const std::int64_t round = group / kGroupsPerRound;
  const auto if_on = [&](Outsize kind) {
    const bool is_on = kind == Outsize::kPastInt32 ? settings.checks.has(CallMode::kPastInt32)
                                                   : settings.checks.large_dims;
    return is_on ? kind : Outsize::kNone;
  };
  if (variant == kGroupSize - 1 && round > 0) {
    const auto kind = static_cast<Outsize>((group + 1) % kGroupsPerRound);
    // No analysis clears a kernel that is not Triton's, so each such case is run in full.
    const bool is_turn =
        kind == Outsize::kPastInt32 && !settings.launches_triton
            ? round >= 4 && std::has_single_bit(static_cast<std::uint64_t>(round))
            : round % period_at(round, kEarlyGroups / kGroupsPerRound, kLongestPeriod) == 0;
    return is_turn ? if_on(kind) : Outsize::kNone;
  }
  if (group < (settings.is_interpreted ? 1 : kGroupsPerRound) || group >= 2 * kEarlyGroups)
    return Outsize::kNone;
  // The interpreter runs only a few programs of such a case.
  if (variant == 4 && settings.is_interpreted && group < kEarlyGroups / 2)
    return if_on(Outsize::kPastInt32);
  // A search under --time passes over those that it cannot afford.
  if (variant == 5 && settings.is_timed) return if_on(Outsize::kLargeDims);
  return variant == 6 && settings.is_timed ? if_on(Outsize::kLongDim) : Outsize::kNone;
}

bool is_due(std::int64_t group, int percent, ChoiceSource& choices) {
  constexpr std::int64_t kRarest = 16;
  return choices.percent(percent) && choices.below(period_at(group, kEarlyGroups, kRarest)) == 0;
}

CallMode draw_mode(const Operator& op, const Checks& checks, std::int64_t group,
                   std::int64_t variant, ChoiceSource& choices) {
  ModeSet modes = checks.modes & ~modes_of(CallMode::kPlain, CallMode::kPastInt32);
  if (modes == 0 || group == 0) return CallMode::kPlain;
  if (!can_repeat_backward(op)) modes &= ~modes_of(CallMode::kSecondBackward);
  // A fake kernel is mostly right for packed inputs. The other modes need no odd layout.
  if (variant != 0 && checks.has(CallMode::kFakeKernel) && is_due(group, 20, choices))
    return CallMode::kFakeKernel;
  if (modes == 0 || (variant != 0 && !choices.percent(3))) return CallMode::kPlain;
  const std::int64_t count = std::popcount(modes);
  for (std::int64_t skipped = variant == 0 ? (group - 1) % count : choices.below(count);
       skipped > 0; --skipped)
    modes &= modes - 1;
  const auto mode = static_cast<CallMode>(std::countr_zero(modes));
  // Waiting on a stream takes as long as dozens of calls.
  const std::int64_t early = (modes_of(mode) & kStreamModes) != 0 ? kEarlyGroups / 4 : kEarlyGroups;
  return choices.below(period_at(group, early, kLongestPeriod)) == 0 ? mode : CallMode::kPlain;
}

}  // namespace layoutfuzz
