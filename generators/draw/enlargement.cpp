#include "generators/draw/enlargement.h"

#include <algorithm>

#include "generators/case/case_json.h"
#include "support/errors.h"

namespace layoutfuzz {
namespace {

// A little past 2^31, so that the last block of rows starts there too.
constexpr std::int64_t kWrappingOffset = (std::int64_t{1} << 31) + (1 << 25);
constexpr std::int64_t kMostEnlargedElements = std::int64_t{1} << 35;
// So many that only an index of the whole tensor wraps, and not one within a tile.
constexpr std::int64_t kStridedRows = 4096;
constexpr std::int64_t kRehearsalFactor = 64;
constexpr std::size_t kMostGrownDims = 4;

struct TensorDim {
  std::size_t tensor;
  int dim;
};

// Where the last slice of a packed tensor starts.
std::int64_t last_slice_of(const Dims& sizes) {
  const auto outer = std::ranges::find_if(sizes, [](std::int64_t size) { return size > 1; });
  return outer == sizes.end() ? 0 : product(sizes) / *outer * (*outer - 1);
}

class Enlarger {
 public:
  Enlarger(const ProblemSource& source, const Problem& small, const ResultSizes& result_sizes)
      : source_(source), small_(small), result_sizes_(result_sizes) {}

  std::optional<Enlargement> packed(ChoiceSource& choices) {
    const std::vector<TensorDim> dims = draw_dims(choices);
    if (dims.empty() || !learn_followers(dims)) return std::nullopt;
    Problem full = small_;
    for (const TensorDim dim : dims) {
      full = grown(full, dim, [&](const Problem& each) { return reach(each) >= kWrappingOffset; });
      if (reach(full) < kWrappingOffset) continue;
      const std::optional<Scale> rehearsal = scale_of(rehearsal_for(full, dims));
      const std::optional<Scale> scale = scale_of(full);
      if (rehearsal && scale) return Enlargement{*rehearsal, *scale};
      break;
    }
    return std::nullopt;
  }

  std::optional<Enlargement> strided(ChoiceSource& choices) {
    const auto tensor = static_cast<std::size_t>(choices.below(std::ssize(small_.call.tensors)));
    if (small_.call.tensors[tensor].layout.rank() < 2) return std::nullopt;
    const TensorDim rows{tensor, 0};
    Problem full = small_;
    if (learn_followers({rows}))
      full =
          grown(full, rows, [&](const Problem& each) { return size(each, rows) >= kStridedRows; });
    if (!scale_of(full)) full = small_;
    // With fewer rows the stride itself would need 64 bits.
    if (size(full, rows) < 3) return std::nullopt;
    const auto rehearsal = stretched(rehearsal_for(full, {rows}), tensor, 0);
    const auto scale = stretched(full, tensor, kWrappingOffset / (size(full, rows) - 1));
    return rehearsal && scale ? std::optional(Enlargement{*rehearsal, *scale}) : std::nullopt;
  }

 private:
  static std::int64_t size(const Problem& problem, TensorDim dim) {
    return problem.call.tensors[dim.tensor].layout.sizes[dim.dim];
  }

  bool follows_result(std::size_t tensor) const { return small_.spec_of(tensor).follows_result(); }

  // Without values. Nothing unless it has the same tensors, and none has shrunk.
  std::optional<Problem> resized(const Problem& from, TensorDim dim, std::int64_t to) const {
    if (to > INT32_MAX || !std::ranges::all_of(small_.op->arguments, &std::string::empty,
                                               &ArgumentSpec::derived_from))
      return std::nullopt;
    Call edited = from.call;
    edited.tensors[dim.tensor].layout.sizes[dim.dim] = to;
    for (std::size_t i = 0; i < edited.tensors.size(); ++i) {
      Tensor& tensor = edited.tensors[i];
      tensor.values = tensor.layout.sizes == small_.call.tensors[i].layout.sizes &&
                              from.rules[i].required == small_.rules[i].required
                          ? small_.call.tensors[i].values
                          : nullptr;
    }
    std::optional<Problem> problem;
    try {
      problem = source_.nearest(edited, kMostEnlargedElements);
    } catch (const InputError&) {
      return std::nullopt;  // The spec's arithmetic is undefined there.
    }
    if (!problem || problem->call.tensors.size() != edited.tensors.size()) return std::nullopt;
    for (std::size_t i = 0; i < edited.tensors.size(); ++i) {
      Tensor& tensor = problem->call.tensors[i];
      const Tensor& own = small_.call.tensors[i];
      if (follows_result(i)) tensor = own;
      if (tensor.dtype != own.dtype ||
          !std::ranges::equal(tensor.layout.sizes, own.layout.sizes, std::greater_equal()))
        return std::nullopt;
    }
    return problem;
  }

