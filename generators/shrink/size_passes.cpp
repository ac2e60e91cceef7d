#include "generators/shrink/size_passes.h"

#include <algorithm>

#include "generators/case/contents.h"

namespace layoutfuzz {
namespace {

// Sizes at which behaviour tends to change: 1, 2, 3, 4, 5, 8, 9, 16, 17, ... below `size`.
Dims ladder_below(std::int64_t size) {
  Dims ladder{1, 2, 3};
  for (std::int64_t power = 4; power < size; power *= 2)
    ladder.insert(ladder.end(), {power, power + 1});
  std::erase_if(ladder, [&](std::int64_t rung) { return rung >= size; });
  return ladder;
}

// Tries strides refitted to the new size first, then the old strides, which keep the addresses.
bool attempt_size(ShrinkRun& run, std::size_t tensor, int dim, std::int64_t size) {
  if (!run.has_dim(tensor, dim)) return false;
  const Edit resize = resize_dim(tensor, dim, size);
  if (run.attempt(resize)) return true;
  const Layout old = run.layout(tensor);
  const auto with_span = [&](std::int64_t span) {
    return run.attempt_once([&](Call& edited) {
      resize(edited);
      edited.tensors[tensor].layout.strides = old.strides;
      edited.tensors[tensor].layout.stretch_to_span(span);
    });
  };
  return (!old.is_contiguous() && with_span(0)) || (may_need_span(old) && with_span(old.span()));
}

// A fault may need one operand to be longer than another.
bool shorten_all(ShrinkRun& run, std::size_t tensor, int dim) {
  const std::int64_t size = run.layout(tensor).sizes[dim];
  const auto is_a_little_longer = [&](const Tensor& other) {
    return other.layout.rank() == run.layout(tensor).rank() && other.layout.sizes[dim] > size &&
           other.layout.sizes[dim] < 2 * size;
  };
  return size > 1 && std::ranges::any_of(run.call().tensors, is_a_little_longer) &&
         (run.attempt(shorten_dim(tensor, dim, size - 1)) ||
          run.attempt(shorten_dim(tensor, dim, size - 2)));
}

void lower_size(ShrinkRun& run, std::size_t tensor, int dim) {
  const std::int64_t size = run.layout(tensor).sizes[dim];
  if (size == 0 && (attempt_size(run, tensor, dim, 1) || attempt_size(run, tensor, dim, 2))) return;
  const Dims ladder = ladder_below(size);
  constexpr std::size_t kFirstRungs = 3;
  for (std::size_t rung = 0; rung < std::min(ladder.size(), kFirstRungs); ++rung) {
    if (attempt_size(run, tensor, dim, ladder[rung])) return;
  }
  // On a guessed shape, only an even size between two powers of two can show a packed call's fault.
  for (std::int64_t power = 4; run.editor.op().guesswork && power + 2 < size; power *= 2) {
    if (is_packed(run.call()) && attempt_size(run, tensor, dim, power + 2)) return;
  }
  if (shorten_all(run, tensor, dim)) return;
  // Then downwards until two sizes in a row pass, since a power of two often passes on its own.
  int misses = 0;
  for (std::size_t rung = ladder.size(); rung > kFirstRungs && misses < 2; --rung) {
    misses = attempt_size(run, tensor, dim, ladder[rung - 1]) ? 0 : misses + 1;
  }
  if (!run.has_dim(tensor, dim)) return;
  const std::int64_t reached = run.layout(tensor).sizes[dim];
  std::int64_t passing = std::ssize(ladder_below(reached)) > 0 ? ladder_below(reached).back() : 0;
  while (run.has_dim(tensor, dim) && run.layout(tensor).sizes[dim] - passing > 1) {
    const std::int64_t middle = (passing + run.layout(tensor).sizes[dim]) / 2;
    if (!attempt_size(run, tensor, dim, middle)) passing = middle;
  }
}

void cut_parts(ShrinkRun& run, std::size_t tensor, int dim, std::int64_t parts) {
  for (std::int64_t start = 0; run.has_dim(tensor, dim);) {
    const std::int64_t size = run.layout(tensor).sizes[dim];
    const std::int64_t count = (size + parts - 1) / parts;
    if (size < 2 || start + count > size) return;
    if (!run.attempt_once(cut_dim(tensor, dim, start, count))) start += count;
  }
}

}  // namespace

bool may_need_span(const Layout& layout) {
  constexpr std::int64_t kLeastSpan = 1 << 11;  // Of the widest elements, in 16-bit byte offsets.
  return layout.span() >= kLeastSpan && (classify_strides(layout) & kGapped) != 0;
}

// Most faults show at a handful of elements: one leap saves many steps, and many compiles.
void clamp_sizes(ShrinkRun& run) {
  for (const std::int64_t limit : {2, 3, 5}) {
    const Edit clamp = [limit](Call& edited) {
      for (Tensor& tensor : edited.tensors) {
        Dims sizes = tensor.layout.sizes;
        for (std::int64_t& size : sizes) size = std::min(size, limit);
        resize_tensor(tensor, sizes);
      }
    };
    if (run.attempt(clamp)) return;
  }
}

void drop_dims(ShrinkRun& run) {
  for (std::size_t i = 0; i < run.call().tensors.size(); ++i) {
    if (run.layout(i).rank() == 0)
      run.attempt(add_leading_dim(run.editor.problem_of(run.call()), i, 1));
    for (int dim = 0; run.has_dim(i, dim);) {
      const bool dropped =
          run.attempt(drop_dim(run.editor.problem_of(run.call()), i, dim, false)) ||
          (run.has_dim(i, dim + 1) && run.layout(i).sizes[dim] > 1 &&
           run.attempt(drop_dim(run.editor.problem_of(run.call()), i, dim, true)));
      if (!dropped) ++dim;
    }
  }
}

void lower_sizes(ShrinkRun& run) {
  for (std::size_t i = 0; i < run.call().tensors.size(); ++i) {
    for (int dim = 0; run.has_dim(i, dim); ++dim) lower_size(run, i, dim);
  }
}

// A fault may need one size to be a multiple of another, so that neither can be lowered alone.
void lower_multiples(ShrinkRun& run) {
  constexpr int kMostPairs = 4;
  std::vector<std::pair<std::size_t, int>> dims;
  for (std::size_t i = 0; i < run.call().tensors.size(); ++i) {
    for (int dim = 0; run.has_dim(i, dim); ++dim) dims.emplace_back(i, dim);
  }
  int pairs = 0;
  for (const auto& large : dims) {
    for (const auto& small : dims) {
      const std::int64_t size = run.layout(large.first).sizes[large.second];
      const std::int64_t unit = run.layout(small.first).sizes[small.second];
      if (large.first == small.first || unit < 2 || size <= std::max<std::int64_t>(unit, 4) ||
          size % unit != 0)
        continue;
      const auto attempt = [&](std::int64_t ratio, std::int64_t lower) {
        return ratio * lower < size && run.attempt_once([&](Call& edited) {
          resize_dim(large.first, large.second, ratio * lower)(edited);
          resize_dim(small.first, small.second, lower)(edited);
        });
      };
      if (attempt(size / unit, 1) || attempt(size / unit, 2) || attempt(2, unit) ||
          attempt(3, unit) || ++pairs == kMostPairs)
        return;
    }
  }
}

// Where operands broadcast, each has a rank of its own.
void simplify_operand_ranks(ShrinkRun& run) {
  const bool is_pointwise = run.editor.op().schema.pointwise;
  for (std::size_t i = 0; run.call().tensors.size() > 1 && i < run.call().tensors.size(); ++i) {
    // The first operand keeps the rank of a pointwise result, so triggers always name that one.
    const bool is_one_element =
        run.layout(i).rank() > 2 && run.layout(i).numel() == 1 && (i > 0 || !is_pointwise);
    if (is_one_element || run.layout(i).rank() == 0)
      run.attempt([i](Call& edited) { resize_tensor(edited.tensors[i], {1}); });
  }
}

// A fault may need a number of elements, which broadcasting reaches with small operands.
void flatten(ShrinkRun& run) {
  const Dims full = broadcast_shape(run.call());
  const Dims ladder = ladder_below(product(full));
  constexpr std::ptrdiff_t kShortRungs = 3;
  for (auto rung = std::ssize(ladder) - 1;
       full.size() > 1 && rung >= std::max(kShortRungs, std::ssize(ladder) - 2); --rung) {
    const bool flattened = run.attempt([&](Call& edited) {
      for (Tensor& tensor : edited.tensors) resize_tensor(tensor, {ladder[rung]});
    });
    if (flattened) return;
  }
}

// Cropping keeps the first elements, but the values that matter may lie anywhere.
void cut_slices(ShrinkRun& run) {
  const bool all_matter = run.editor.needs_its_values(run.best());
  const auto matters = [&](const Tensor& tensor) {
    return all_matter || has_non_finite(tensor) ||
           !run.editor.op().arguments[tensor.argument].padding.is_none() ||
           (has_ties(tensor) && !tensor.layout.may_overlap());
  };
  constexpr std::int64_t kMostParts = 8;
  for (std::size_t i = 0; i < run.call().tensors.size(); ++i) {
    for (int dim = 0; run.has_dim(i, dim) && matters(run.call().tensors[i]); ++dim) {
      for (std::int64_t parts = 2; parts <= kMostParts; parts *= 2) cut_parts(run, i, dim, parts);
    }
  }
}

}  // namespace layoutfuzz
