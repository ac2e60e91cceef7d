#include "generators/draw/group.h"

#include <algorithm>
#include <array>
#include <set>

#include "generators/draw/example_layouts.h"
#include "generators/draw/layouts.h"
#include "generators/draw/magnitudes.h"
#include "generators/draw/schedule.h"
#include "generators/draw/sharing.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

// The first groups stay small, float32 and ordinary: the likeliest triggers at the least cost.
constexpr std::int64_t kPlainGroups = 4;
constexpr std::int64_t kUnnumbered = INT64_MAX;
constexpr int kDrawAttempts = 40;

std::int64_t plain_groups(const DrawSettings& settings) {
  return settings.has_further_variants() ? 1 : kPlainGroups;
}

// The dtype of one of the kSweptDTypes groups. Unlike ones come first.
std::optional<DType> swept_dtype(const Operator& op, const DrawSettings& settings,
                                 std::int64_t number) {
  using enum DType;
  if (!settings.has_further_variants() || number < 1 || number > kSweptDTypes || op.guesswork)
    return std::nullopt;
  const std::vector<DType> usable = usable_dtypes(op, settings);
  for (const DType dtype :
       {kInt64, kFloat16, kBool, kComplex64, kBFloat16, kUInt8, kFloat64, kInt32, kInt8, kInt16}) {
    if (std::count(usable.begin() + 1, usable.end(), dtype) != 0 && --number == 0) return dtype;
  }
  return std::nullopt;
}

DrawLimits draw_limits(const Operator& op, const DrawSettings& settings, ChoiceSource& choices,
                       std::int64_t number) {
  DrawLimits limits{.elements = 256, .dtypes = usable_dtypes(op, settings)};
  if (number < plain_groups(settings)) {
    limits.dtypes.resize(1);
  } else {
    constexpr std::array<std::int64_t, 6> kBudgets{16, 80, 600, 4200, 33'000, INT64_MAX};
    const int budget = choices.weighted({16, 29, 29, 20, 4, 2});
    limits.elements = kBudgets[budget];
    limits.allow_empty = choices.percent(7);
    const int proportions =
        budget >= 3 ? choices.weighted({20, 45, 35}) : choices.weighted({75, 13, 12});
    limits.prefer_long = proportions == 1;
    limits.balanced = proportions == 2;
  }
  limits.elements = std::min({limits.elements, settings.max_elements, op.max_elements});
  return limits;
}

// Only a reference can say what such values should give.
ValueCheck draw_value_check(const Operator& op, const DrawSettings& settings, std::int64_t number,
                            ChoiceSource& choices) {
  if (number < plain_groups(settings) || op.is_own_reference()) return ValueCheck::kNone;
  // A choice made here would shift the rest, and a stored corpus would draw other cases.
  if (number == kUnnumbered) return ValueCheck::kNone;
  const Checks& checks = settings.checks;
  if (checks.extreme_values && is_due(number, 32, choices)) return ValueCheck::kExtremeValues;
  // A Triton kernel gets through few groups.
  const int percent = settings.launches_triton ? 40 : 18;
  return checks.dead_elements && is_due(number, percent, choices) ? ValueCheck::kDeadElements
                                                                  : ValueCheck::kNone;
}

// Whether the unconstrained tensors hold one integer dtype, and no argument converts it.
bool keeps_integers(const Problem& problem) {
  std::set<DType> dtypes;
  for (std::size_t i = 0; i < problem.call.tensors.size(); ++i) {
    const DType dtype = problem.call.tensors[i].dtype;
    if (is_inexact(dtype) || (dtype != DType::kBool && !problem.rules[i].sets_range() &&
                              !problem.spec_of(i).shaped_by_result))
      dtypes.insert(dtype);
  }
  for (const Argument& argument : problem.call.arguments) {
    const Value& value = argument.value;
    if (value.is<double>() || value.is<Number>()) return false;
    if (const auto named = dtype_named_by(value)) dtypes.insert(*named);
  }
  return dtypes.size() == 1 && !is_inexact(*dtypes.begin());
}

// A row of one sign shows a masked lane that was padded with zero, and large integers a path
// through a narrower type. Operators that round get their like from draw_magnitudes().
ValueStyle draw_style(const Problem& problem, ChoiceSource& choices) {
  const Operator& op = *problem.op;
  const bool selects = op.arithmetic == Arithmetic::kExact || op.returns_indices();
  const int one_sign = selects && !op.schema.pointwise ? 7 : 0;
  const int large = selects && keeps_integers(problem) ? 35 : 0;
  return static_cast<ValueStyle>(choices.weighted({70, 17, 13, one_sign, one_sign, large}));
}

}  // namespace

ClassSet undrawable_classes(const ProblemSource& source, ClassSet wanted) {
  constexpr std::int64_t kGroups = 1000;  // The rarest class comes once in about fifty.
  for (std::int64_t number = 0; number < kGroups && wanted != 0; ++number) {
    Group group = Group::numbered(source, {}, number, [](Problem&) {});
    for (std::int64_t index = 0; group.exists() && index < kGroupSize; ++index)
      wanted &= ~classify(group.variant(index));
  }
  return wanted;
}

