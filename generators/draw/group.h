// A group is one logical problem in several layouts, so that its reference is computed once and
// its compiled kernel is reused. Case n of an operator is variant n % group_size of group
// n / group_size, and depends only on the seed, the operator, the settings and n.
#pragma once

#include <functional>

#include "generators/draw/problem_source.h"
#include "generators/draw/settings.h"

namespace layoutfuzz {

// Those of the `wanted` classes that the source never gives, whatever the settings.
ClassSet undrawable_classes(const ProblemSource& source, ClassSet wanted);

// The check of docs/checks.md for which a group's values are drawn, if any.
enum class ValueCheck : std::uint8_t { kNone, kExtremeValues, kDeadElements };

// It must not outlive its source.
class Group {
 public:
  // `complete` fills in what only a worker can compute: out= shapes, derived values and dead
  // elements.
  using Completion = std::function<void(Problem&)>;

  static Group numbered(const ProblemSource& source, const DrawSettings& settings,
                        std::int64_t number, const Completion& complete);
  // From a fuzzer's bytes; draw its variants from the rest of them.
  static Group from_choices(const ProblemSource& source, const DrawSettings& settings,
                            ChoiceSource& choices, const Completion& complete);

  // False when no draw was valid within the size limit.
  bool exists() const { return base_.op != nullptr; }
  // Whether its source chose the layouts, so that no other case may take the place of a variant.
  bool is_planned() const { return !base_.sweep.empty(); }
  // Valid until the next call.
  const Call& variant(std::int64_t index);
  const Call& variant(ChoiceSource& choices);

 private:
  Group(const ProblemSource& source, DrawSettings settings, ChoiceSource& choices,
        std::int64_t number, const Completion& complete);
  bool adopt(Problem problem, ValueCheck check, ChoiceSource& choices, const Completion& complete);
  bool has_values_of_its_own(std::int64_t index) const;
  void draw_layouts(ChoiceSource& choices);
  void anchor_layouts(std::int64_t index);
  void finish(ChoiceSource& choices);

  DrawSettings settings_;
  std::int64_t number_;
  std::uint64_t seed_ = 0;
  Problem base_;
  Problem current_;
};

}  // namespace layoutfuzz