  // By the least whole factor that is enough, or else as far as the spec allows.
  Problem grown(const Problem& from, TensorDim dim,
                const std::function<bool(const Problem&)>& is_enough) const {
    const std::int64_t unit = size(from, dim);
    Problem best = from;
    std::int64_t low = 1;
    std::int64_t high = 0;  // Enough, once it is known.
    while (!is_enough(from) && (high == 0 || high - low > 1)) {
      const std::int64_t factor = high == 0 ? 2 * low : (low + high) / 2;
      std::optional<Problem> next = resized(from, dim, unit * factor);
      if (high == 0 && (!next || size(*next, dim) <= size(best, dim))) break;
      const bool suffices = next && is_enough(*next);
      if (suffices || high == 0) best = std::move(next).value();
      (suffices ? high : low) = factor;
    }
    return best;
  }

  // One dim that the spec does not bound, after those that it does.
  std::vector<TensorDim> draw_dims(ChoiceSource& choices) const {
    std::vector<TensorDim> all;
    for (std::size_t i = 0; i < small_.call.tensors.size(); ++i) {
      for (int dim = 0; !follows_result(i) && dim < small_.call.tensors[i].layout.rank(); ++dim)
        all.push_back({i, dim});
    }
    choices.shuffle(all);
    if (choices.percent(60)) std::ranges::stable_sort(all, {}, &TensorDim::dim);
    std::vector<TensorDim> chosen;
    Problem widest = small_;
    const auto is_vast = [&](const Problem& each) { return reach(each) >= kWrappingOffset; };
    for (const TensorDim dim : all) {
      if (chosen.size() == kMostGrownDims) break;
      Problem next = grown(widest, dim, is_vast);
      if (size(next, dim) > size(widest, dim)) chosen.push_back(dim);
      widest = std::move(next);
      if (is_vast(widest) || size(widest, dim) > INT32_MAX / 2) break;
    }
    return chosen;
  }

  // Finds the input dim that each dim of a result grows with, from a call in which each of `dims`
  // has another factor. False if an argument that is shaped like a result has one that it cannot.
  bool learn_followers(const std::vector<TensorDim>& dims) {
    std::optional<Problem> probe = small_;
    for (std::size_t i = 0; probe && i < dims.size(); ++i) {
      Call edited = probe->call;
      Dims sizes = edited.tensors[dims[i].tensor].layout.sizes;
      sizes[dims[i].dim] *= static_cast<std::int64_t>(i) + 2;
      if (!resized(*probe, dims[i], sizes[dims[i].dim])) return false;
      resize_tensor(edited.tensors[dims[i].tensor], sizes);
      probe = source_.repair(edited, Fit::kAsDrawn);
    }
    if (!probe || probe->call.tensors.size() != small_.call.tensors.size()) return false;
    Problem own = small_;
    const std::vector<Dims> before = result_sizes_(own);
    const std::vector<Dims> after = result_sizes_(*probe);
    if (before.empty() || before.size() != after.size()) return false;
    probe_ = std::move(probe);
    for (std::size_t i = 0; i < before.size(); ++i) results_.emplace_back(before[i], after[i]);
    return true;
  }

  // The sizes in `problem` of what had these in the small call and in the probe.
  std::optional<Dims> followed(const Dims& before, const Dims& after,
                               const Problem& problem) const {
    if (before.size() != after.size()) return std::nullopt;
    Dims sizes = before;
    for (std::size_t place = 0; place < sizes.size(); ++place) {
      bool is_known = before[place] == after[place];
      for (std::size_t i = 0; !is_known && i < small_.call.tensors.size(); ++i) {
        for (int dim = 0; !follows_result(i) && dim < small_.call.tensors[i].layout.rank(); ++dim) {
          if (size(small_, {i, dim}) != before[place] ||
              size(probe_.value(), {i, dim}) != after[place])
            continue;
          is_known = true;
          sizes[place] = size(problem, {i, dim});
        }
      }
      if (!is_known) return std::nullopt;
    }
    return sizes;
  }

  std::int64_t reach(const Problem& problem) const {
    std::int64_t most = 0;
    for (const Tensor& tensor : problem.call.tensors)
      most = std::max(most, last_slice_of(tensor.layout.sizes));
    for (const auto& [before, after] : results_)
      most = std::max(most, last_slice_of(followed(before, after, problem).value_or(Dims())));
    return most;
  }

  Problem rehearsal_for(const Problem& full, const std::vector<TensorDim>& dims) const {
    Problem rehearsal = small_;
    for (const TensorDim dim : dims) {
      const std::int64_t factor = dims.size() == 1 ? kRehearsalFactor : 4;
      const std::int64_t wanted = std::min(size(full, dim), factor * size(small_, dim));
      rehearsal =
          grown(rehearsal, dim, [&](const Problem& each) { return size(each, dim) >= wanted; });
    }
    return rehearsal;
  }