Group::Group(const ProblemSource& source, DrawSettings settings, ChoiceSource& choices,
             std::int64_t number, const Completion& complete)
    : settings_(std::move(settings)), number_(number) {
  const Operator& op = source.op();
  if (usable_dtypes(op, settings_).empty()) return;
  DrawRequest request{draw_limits(op, settings_, choices, number), settings_.max_elements};
  request.allowed_dtypes = usable_dtypes(op, settings_);
  const ValueCheck check = draw_value_check(op, settings_, number, choices);
  // Of all dtypes, float16 is the one that real values overflow.
  if (check == ValueCheck::kExtremeValues && choices.percent(30) &&
      std::ranges::count(request.limits.dtypes, DType::kFloat16) != 0)
    request.limits.dtypes = {DType::kFloat16};
  const std::optional<DType> swept = swept_dtype(op, settings_, number);
  if (swept) {
    request.limits.dtypes = {*swept};
    request.limits.allow_empty = false;
  }

  for (int attempt = 0; attempt < kDrawAttempts; ++attempt) {
    // The first group of every operator has a (7, 17) input, or the nearest that is valid.
    request.first_shape = number == 0 && attempt < 8 ? std::optional(Dims{7, 17}) : std::nullopt;
    request.number = attempt == 0 && number != kUnnumbered ? std::optional(number) : std::nullopt;
    auto problem = source.draw(choices, request);
    if (problem && problem->meets_contracts() &&
        adopt(std::move(*problem), check, choices, complete))
      break;
    if (attempt == kDrawAttempts / 2 && swept) request.limits.dtypes = request.allowed_dtypes;
    std::int64_t& elements = request.limits.elements;
    if (attempt % 4 == 3) elements = std::max(elements / 2, std::min<std::int64_t>(elements, 32));
  }
}

// Gives a drawn problem its values, and makes it the group's. False if it turns out too large: the
// size of an out= argument is known only once the problem is complete.
bool Group::adopt(Problem problem, ValueCheck check, ChoiceSource& choices,
                  const Completion& complete) {
  const bool plain = number_ < plain_groups(settings_) || !problem.sweep.empty();
  const ValueStyle style = plain || (check != ValueCheck::kNone && problem.call.has_floats())
                               ? ValueStyle::kDistinct
                               : draw_style(problem, choices);
  // A new configuration costs a compile, so most groups keep the first.
  if (settings_.vary_tuning && !plain && choices.percent(35))
    problem.call.tuning = choices.between(1, 63);
  seed_ = choices.seed();
  problem.fill(style, seed_);
  if (!plain && check == ValueCheck::kExtremeValues) draw_magnitudes(problem, choices);
  if (!plain && check == ValueCheck::kDeadElements) problem.ask_for_dead_elements(choices);
  fit_storages(problem.call);
  if (problem.op->needs_completion() || (problem.dead_element_seed && complete)) complete(problem);
  const auto is_too_large = [&](const Tensor& tensor) {
    return tensor.layout.numel() > settings_.max_elements;
  };
  if (std::ranges::any_of(problem.call.tensors, is_too_large)) return false;
  current_ = base_ = std::move(problem);
  return true;
}

// A Triton kernel gets through few groups, and other values cost it no compiling.
bool Group::has_values_of_its_own(std::int64_t index) const {
  return settings_.launches_triton && settings_.checks.extreme_values && number_ > 0 &&
         !base_.op->is_own_reference() && !is_planned() && !base_.op->has_derived_arguments() &&
         combine_seeds(seed_, ~index) % 5 < 2;
}

Group Group::numbered(const ProblemSource& source, const DrawSettings& settings,
                      std::int64_t number, const Completion& complete) {
  ChoiceSource choices(
      combine_seeds(combine_seeds(settings.seed, stable_hash(source.op().name())), number));
  return {source, settings, choices, number, complete};
}

Group Group::from_choices(const ProblemSource& source, const DrawSettings& settings,
                          ChoiceSource& choices, const Completion& complete) {
  return {source, settings, choices, kUnnumbered, complete};
}

const Call& Group::variant(std::int64_t index) {
  // The last variant repeats the layouts before it with new values: the same addresses and strides.
  const bool repeats = index == kGroupSize - 1 && number_ % 4 == 3 &&
                       !base_.op->has_derived_arguments() && base_.sweep.empty();
  ChoiceSource choices(combine_seeds(seed_, repeats ? index - 1 : index));
  current_.call.tensors = base_.call.tensors;
  current_.call.storages = base_.call.storages;
  if (repeats) current_.fill(ValueStyle::kDistinct, seed_ + 1, true);
  if (!repeats && index != 0 && has_values_of_its_own(index)) {
    ChoiceSource own(combine_seeds(~seed_, index));
    current_.fill(ValueStyle::kDistinct, own.seed());
    draw_magnitudes(current_, own);
  }
  if (index < std::ssize(base_.sweep)) {
    lay_out_for_sweep(current_, base_.sweep[index]);
  } else if (index == 0 && base_.given_layouts != nullptr) {
    lay_out_as_given(current_, *base_.given_layouts);
  } else if (index == 0 && number_ < 2 && base_.op->has_example()) {
    (number_ == 0 ? lay_out_as_example : widen_outer_strides)(current_);
  } else if (number_ == 0 && index < kGroupSize) {
    anchor_layouts(index);
  } else if (index != 0) {
    draw_layouts(choices);
  }
  finish(choices);
  current_.call.mode = is_planned()
                           ? CallMode::kPlain
                           : draw_mode(*base_.op, settings_.checks, number_, index, choices);
  return current_.call;
}

