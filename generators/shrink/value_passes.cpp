#include "generators/shrink/value_passes.h"

#include <algorithm>
#include <cmath>

#include "generators/case/contents.h"

namespace layoutfuzz {
namespace {

constexpr std::int64_t kFewElements = 12;

void try_value_kinds(ShrinkRun& run) {
  for (std::size_t i = 0; i < run.call().tensors.size(); ++i) {
    if (run.call().tensors.size() > 1 && run.attempt_once(run.editor.counting_in(i))) continue;
    for (const ValueKind& kind : kValueKinds) {
      if (run.consider_once(run.editor.filled(run.best(), i, kind))) break;
    }
  }
}

std::vector<Case> refillings_without_specials(ShrinkRun& run) {
  const std::optional<Case> finite = run.editor.apply(run.best(), run.editor.counting(false));
  return finite ? run.editor.refillings(*finite, false) : std::vector<Case>();
}

bool attempt_element(ShrinkRun& run, std::size_t index, std::int64_t position, double value) {
  return run.attempt_once(
      [&](Call& edited) { ValueWriter(edited.tensors[index]).set(position, value); });
}

// Counting values, with the first or else every NaN and infinity left in place.
void isolate_specials(ShrinkRun& run, std::size_t index) {
  const Tensor own = run.call().tensors[index];
  const std::int64_t bytes = element_bytes(own.dtype);
  for (const bool keeps_all : {false, true}) {
    const bool is_accepted = run.attempt_once([&](Call& edited) {
      run.editor.counting_in(index)(edited);
      ValueWriter writer(edited.tensors[index]);
      for (std::int64_t at = 0; at < own.layout.numel(); ++at) {
        if (is_finite(own.at(at))) continue;
        std::copy_n(own.element(at), bytes, writer.element(at));
        if (!keeps_all) break;
      }
    });
    if (is_accepted) return;
  }
}

// Each becomes a small whole number, or else the least round one that is large enough.
void simplify_elements(ShrinkRun& run, std::size_t index) {
  for (std::int64_t at = 0; at < run.layout(index).numel(); ++at) {
    if (attempt_element(run, index, at, static_cast<double>(at + 1))) continue;
    const double own = run.call().tensors[index].at(at).real();
    for (const double round : {2e1, 1e2, 3e2, 1e3, 1e4, 1e6, 1e10, 1e20, 1e30}) {
      if (!std::isfinite(own) || round >= std::abs(own) ||
          attempt_element(run, index, at, std::copysign(round, own)))
        break;
    }
  }
}

}  // namespace

void simplify_values(ShrinkRun& run) {
  if (!run.editor.may_edit(run.best())) return;
  if (run.attempt_once(run.editor.counting(false)) || run.attempt_once(run.editor.counting(true)))
    return;
  const bool special = std::ranges::any_of(run.call().tensors, has_non_finite);
  for (const Case& form :
       run.tries_refillings || special ? refillings_without_specials(run) : std::vector<Case>()) {
    if (run.consider_once(form)) return;
  }
  if (run.attempt_once(run.editor.constant())) return;
  if (run.editor.needs_its_values(run.best())) try_value_kinds(run);
  for (std::size_t i = 0; i < run.call().tensors.size(); ++i) {
    const Tensor& tensor = run.call().tensors[i];
    if (tensor.layout.numel() <= kFewElements && (special || has_large_floats(tensor)))
      simplify_elements(run, i);
    if (run.layout(i).numel() > kFewElements && has_non_finite(run.call().tensors[i]))
      isolate_specials(run, i);
  }
}

}  // namespace layoutfuzz
