#include "generators/draw/outsize.h"

#include <algorithm>
#include <set>

#include "generators/draw/layouts.h"
#include "generators/draw/magnitudes.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

constexpr int kOutsizeAttempts = 12;
constexpr std::int64_t kLeastLargeDim = 32;

bool is_half(DType dtype) { return dtype == DType::kFloat16 || dtype == DType::kBFloat16; }

// Sizes that differ, or that one tensor has twice.
bool has_large_dims(const Call& call) {
  std::set<std::int64_t> large;
  for (const Tensor& tensor : call.tensors) {
    int own = 0;
    for (const std::int64_t size : tensor.layout.sizes) {
      if (size < kLeastLargeDim) continue;
      large.insert(size);
      if (++own == 2) return true;
    }
  }
  return large.size() > 1;
}

bool has_many_terms(const Call& call) {
  return std::ranges::any_of(
      call.tensors, [](const Tensor& tensor) { return tensor.layout.numel() >= kLeastLongDim; });
}

// A dim that two operands share is the likeliest to be summed over, as in a product.
bool has_shared_long_dim(const Call& call) {
  std::multiset<std::int64_t> sizes;
  for (const Tensor& tensor : call.tensors)
    sizes.insert(tensor.layout.sizes.begin(), tensor.layout.sizes.end());
  return std::ranges::any_of(
      sizes, [&](std::int64_t size) { return size >= kLeastLongDim && sizes.count(size) > 1; });
}

class OutsizeDraw {
 public:
  OutsizeDraw(const ProblemSource& source, const DrawSettings& settings, std::int64_t number,
              const Group::Completion& complete)
      : source_(source),
        settings_(settings),
        complete_(complete),
        choices_(combine_seeds(combine_seeds(settings.seed, ~stable_hash(op_.name())), number)) {}

  std::optional<Call> large_dims() {
    // A sum in chunks needs hundreds of them, which is past the interpreter's limit.
    const bool sums = can_judge_sums() && !settings_.is_interpreted && choices_.percent(35);
    const std::int64_t elements = (sums ? 4 : choices_.pick({1, 1, 1, 2})) * kDefaultMaxElements;
    std::optional<Problem> problem =
        draw({.elements = elements, .large_dims = true, .dtypes = mostly_half(sums ? 100 : 0)},
             has_large_dims);
    return problem ? finish(*problem, sums) : std::nullopt;
  }

