// Edits of a tensor case that always leave it valid, shared by shrinking and explaining.
#pragma once

#include <functional>
#include <optional>

#include "generators/draw/problem.h"
#include "generators/shrink/probe.h"
#include "generators/shrink/value_kind.h"

namespace layoutfuzz {

using Edit = std::function<void(Call&)>;

class Editor {
 public:
  // What becomes of edits once the probe is exhausted. Shrinking can stop, but explaining must
  // still learn which edits are valid.
  enum class WhenExhausted : std::uint8_t { kRefuseEdits, kKeepEditing };

  // Without a probe, it can only edit.
  Editor(const Operator& op, Probe* probe,
         WhenExhausted when_exhausted = WhenExhausted::kRefuseEdits)
      : op_(op), probe_(probe), when_exhausted_(when_exhausted) {}

  const Operator& op() const { return op_; }
  // Edits the call, and alike the earlier calls that have the same arguments, then repairs them.
  // Nothing when the result is invalid.
  std::optional<Case> apply(const Case& original, const Edit& edit) const;
  // The same for one call alone: an earlier one, or for `before.size()` the failing one.
  std::optional<Case> apply_to(const Case& original, std::size_t call, const Edit& edit) const;

  // Whether a fault shows can be luck of the values and the poison. These are the other draws
  // worth trying before concluding that an edit removed it.
  std::vector<Case> refillings(const Case& original, bool keep_ties) const;
  Edit counting(bool descending) const;
  Edit counting_in(std::size_t tensor) const;
  Edit constant() const;
  // Values as a search draws them: of both signs, and in no order.
  Edit drawn(std::uint64_t seed) const;
  // Gives one tensor the plainest values of a kind.
  std::optional<Case> filled(const Case& original, std::size_t tensor, const ValueKind& kind) const;
  // Whether a failing case stops failing once its values are replaced by counting.
  bool needs_its_values(const Case& failing) const;

  // False also where the answer is unknown. From then on, nothing more is asked of the probe.
  bool fails(const Case& candidate) const;
  // Whether the probe has left some question unanswered.
  bool met_unknown() const { return met_unknown_; }
  // The candidate or a refilling of it, whichever fails first.
  std::optional<Case> failing_form(const std::optional<Case>& candidate,
                                   bool keep_values = false) const;

  Edit resize(std::size_t tensor, int dim, std::int64_t size) const;
  // Shortens a dim alike in every tensor of the same rank, which keeps their differences.
  Edit shorten(std::size_t tensor, int dim, std::int64_t count) const;
  // Takes `count` slices out of a dim, in every tensor that has it.
  Edit cut(std::size_t tensor, int dim, std::int64_t start, std::int64_t count) const;
  // Removes a dim from every tensor that has it, and renumbers the arguments that name dims.
  // With `merge`, the next dim takes over its elements; otherwise the first slice remains.
  Edit drop_dim(const Call& call, std::size_t tensor, int dim, bool merge) const;
  Edit add_leading_dim(const Call& call, std::size_t tensor, std::int64_t size) const;

 private:
  std::optional<Case> completed(Case edited) const;

  const Operator& op_;
  Probe* probe_;
  WhenExhausted when_exhausted_;
  mutable bool met_unknown_ = false;
};

Edit set_poison(Poison poison);
Edit set_argument(std::size_t argument, const Value& value);
Edit set_strides(std::size_t tensor, const Dims& strides);

// The shape of a pointwise operator's result.
Dims broadcast_shape(const Call& call);

}  // namespace layoutfuzz