  // An index moves with the far end of what it indexes. False if the rules allow no such values.
  bool place_integers(const Problem& problem, std::size_t index, ScaledTensor& scaled) const {
    const Tensor& own = small_.call.tensors[index];
    const ValueRule& rule = problem.rules[index];
    const ValueRule& old = small_.rules[index];
    const bool has_zeros = scaled.layout.sizes != own.layout.sizes;
    if (has_zeros && rule.links_elements()) return false;
    if (is_inexact(own.dtype)) return true;
    if (has_zeros && (rule.nonzero || rule.min.value_or(0) > 0 || rule.max.value_or(0) < 0 ||
                      (!rule.choices.empty() && std::ranges::count(rule.choices, 0) == 0)))
      return false;
    if (rule.min != old.min || rule.choices != old.choices || rule.column_max != old.column_max ||
        rule.max.value_or(0) < old.max.value_or(0))
      return false;
    const double shift = rule.max.value_or(0) - old.max.value_or(0);
    if (shift == 0 && rule.required == old.required) return true;
    for (std::int64_t i = 0; i < own.layout.numel(); ++i) {
      const double value = own.at(i).real();
      const double moved = !rule.required.empty() ? rule.required[i % rule.required.size()]
                           : value < 0 || value == rule.padding ? value
                                                                : value + shift;
      if (std::abs(moved) > std::min(info(own.dtype).highest, 0x1p53)) return false;
      scaled.integers.push_back(static_cast<std::int64_t>(moved));
    }
    return true;
  }

  std::optional<Scale> scale_of(const Problem& problem) const {
    Scale scale;
    for (std::size_t i = 0; i < small_.call.tensors.size(); ++i) {
      const Tensor& own = small_.call.tensors[i];
      const std::optional<Dims> sizes =
          follows_result(i) && probe_
              ? followed(own.layout.sizes, probe_->call.tensors[i].layout.sizes, problem)
              : problem.call.tensors[i].layout.sizes;
      if (!sizes || product(*sizes) > kMaxStorageBytes / element_bytes(own.dtype))
        return std::nullopt;
      if (!place_integers(problem, i,
                          scale.tensors.emplace_back(ScaledTensor{Layout::packed(*sizes)})))
        return std::nullopt;
    }
    for (std::size_t i = 0; i < small_.call.arguments.size(); ++i) {
      if (problem.call.arguments[i].value != small_.call.arguments[i].value)
        scale.arguments.push_back(problem.call.arguments[i]);
    }
    return scale;
  }

  // With a row stride of at least `least`, and aligned as any kernel could wish.
  std::optional<Scale> stretched(Problem problem, std::size_t tensor, std::int64_t least) const {
    std::optional<Scale> scale = scale_of(problem);
    if (!scale) return std::nullopt;
    std::vector<Tensor>& tensors = problem.call.tensors;
    for (std::size_t i = 0; i < tensors.size(); ++i) tensors[i].layout = scale->tensors[i].layout;
    std::int64_t& stride = tensors[tensor].layout.strides[0];
    stride = (std::max(stride, least) / kBaseAlignment + 1) * kBaseAlignment;
    for (std::size_t i = 0; i < tensors.size(); ++i) {
      if (const auto leader = problem.leader_of(i))
        tensors[i].layout.strides = tensors[*leader].layout.strides;
      if (!problem.admits_layout(i) ||
          tensors[i].layout.end() > kMaxStorageBytes / element_bytes(tensors[i].dtype))
        return std::nullopt;
      scale->tensors[i].layout = tensors[i].layout;
    }
    return tensors[tensor].layout.is_contiguous() ? std::nullopt : scale;
  }

  const ProblemSource& source_;
  const Problem& small_;
  const ResultSizes& result_sizes_;
  std::optional<Problem> probe_;
  std::vector<std::pair<Dims, Dims>> results_;  // In the small call, and in the probe.
};

}  // namespace

std::optional<Enlargement> enlarge_past_int32(const ProblemSource& source, const Problem& small,
                                              Growth growth, ChoiceSource& choices,
                                              const ResultSizes& result_sizes) {
  const auto is_empty = [](const Tensor& tensor) { return tensor.values->empty(); };
  if (small.call.tensors.empty() || std::ranges::any_of(small.call.tensors, is_empty))
    return std::nullopt;
  Enlarger enlarger(source, small, result_sizes);
  return growth == Growth::kPacked ? enlarger.packed(choices) : enlarger.strided(choices);
}

}  // namespace layoutfuzz
