// Applies edits to a tensor case, keeping it valid, and asks a probe whether the result fails.
// Shrinking and explaining share it.
#pragma once

#include <memory>
#include <optional>

#include "generators/draw/problem_source.h"
#include "generators/shrink/edits.h"
#include "generators/shrink/probe.h"
#include "generators/shrink/value_kind.h"

namespace layoutfuzz {

class Editor {
 public:
  // What becomes of edits once the probe is exhausted. Shrinking can stop, but explaining must
  // still learn which edits are valid. Once time is out too, it may edit only so many elements.
  enum class WhenExhausted : std::uint8_t { kRefuseEdits, kKeepEditing };

  // Without a probe, it can only edit.
  Editor(const ProblemSource& source, Probe* probe,
         WhenExhausted when_exhausted = WhenExhausted::kRefuseEdits)
      : source_(source), probe_(probe), when_exhausted_(when_exhausted) {}

  // One that tells what is valid without asking a worker, and within the same time.
  Editor dry() const;

  const ProblemSource& source() const { return source_; }
  const Operator& op() const { return source_.op(); }
  Problem problem_of(const Call& call) const { return source_.problem_of(call); }

  // Whether one more pass over this case's values is allowed. See WhenExhausted.
  bool may_edit(const Case& original) const;
  // Edits the call, and alike the earlier calls that have the same arguments, then repairs them.
  // Nothing when the result is invalid.
  std::optional<Case> apply(const Case& original, const Edit& edit) const;
  // The same for one call alone: an earlier one, or for `before.size()` the failing one.
  std::optional<Case> apply_to(const Case& original, std::size_t call, const Edit& edit) const;
  std::optional<Case> apply_to_last(const Case& original, const Edit& edit) const {
    return apply_to(original, original.before.size(), edit);
  }

  // Whether a fault shows can be luck of the values and the poison. These are the other draws
  // worth trying before concluding that an edit removed it.
  std::vector<Case> refillings(const Case& original, bool keep_ties) const;
  // Values 1, 2, 3, ... in every tensor, or in one.
  Edit counting(bool descending) const;
  Edit counting_in(std::size_t tensor) const;
  // All ones, in the tensors that have ties.
  Edit constant() const;
  // Values as a search draws them: of both signs, and in no order.
  Edit drawn(std::uint64_t seed) const;
  // Gives the sequences other lengths, which the sizes that depend on them follow.
  Edit with_lengths(Batch batch) const;
  // Gives one tensor the plainest values of a kind.
  std::optional<Case> filled(const Case& original, std::size_t tensor, const ValueKind& kind) const;
  // Whether a failing case stops failing once its values are replaced by counting.
  bool needs_its_values(const Case& failing) const;

  // False also where the answer is unknown. From then on, nothing more is asked of the probe.
  bool fails(const Case& candidate) const;
  // Whether the probe has left some question unanswered.
  bool met_unknown() const { return met_unknown_ || has_given_up(); }
  // Whether an edit was refused because the case is too large for the time that is left.
  bool has_given_up() const;
  // The candidate or a refilling of it, whichever fails first.
  std::optional<Case> failing_form(const std::optional<Case>& candidate,
                                   bool keep_values = false) const;

 private:
  std::optional<Case> edit_one_call(Case edited, std::size_t call, const Edit& edit) const;
  std::optional<Case> completed(Case edited) const;

  const ProblemSource& source_;
  Probe* probe_;
  WhenExhausted when_exhausted_;
  bool is_dry_ = false;
  mutable bool met_unknown_ = false;
  std::shared_ptr<std::int64_t> late_elements_ = std::make_shared<std::int64_t>();
};

}  // namespace layoutfuzz
