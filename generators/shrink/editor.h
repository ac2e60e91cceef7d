// Edits of a tensor case that always leave it valid, shared by shrinking and explaining.
#pragma once

#include <functional>
#include <optional>

#include "generators/draw/problem.h"
#include "generators/trigger/value_trigger.h"

namespace layoutfuzz {

class Probe;

using Edit = std::function<void(Call&)>;

class Editor {
 public:
  Editor(const Operator& op, Probe* probe) : op_(op), probe_(probe) {}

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

  bool fails(const Case& candidate) const;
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
};

Edit set_poison(Poison poison);
Edit set_argument(std::size_t argument, const Value& value);
Edit set_strides(std::size_t tensor, const Dims& strides);

// The shape of a pointwise operator's result.
Dims broadcast_shape(const Call& call);

// What an argument is when it does not matter: its default, else None or False.
std::optional<Value> baseline_of(const Parameter& parameter);

}  // namespace layoutfuzz
