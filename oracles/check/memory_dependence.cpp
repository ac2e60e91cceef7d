#include "oracles/check/memory_dependence.h"

namespace layoutfuzz {

std::optional<Kind> dependence_on_memory(const Call& call,
                                         const std::function<bool(const Call&)>& changes_result) {
  Call other = call;
  other.fresh_fill = call.fresh_fill == 0 || call.fresh_fill == kFaintFill ? kLargeFill : 0;
  std::optional<Kind> kind =
      changes_result(other) ? std::optional(Kind::kUnwrittenOutput) : std::nullopt;
  other.fresh_fill = call.fresh_fill;
  for (const Poison poison : {Poison::kHigh, Poison::kLow, Poison::kNaN, Poison::kPattern}) {
    bool differs = false;
    for (const Tensor& tensor : call.tensors) {
      // An extreme integer could be read as an index, and crash a call that did not.
      const Poison mild = poison == Poison::kHigh ? Poison::kPattern : Poison::kZero;
      other.storages[tensor.storage].poison = is_inexact(tensor.dtype) ? poison : mild;
      differs =
          differs || other.storages[tensor.storage].poison != call.storages[tensor.storage].poison;
    }
    if (!kind && differs && changes_result(other)) kind = Kind::kStrayRead;
  }
  // A kernel that is not deterministic changes its result whatever surrounds it.
  constexpr int kRepeats = 8;
  for (int repeat = 0; kind && repeat < kRepeats; ++repeat) {
    if (changes_result(call)) return std::nullopt;
  }
  return kind;
}

}  // namespace layoutfuzz
