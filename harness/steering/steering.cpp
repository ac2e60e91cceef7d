#include "harness/steering/steering.h"

#include <algorithm>
#include <bit>

#include "generators/case/layout_class.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

// The variants of a group share most traits, so this is two or three groups.
constexpr std::int64_t kLeastRefusals = 20;
constexpr std::int64_t kRarestRetry = 256;
constexpr std::int64_t kFreeStreamCalls = 24;
constexpr double kStreamShare = 0.04;

enum Trait : std::uint8_t {
  kDTypeOf,
  kRankOf,
  kClassOf,
  kInnerStrideOf,
  kRowAlignmentOf,
  kRowLengthOf,
  kLikeFirst,
  kValueOf,
  kPlaceOf,
};

// What kernels' own checks look at.
template <class Visit>
void for_each_trait(const Call& call, Visit visit) {
  const auto note = [&](Trait trait, std::size_t argument, std::uint64_t value) {
    visit(combine_seeds(trait + (argument << 8U), value));
  };
  for (std::size_t i = 0; i < call.tensors.size(); ++i) {
    const Tensor& tensor = call.tensors[i];
    const Layout& layout = tensor.layout;
    note(kDTypeOf, tensor.argument, static_cast<std::uint64_t>(tensor.dtype));
    note(kRankOf, tensor.argument, layout.rank());
    note(kInnerStrideOf, tensor.argument, layout.has_unit_inner_stride() ? 1 : 0);
    for (ClassSet rest = classify(call, i); rest != 0; rest &= rest - 1)
      note(kClassOf, tensor.argument, std::countr_zero(rest));
    note(kLikeFirst, tensor.argument,
         (layout.sizes == call.tensors[0].layout.sizes ? 1 : 0) +
             (tensor.dtype == call.tensors[0].dtype ? 2 : 0));
    if (layout.rank() == 0) continue;
    const auto row = static_cast<std::uint64_t>(layout.sizes.back());
    note(kRowAlignmentOf, tensor.argument,
         2 * std::min(std::countr_zero(row), 7) + (std::has_single_bit(row) ? 1 : 0));
    note(kRowLengthOf, tensor.argument, std::bit_width(row));
  }
  const std::int64_t rank = call.tensors.empty() ? 0 : call.tensors[0].layout.rank();
  for (std::size_t i = 0; i < call.arguments.size(); ++i) {
    const Value& value = call.arguments[i].value;
    if (value.is<TensorRef>()) continue;
    const bool is_plain = value.is_none() || value.is<bool>() || value.is<std::string>();
    if (is_plain) note(kValueOf, i, stable_hash(value.repr()));
    const bool is_list = value.is<Value::List>();
    note(kValueOf, i, is_list ? value.list().size() + 2 : value.is_none() ? 0 : 1);
    // A dim, counted from the last.
    const Value& one = is_list && value.list().size() == 1 ? value.list()[0] : value;
    if (one.is<std::int64_t>() && one.integer() >= -rank && one.integer() < rank)
      note(kPlaceOf, i, (rank - 1 - one.integer()) % rank);
  }
}

}  // namespace

bool RefusalSteering::would_refuse(const Call& call, std::int64_t number) const {
  if (total_.accepted == 0) return false;
  // Where few are accepted at all, a trait needs a longer run of refusals to stand out.
  const std::int64_t enough = kLeastRefusals + 4 * total_.refused / total_.accepted;
  std::int64_t most = 0;
  for_each_trait(call, [&](std::uint64_t trait) {
    const auto counts = by_trait_.find(trait);
    if (counts != by_trait_.end() && counts->second.accepted == 0)
      most = std::max(most, counts->second.refused);
  });
  return most >= enough && scramble(number) % std::min(most, kRarestRetry) != 0;
}

void RefusalSteering::learn(const Call& call, const Verdict& verdict) {
  const bool is_refused = verdict.outcome == Outcome::kDeclined;
  // A kernel that refuses nothing pays nothing, and one with nothing to compute checks little.
  if (!is_refused && (total_.refused == 0 || verdict.outcome == Outcome::kInvalid ||
                      verdict.is_hollow || verdict.could_not_run()))
    return;
  const auto count = is_refused ? &Counts::refused : &Counts::accepted;
  ++(total_.*count);
  for_each_trait(call, [&](std::uint64_t trait) { ++(by_trait_[trait].*count); });
}

bool OutsizeBudget::allows(Outsize kind) const {
  // As multiples of the time for ordinary cases.
  constexpr std::array<double, kOutsizeCount> kShares{1, 0.2, 0.45, 0.35};
  // One such case keeps a whole GPU busy for about this long.
  constexpr double kSecondsPastInt32 = 0.4;
  if (kind == Outsize::kPastInt32 && seconds_[0] < kSecondsPastInt32) return false;
  const auto index = static_cast<std::size_t>(kind);
  return seconds_[index] - longest_[index] <= kShares[index] * seconds_[0];
}

void OutsizeBudget::charge(Outsize kind, double seconds) {
  const auto index = static_cast<std::size_t>(kind);
  seconds_[index] += seconds;
  longest_[index] = std::max(longest_[index], seconds);
}

bool StreamBudget::allows(CallMode mode) const {
  return (modes_of(mode) & kStreamModes) == 0 || seconds_ <= kStreamShare * other_seconds_;
}

void StreamBudget::charge(CallMode mode, double seconds) {
  if ((modes_of(mode) & kStreamModes) == 0) {
    other_seconds_ += seconds;
  } else if (++calls_ > kFreeStreamCalls) {
    seconds_ += seconds;
  }
}

bool Steering::is_wasteful(const Call& call, const DrawSettings& settings, Outsize kind,
                           std::int64_t number) const {
  // Under the interpreter, eight layouts of one large grid take as long as fifty other groups.
  constexpr double kLongestInterpretedGroup = 0.1;
  const bool is_slow = settings.is_interpreted && kind == Outsize::kNone &&
                       number % kGroupSize >= 2 && group_seconds > kLongestInterpretedGroup;
  return is_slow || !streams.allows(call.mode) || refusals.would_refuse(call, number);
}

}  // namespace layoutfuzz
