#include "generators/shrink/editor.h"

#include <algorithm>

#include "generators/case/case_json.h"
#include "generators/case/contents.h"
#include "support/json.h"

namespace layoutfuzz {
namespace {

// Hundreds of edits of an ordinary case, in a fraction of a second.
constexpr std::int64_t kMostLateElements = 1 << 21;

bool has_same_tensors(const Call& a, const Call& b) {
  return std::ranges::equal(a.tensors, b.tensors, [](const Tensor& x, const Tensor& y) {
    return x.argument == y.argument && x.layout.sizes == y.layout.sizes;
  });
}

bool edit_and_repair(const ProblemSource& source, Call& call, const Edit& edit) {
  try {
    edit(call);
    std::optional<Problem> repaired = source.repair(call);
    if (repaired) call = std::move(repaired->call);
    return repaired.has_value();
  } catch (const InputError&) {
    return false;  // The edit led where the spec's arithmetic is undefined.
  }
}

// Counting values have their extremes at the ends; this moves them to the middle.
void move_ends_inward(Call& call) {
  for (Tensor& tensor : call.tensors) {
    auto values = std::make_shared<Bytes>(*tensor.values);
    const std::int64_t half = tensor.layout.numel() / 2 * element_bytes(tensor.dtype);
    std::rotate(values->begin(), values->begin() + half, values->end());
    tensor.values = std::move(values);
  }
}

}  // namespace

std::optional<Case> Editor::completed(Case edited) const {
  if (!op().needs_completion() || probe_ == nullptr || is_dry_) return edited;
  const std::optional<Json> json =
      probe_->exhausted() ? std::nullopt : probe_->complete(to_json(edited));
  if (!json && probe_->exhausted()) {
    met_unknown_ = true;
    return edited;  // It is never run, so it may stay incomplete.
  }
  if (!json) return std::nullopt;
  Case whole = case_from_json(*json);
  return problem_of(whole.call).is_valid() ? std::optional(std::move(whole)) : std::nullopt;
}

Editor Editor::dry() const {
  Editor copy = *this;
  copy.is_dry_ = true;
  return copy;
}

bool Editor::has_given_up() const { return *late_elements_ > kMostLateElements; }

bool Editor::may_edit(const Case& original) const {
  if (probe_ == nullptr || !probe_->exhausted()) return true;
  if (when_exhausted_ == WhenExhausted::kRefuseEdits) return false;
  if (!probe_->is_out_of_time()) return true;
  *late_elements_ += original.call.elements();
  for (const Call& earlier : original.before) *late_elements_ += earlier.elements();
  return !has_given_up();
}

std::optional<Case> Editor::apply(const Case& original, const Edit& edit) const {
  if (!may_edit(original)) return std::nullopt;
  Case edited = original;
  for (Call& earlier : edited.before) {
    if (has_same_tensors(earlier, original.call) && !edit_and_repair(source_, earlier, edit))
      return std::nullopt;
  }
  return edit_one_call(std::move(edited), original.before.size(), edit);
}

std::optional<Case> Editor::apply_to(const Case& original, std::size_t call,
                                     const Edit& edit) const {
  return may_edit(original) ? edit_one_call(original, call, edit) : std::nullopt;
}

std::optional<Case> Editor::edit_one_call(Case edited, std::size_t call, const Edit& edit) const {
  if (!edit_and_repair(source_, call < edited.before.size() ? edited.before[call] : edited.call,
                       edit))
    return std::nullopt;
  return completed(std::move(edited));
}

Edit Editor::counting(bool descending) const {
  return [this, descending](Call& call) {
    const Problem problem = problem_of(call);
    double first = 1;
    for (std::size_t i = 0; i < call.tensors.size(); ++i) {
      Tensor& tensor = call.tensors[i];
      const auto last = static_cast<double>(tensor.layout.numel() - 1);
      // Operands start apart, so that swapping or dropping one shows.
      const double start = (is_inexact(tensor.dtype) || !problem.rules[i].max ? first++ : 0);
      tensor.values = counting_values(tensor.dtype, tensor.layout.sizes, problem.rules[i],
                                      descending ? start + last : start, descending ? -1 : 1);
    }
  };
}

Edit Editor::counting_in(std::size_t tensor) const {
  return [this, tensor](Call& call) {
    Call counted = call;
    counting(false)(counted);
    call.tensors[tensor].values = counted.tensors[tensor].values;
  };
}

Edit Editor::constant() const {
  return [this](Call& call) {
    const Problem problem = problem_of(call);
    for (std::size_t i = 0; i < call.tensors.size(); ++i) {
      Tensor& tensor = call.tensors[i];
      if (has_ties(tensor))
        tensor.values = counting_values(tensor.dtype, tensor.layout.sizes, problem.rules[i], 1, 0);
    }
  };
}

Edit Editor::drawn(std::uint64_t seed) const {
  return [this, seed](Call& call) {
    const Problem problem = problem_of(call);
    for (std::size_t i = 0; i < call.tensors.size(); ++i) {
      Tensor& tensor = call.tensors[i];
      tensor.values = draw_values(tensor.dtype, tensor.layout.sizes, problem.rules[i],
                                  ValueStyle::kDistinct, combine_seeds(seed, i));
    }
  };
}

Edit Editor::with_lengths(Batch batch) const {
  return [this, batch = std::move(batch)](Call& call) {
    write_batch(op(), batch, call);
    if (std::optional<Problem> fitted = source_.repair(call, Fit::kLengthsLead))
      call = std::move(fitted->call);
  };
}

std::optional<Case> Editor::filled(const Case& original, std::size_t tensor,
                                   const ValueKind& kind) const {
  if (!may_edit(original)) return std::nullopt;
  const std::shared_ptr<const Bytes> values = kind.plainest_for(original.call.tensors[tensor]);
  if (!values || values->empty()) return std::nullopt;
  std::optional<Case> form =
      apply_to_last(original, [&](Call& call) { call.tensors[tensor].values = values; });
  // Repairing draws other values where the rules forbid these.
  for (std::int64_t i = 0; form && i < form->call.tensors[tensor].layout.numel(); ++i) {
    if (!kind.holds(form->call.tensors[tensor].at(i).real())) return std::nullopt;
  }
  return form;
}

bool Editor::needs_its_values(const Case& failing) const {
  return !failing_form(apply(failing, counting(false)));
}

std::vector<Case> Editor::refillings(const Case& original, bool keep_ties) const {
  std::vector<Case> forms;
  if (!may_edit(original)) return forms;
  const auto add = [&](const Edit& values, Poison poison) {
    auto form = apply_to_last(original, [&](Call& call) {
      values(call);
      set_poison(poison)(call);
      // Fresh memory may happen to hold the right answer, above all a boolean one.
      if (poison == Poison::kHigh) call.fresh_fill = call.fresh_fill == 0 ? kNaNFill : 0;
    });
    if (form) forms.push_back(std::move(*form));
  };
  const bool special = std::ranges::any_of(original.call.tensors, has_non_finite);
  const Edit unchanged = [](Call&) {};
  add(special || keep_ties ? unchanged : counting(false), Poison::kLow);
  add(special || keep_ties ? unchanged : counting(true), Poison::kHigh);
  // Only zero poison reads as false, or as a valid index.
  const auto is_integer = [](const Tensor& tensor) { return !is_inexact(tensor.dtype); };
  const bool has_few_values = std::ranges::any_of(
      op().arguments, [](const ArgumentSpec& spec) { return !spec.choices.is_none(); });
  if (has_few_values || std::ranges::any_of(original.call.tensors, is_integer))
    add(special || keep_ties ? unchanged : counting(true), Poison::kZero);
  // A wrong stride often still finds the right index when the extreme is at an end.
  const auto is_long = [](const Tensor& tensor) { return tensor.layout.numel() > 2; };
  if (!special && !keep_ties && op().returns_indices() &&
      std::ranges::any_of(original.call.tensors, is_long)) {
    const Edit inward = [&](Call& call) {
      counting(false)(call);
      move_ends_inward(call);
    };
    add(inward, Poison::kPattern);
  }
  return forms;
}

bool Editor::fails(const Case& candidate) const {
  if (met_unknown()) return false;
  const ProbeResult result = probe_->run(to_json(candidate));
  met_unknown_ = result == ProbeResult::kUnknown;
  return result == ProbeResult::kFails;
}

std::optional<Case> Editor::failing_form(const std::optional<Case>& candidate,
                                         bool keep_values) const {
  if (!candidate || fails(*candidate)) return candidate;
  if (met_unknown()) return std::nullopt;
  for (Case& form : refillings(*candidate, keep_values)) {
    if (fails(form)) return std::move(form);
  }
  return std::nullopt;
}

}  // namespace layoutfuzz