  std::optional<Call> long_dim() {
    // Without the interpreter's limit, ordinary cases have long dims too.
    if (!can_judge_sums() && !settings_.is_interpreted) return std::nullopt;
    const bool sums = can_judge_sums() && choices_.percent(75);
    const std::int64_t elements =
        !settings_.is_interpreted ? choices_.pick<std::int64_t>({2100, 8500, 8500, 35'000, 140'000})
        : sums ? choices_.pick<std::int64_t>({2100, 8500, 17'000, 35'000, 70'000})
               : choices_.pick<std::int64_t>({2100, 2100, 2100, 8500, 35'000});
    const DrawLimits limits{
        .elements = elements, .long_dim = true, .dtypes = mostly_half(sums ? 90 : 30)};
    std::optional<Problem> problem;
    if (sums && choices_.percent(70)) problem = draw(limits, has_shared_long_dim);
    if (!problem) problem = draw(limits, has_many_terms);
    return problem ? finish(*problem, sums) : std::nullopt;
  }

  std::optional<Call> past_int32(const ResultSizes& result_sizes) {
    // On the CPU, only the interpreter can leave out the programs in between.
    const bool can_grow = settings_.is_on_gpu || settings_.is_interpreted;
    for (int attempt = 0; attempt < kOutsizeAttempts / 2; ++attempt) {
      // Long rows keep a GPU's grid small.
      const std::int64_t elements = std::min<std::int64_t>(settings_.max_elements, 4200);
      std::optional<Problem> small = draw(
          {.elements = elements, .balanced = true, .dtypes = mostly_half(60)},
          [](const Call&) { return true; }, settings_.max_elements);
      if (!small || !is_completed(*small)) break;
      const Growth growth = can_grow && choices_.percent(60) ? Growth::kPacked : Growth::kStrided;
      auto enlargement = enlarge_past_int32(source_, *small, growth, choices_, result_sizes);
      if (!enlargement) continue;
      enlargement->allows_wide_counts = settings_.large_bytes != 0;
      small->call.mode = CallMode::kPastInt32;
      small->call.enlargement = std::make_shared<const Enlargement>(std::move(*enlargement));
      return std::move(small->call);
    }
    return std::nullopt;
  }

 private:
  bool can_judge_sums() const { return !op_.schema.pointwise && !op_.is_own_reference(); }

  std::int64_t most_elements() const {
    return std::min(settings_.max_outsize_elements, op_.max_elements);
  }

  std::vector<DType> mostly_half(int percent) {
    std::vector<DType> dtypes = dtypes_;
    // Such cases are few, so most get a dtype that nearly every kernel takes.
    const auto is_rare = [](DType dtype) { return dtype != DType::kFloat32 && !is_half(dtype); };
    if (!std::ranges::all_of(dtypes, is_rare) && choices_.percent(85))
      std::erase_if(dtypes, is_rare);
    if (std::ranges::any_of(dtypes, is_half) && choices_.percent(percent))
      std::erase_if(dtypes, std::not_fn(is_half));
    return dtypes;
  }

  std::optional<Problem> draw(DrawLimits limits, bool (*is_wanted)(const Call&),
                              std::optional<std::int64_t> most = {}) {
    limits.elements = std::min(limits.elements, most_elements());
    const DrawRequest request{.limits = std::move(limits),
                              .max_elements = most.value_or(most_elements()),
                              .allowed_dtypes = dtypes_};
    for (int attempt = 0; attempt < kOutsizeAttempts && !dtypes_.empty(); ++attempt) {
      std::optional<Problem> problem = source_.draw(choices_, request);
      if (!problem || !is_wanted(problem->call) || !problem->meets_contracts()) continue;
      problem->fill(ValueStyle::kDistinct, choices_.seed());
      return problem;
    }
    return std::nullopt;
  }

  bool is_completed(Problem& problem) {
    fit_storages(problem.call);
    if (op_.needs_completion() || problem.dead_element_seed) complete_(problem);
    return std::ranges::all_of(problem.call.tensors, [&](const Tensor& tensor) {
      return tensor.layout.numel() <= settings_.max_outsize_elements;
    });
  }

  std::optional<Call> finish(Problem& problem, bool sums) {
    if (sums) draw_terms_of_long_sum(problem, settings_.checks.extreme_values, choices_);
    // The interpreter's ordinary cases are too small for a window or a second page.
    if (!sums && settings_.is_interpreted && settings_.checks.dead_elements &&
        !op_.is_own_reference() && choices_.percent(50))
      problem.ask_for_dead_elements(choices_);
    Call& call = problem.call;
    call.limits_interpreter =
        settings_.is_interpreted && settings_.max_outsize_elements != settings_.max_elements;
    if (!is_completed(problem)) return std::nullopt;
    if (settings_.vary_tuning && choices_.percent(35)) call.tuning = choices_.between(1, 63);
    // Packed, a kernel that is its own reference has only its use of memory checked.
    if (choices_.percent(op_.is_own_reference() ? 70 : 20)) {
      draw_layout(problem, choices_.below(std::ssize(call.tensors)), choices_, 0);
      problem.tie_strides();
    }
    restore_invariants(call);
    return std::move(call);
  }

  const ProblemSource& source_;
  const Operator& op_ = source_.op();
  const DrawSettings& settings_;
  const Group::Completion& complete_;
  std::vector<DType> dtypes_ = usable_dtypes(op_, settings_);
  ChoiceSource choices_;
};

}  // namespace

std::optional<Call> draw_outsize(const ProblemSource& source, const DrawSettings& settings,
                                 Outsize kind, std::int64_t number,
                                 const Group::Completion& complete,
                                 const ResultSizes& result_sizes) {
  OutsizeDraw draw(source, settings, number, complete);
  return kind == Outsize::kPastInt32   ? draw.past_int32(result_sizes)
         : kind == Outsize::kLargeDims ? draw.large_dims()
                                       : draw.long_dim();
}

}  // namespace layoutfuzz