const Call& Group::variant(ChoiceSource& choices) {
  current_.call.tensors = base_.call.tensors;
  current_.call.storages = base_.call.storages;
  if (choices.percent(90)) draw_layouts(choices);
  finish(choices);
  current_.call.mode = draw_mode(*base_.op, settings_.checks, 1, 1, choices);
  return current_.call;
}

// Half of the time only one tensor gets a layout, so that one bug does not hide another.
void Group::draw_layouts(ChoiceSource& choices) {
  const std::int64_t count = std::ssize(current_.call.tensors);
  const int spread = choices.weighted({52, 24, 12, 12});
  const std::int64_t chosen = choices.below(count);
  for (std::int64_t i = 0; i < count; ++i) {
    if (spread == 0 ? i != chosen : spread == 2 && i != chosen && choices.percent(50)) continue;
    // Kernels have fast paths for operands that all have one layout.
    if (spread == 3 && imitate_layout(current_, i, choices)) continue;
    draw_layout(current_, i, choices, settings_.large_bytes);
  }
  if (count > 1 && choices.percent(12)) draw_sharing(current_, choices);
}

// For (7, 17): strides (17, 1), (1, 7), (35, 2) at offset 1, and (0, 1). Variants 1 to 3 give them
// to the first tensor; the later ones to the others, or pad and offset a lone tensor.
void Group::anchor_layouts(std::int64_t index) {
  using enum LayoutClass;
  const std::optional<std::size_t> first = base_.op->first_tensor();
  const bool alone = current_.call.tensors.size() == 1;
  constexpr std::array kOfFirst{kPacked, kPermuted, kStepped, kZeroStride,
                                kPacked, kPacked,   kPacked,  kPadded};
  constexpr std::array kOfOthers{kPacked,   kPacked,  kPacked,     kPacked,
                                 kPermuted, kStepped, kZeroStride, kPadded};
  constexpr std::array kOfLone{kPacked, kPermuted,    kStepped, kZeroStride,
                               kOffset, kOverlapping, kPacked,  kPadded};
  for (std::size_t i = 0; i < current_.call.tensors.size(); ++i) {
    Tensor& tensor = current_.call.tensors[i];
    const Dims sizes = tensor.layout.sizes;
    const LayoutClass wanted = (alone                      ? kOfLone
                                : tensor.argument == first ? kOfFirst
                                                           : kOfOthers)[index];
    tensor.layout = typical_layout(sizes, wanted, wanted == kZeroStride ? 1 : 0);
    if (wanted == kStepped && !sizes.empty()) {
      Dims buffer = sizes;
      buffer.back() = 2 * buffer.back() + 1;
      tensor.layout.strides = Layout::packed(buffer).strides;
      tensor.layout.strides.back() = 2;
    }
    if (wanted == kStepped || wanted == kOffset) tensor.layout.offset = 1;
    if (!current_.admits_layout(i)) tensor.layout = Layout::packed(sizes);
  }
}

void Group::finish(ChoiceSource& choices) {
  Call& call = current_.call;
  // Whichever of two tied tensors was given strides, both get them.
  for (std::size_t i = 0; i < call.tensors.size(); ++i) {
    const std::optional<std::size_t> leader = current_.leader_of(i);
    if (!leader || !call.tensors[*leader].layout.is_contiguous()) continue;
    const Layout own = call.tensors[*leader].layout;
    call.tensors[*leader].layout.strides = call.tensors[i].layout.strides;
    if (!current_.admits_layout(*leader)) call.tensors[*leader].layout = own;
  }
  current_.tie_strides();
  const auto poison = static_cast<Poison>(choices.weighted({30, 25, 25, 18, 2}));
  call.fresh_fill = choices.pick<std::uint8_t>({kNaNFill, kNaNFill, kLargeFill, kFaintFill});
  const Guard guard = !settings_.guard      ? Guard::kNone
                      : choices.percent(25) ? Guard::kBefore
                                            : Guard::kAfter;
  for (Storage& storage : call.storages) {
    storage.poison = poison;
    storage.guard = guard;
  }
  fit_storages(call);
  for (std::size_t i = 0; guard == Guard::kAfter && i < call.tensors.size(); ++i) {
    // Ending at the guard moves the start, and its alignment.
    if (current_.admits_layout(i)) continue;
    call.storages[call.tensors[i].storage].guard = Guard::kBefore;
    fit_storages(call);
  }
  reconcile_values(call);
}

}  // namespace layoutfuzz
