#include "generators/draw/layouts.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <span>

namespace layoutfuzz {
namespace {

using enum LayoutClass;

// Gaps are poisoned and checked, so they cost time.
constexpr std::int64_t kMaxDrawnSpan = 1 << 21;
constexpr std::int64_t kMaxDrawnPitch = 1 << 13;

bool is_compact(const Layout& layout) {
  return layout.end() <=
         std::min(std::max(kMaxDrawnSpan, 4 * layout.numel()), (1 << 17) + 32 * layout.numel());
}

// Strides as a program comes by them: permuting, slicing and expanding a dense tensor.
class StrideBuilder {
 public:
  explicit StrideBuilder(const Dims& sizes) : sizes_(sizes), rank_(std::ssize(sizes)) {
    std::iota(order_.begin(), order_.end(), 0);
    step_.fill(1);
    forced_.fill(-1);
  }

  void apply(LayoutClass oddity, ChoiceSource& choices) {
    if (rank_ == 0) return;
    const std::int64_t dim = stepping_dim(choices);
    if (oddity == kPermuted) permute(choices);
    if (oddity == kChannelsLast) move_channels_last();
    if (oddity == kStepped) step(choices.percent(35) ? dim : order_[rank_ - 1], choices);
    if (oddity == kPadded) pad(choices);
    if (oddity == kZeroStride) expand(dim, choices);
    if (oddity == kOverlapping) forced_[dim] = choices.pick({1, 1, 2, 3});
    if (oddity == kHugeStride) pad_[order_[0]] = kHugeGap * choices.pick({1, 2}) + choices.below(2);
    for (std::int64_t each = 0; oddity == kSizeOneStride && each < rank_; ++each) {
      if (sizes_[each] <= 1 && choices.percent(75))
        forced_[each] =
            choices.pick<std::int64_t>({2, 0, 1, 3, 7, 100, 1 << 20, std::int64_t{1} << 32});
    }
  }

  void write_strides(Dims& strides) const {
    std::int64_t extent = 1;
    for (std::int64_t place = rank_ - 1; place >= 0; --place) {
      const int dim = order_[place];
      strides[dim] = forced_[dim] >= 0 ? forced_[dim] : (extent + pad_[dim]) * step_[dim];
      if (forced_[dim] >= 0) continue;
      const std::int64_t last_step = is_cut_off_[dim] ? strides[dim] / step_[dim] : strides[dim];
      extent = strides[dim] * std::max<std::int64_t>(sizes_[dim] - 1, 0) + last_step;
    }
  }

 private:
  std::int64_t stepping_dim(ChoiceSource& choices) const {
    const std::int64_t start = choices.below(rank_);
    for (std::int64_t turn = 0; turn < rank_; ++turn) {
      if (sizes_[(start + turn) % rank_] > 1) return (start + turn) % rank_;
    }
    return start;
  }

  // The buffer may end right after the last element, as when x[:, ::2] has an odd width.
  void step(std::int64_t dim, ChoiceSource& choices) {
    step_[dim] = choices.pick({2, 2, 3, 4, 16});
    is_cut_off_[dim] = sizes_[dim] > 1 && choices.percent(25);
  }

  void permute(ChoiceSource& choices) {
    if (rank_ < 2) return;
    if (!choices.percent(60)) return std::swap(order_[rank_ - 1], order_[rank_ - 2]);
    std::swap(order_[0], order_[choices.between(1, rank_ - 1)]);
    for (std::int64_t i = 1; i + 1 < rank_; ++i)
      std::swap(order_[i], order_[choices.between(i, rank_ - 1)]);
    if (rank_ > 2 && choices.percent(30)) std::swap(order_[0], order_[choices.below(rank_)]);
  }

  void move_channels_last() {
    const int channels = rank_ > 3 ? 1 : 0;
    std::rotate(order_.begin() + channels, order_.begin() + channels + 1, order_.begin() + rank_);
  }

  void pad(ChoiceSource& choices) {
    if (rank_ < 2) return;
    const std::int64_t place = choices.percent(35) ? choices.below(rank_ - 1) : rank_ - 2;
    const std::int64_t width = sizes_[order_[place + 1]];
    // Any pitch at all; else odd ones, aligned ones, and one of three slices of a fused buffer.
    const std::int64_t any_gap = choices.percent(15) ? choices.verbatim(kMaxDrawnPitch) - width : 0;
    pad_[order_[place]] =
        any_gap > 0
            ? any_gap
            : choices.pick<std::int64_t>({1, 3, 2, 8 - width % 8, 64 - width % 64, 2 * width});
  }

  void expand(std::int64_t dim, ChoiceSource& choices) {
    forced_[dim] = 0;
    const int others = choices.weighted({6, 2, 2});
    for (std::int64_t each = 0; each < rank_ && others != 0; ++each) {
      if (others == 2 || choices.percent(40)) forced_[each] = 0;
    }
  }

  const Dims& sizes_;
  std::int64_t rank_;
  std::array<int, kMaxRank> order_{};  // Outermost first.
  std::array<std::int64_t, kMaxRank> step_{}, pad_{}, forced_{};
  std::array<bool, kMaxRank> is_cut_off_{};
};

LayoutClass draw_oddity(const Tensor& tensor, ChoiceSource& choices) {
  const Layout& layout = tensor.layout;
  const int matrix = layout.rank() >= 2 ? 1 : 0;
  const int size_one_dim =
      std::ranges::any_of(layout.sizes, [](std::int64_t size) { return size <= 1; }) ? 1 : 0;
  const int image = layout.rank() == 4 || layout.rank() == 5 ? 1 : 0;
  const int can_negate = is_inexact(tensor.dtype) && element_bytes(tensor.dtype) > 1 ? 1 : 0;
  constexpr std::array kOddities{
      kOffset,        kPermuted,   kChannelsLast, kStepped,      kPadded, kZeroStride, kOverlapping,
      kSizeOneStride, kHugeStride, kMisaligned,   kSpareStorage, kConj,   kNeg};
  return kOddities[choices.weighted({30, 40 * matrix, 24 * image, 30, 30 * matrix, 26, 10 * matrix,
                                     24 * size_one_dim, layout.numel() <= 16 ? 2 : 0, 6, 10,
                                     is_complex(tensor.dtype) ? 36 : 0, 4 * can_negate})];
}

// Stretches the outermost stepping dim so that its last element lies past 2^31.
void stretch(Tensor& tensor, std::int64_t large_bytes) {
  Layout& layout = tensor.layout;
  const auto dim = std::ranges::find_if(layout.sizes, [](std::int64_t size) { return size > 1; }) -
                   layout.sizes.begin();
  if (dim == layout.rank()) return;
  const std::int64_t stride = (std::int64_t{1} << 31) / (layout.sizes[dim] - 1) + layout.end();
  if ((stride * (layout.sizes[dim] - 1) + layout.end()) * element_bytes(tensor.dtype) <=
      large_bytes)
    layout.strides[dim] = stride;
}

void draw_once(Call& call, Tensor& tensor, ChoiceSource& choices) {
  StrideBuilder builder(tensor.layout.sizes);
  for (int left = 1 + choices.weighted({58, 30, 12}); left > 0; --left) {
    const LayoutClass oddity = draw_oddity(tensor, choices);
    if (oddity == kOffset) {
      tensor.layout.offset =
          choices.percent(25) ? choices.between(1, 300) : choices.pick({1, 1, 2, 3, 4, 8, 16, 64});
    } else if (oddity == kMisaligned) {
      call.storages[tensor.storage].misalignment =
          choices.pick({1, 2, 3, 4}) * element_bytes(tensor.dtype);
    } else if (oddity == kSpareStorage) {
      const std::int64_t count = std::max<std::int64_t>(tensor.layout.numel(), 1);
      call.storages[tensor.storage].spare =
          choices.pick<std::int64_t>({1, count, count, 2 * count}) * element_bytes(tensor.dtype);
    } else if (oddity == kConj || oddity == kNeg) {
      (oddity == kConj ? tensor.conj : tensor.neg) = true;
    } else {
      builder.apply(oddity, choices);
    }
  }
  builder.write_strides(tensor.layout.strides);
}

}  // namespace

void draw_layout(Problem& problem, std::size_t tensor, ChoiceSource& choices,
                 std::int64_t large_bytes) {
  Tensor& view = problem.call.tensors[tensor];
  if (large_bytes != 0 && choices.percent(3)) {
    stretch(view, large_bytes);
    if (problem.admits_layout(tensor)) return;
  }
  for (int attempt = 0; attempt < 12; ++attempt) {
    draw_once(problem.call, view, choices);
    if (is_compact(view.layout) && problem.admits_layout(tensor)) return;
    view.layout = Layout::packed(std::move(view.layout.sizes));
    view.conj = view.neg = false;
    problem.call.storages[view.storage] = {};
  }
}

bool imitate_layout(Problem& problem, std::size_t tensor, ChoiceSource& choices) {
  const std::span earlier(problem.call.tensors.data(), tensor);
  Layout& layout = problem.call.tensors[tensor].layout;
  const auto sizes_of = [](const Tensor& each) -> const Dims& { return each.layout.sizes; };
  const auto rank_of = [](const Tensor& each) { return each.layout.rank(); };
  if (const auto twin = std::ranges::find(earlier, layout.sizes, sizes_of); twin != earlier.end()) {
    layout = twin->layout;
  } else {
    const auto same_rank = std::ranges::find(earlier, layout.rank(), rank_of);
    if (same_rank == earlier.end() || choices.percent(25)) return false;
    Layout alike = same_rank->layout.refitted(layout.sizes);
    if (!is_compact(alike)) return false;
    layout = std::move(alike);
  }
  if (problem.admits_layout(tensor)) return true;
  layout = Layout::packed(std::move(layout.sizes));
  return false;
}

Layout typical_layout(const Dims& sizes, LayoutClass stride_class, int variant) {
  const int rank = static_cast<int>(sizes.size());
  Layout layout = Layout::packed(sizes);
  if (rank == 0) return layout;
  if (stride_class == kStepped) {
    for (std::int64_t& stride : layout.strides) stride *= 2 + 3 * variant;
  } else if (stride_class == kPadded) {
    Dims buffer = sizes;
    for (std::int64_t& size : buffer) size += 1 + 2 * variant;
    layout.strides = Layout::packed(buffer).strides;
  } else if (stride_class == kChannelsLast && rank > 2) {
    Dims buffer = sizes;
    std::rotate(buffer.begin() + 1, buffer.begin() + 2, buffer.end());
    layout.strides = Layout::packed(buffer).strides;
    std::rotate(layout.strides.begin() + 1, layout.strides.end() - 1, layout.strides.end());
  } else if (stride_class == kZeroStride) {
    const int dim = variant == 0 ? rank - 1 : 0;
    Dims buffer = sizes;
    buffer[dim] = 1;
    layout.strides = Layout::packed(buffer).strides;
    layout.strides[dim] = 0;
  } else if (stride_class == kOverlapping) {
    layout.strides.assign(rank, 1);
  } else if (stride_class == kPermuted && rank > 1) {
    // Variant 0 reverses every dim; variant 1 swaps the last two.
    const int first = variant == 0 ? 0 : rank - 2;
    Dims reversed = sizes;
    std::reverse(reversed.begin() + first, reversed.end());
    layout.strides = Layout::packed(reversed).strides;
    std::reverse(layout.strides.begin() + first, layout.strides.end());
  }
  return layout;
}

}  // namespace layoutfuzz
