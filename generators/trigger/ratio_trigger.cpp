#include "generators/trigger/ratio_trigger.h"

#include <algorithm>
#include <bit>

#include "generators/spec/binding.h"
#include "generators/trigger/properties.h"

namespace layoutfuzz {
namespace {

// Each may cost a compilation, even where the first answer rules it out.
constexpr int kMostRatioTrials = 4;
constexpr std::int64_t kLargestRatioSize = 1 << 13;

// A dim of a tensor, or an argument that is a whole number.
struct SizePlace {
  ConditionSubject subject;
  std::size_t index = 0;  // Of the tensor, or of the argument.
  std::int64_t size = 0;  // In the minimal case.

  Edit set_to(std::int64_t other) const {
    return subject.dim ? resize_dim(index, static_cast<int>(*subject.dim), other)
                       : set_argument(index, other);
  }
};

Dims divisors_beside(std::int64_t own) { return {own + 1, 2 * own, 4 * own, 8 * own, own - 1}; }

// Sizes that follow another are left out, so each is named on the argument that leads.
std::vector<SizePlace> free_sizes(const Editor& dry, const Case& minimal) {
  const Call& call = minimal.call;
  const Problem problem = dry.problem_of(call);
  std::vector<SizePlace> places;
  for (std::size_t i = 0; i < call.tensors.size(); ++i) {
    const Tensor& tensor = call.tensors[i];
    const ArgumentSpec& spec = problem.spec_of(i);
    if (!call.arguments[tensor.argument].value.is<TensorRef>() || spec.is_shaped_later() ||
        spec.gradient_of)
      continue;
    for (int dim = 0; dim < tensor.layout.rank(); ++dim)
      places.push_back(
          {ConditionSubject::argument(call.name_of(tensor), dim), i, tensor.layout.sizes[dim]});
  }
  for (std::size_t i = 0; i < call.arguments.size(); ++i) {
    const Argument& argument = call.arguments[i];
    if (argument.value.is<std::int64_t>() && argument.name != kBuilderSeed &&
        !dry.op().arguments[i].is_built() &&
        std::ranges::count(problem.dim_arguments, argument.name) == 0)
      places.push_back({ConditionSubject::argument(argument.name), i, argument.value.integer()});
  }
  std::erase_if(places, [&](const SizePlace& place) {
    const auto moves_to = [&](std::int64_t other) {
      const std::optional<Case> edited = dry.apply(minimal, place.set_to(other));
      return edited && size_in(edited->call, place.subject) != place.size;
    };
    return place.size < 1 || place.size > kLargestRatioSize ||
           std::ranges::none_of(divisors_beside(place.size), moves_to);
  });
  return places;
}

class RatioTrial {
 public:
  RatioTrial(const Editor& editor, const Case& minimal, const SizePlace& size,
             const SizePlace& divisor)
      : editor_(editor), dry_(editor.dry()), minimal_(minimal), size_(size), divisor_(divisor) {}

  bool has_asked() const { return has_asked_; }

  std::optional<Condition> not_multiple() {
    const std::int64_t a = size_.size;
    const std::int64_t b = divisor_.size;
    // Where the spec keeps a dim that long, a small size is no sign of a ratio.
    if (a % b == 0 || (a < b && divisor_.subject.dim && !is_valid(a, b - 1))) return std::nullopt;
    // Twice the divisor at least: that they differ is another cause.
    const std::int64_t whole = first_multiple(b, b, std::max(a, 2 * b), 0);
    const std::int64_t other = other_divisor(
        [&](std::int64_t each) { return first_multiple(b, each, std::max(a, each), each) != 0; });
    if (whole == 0 || other == 0) return std::nullopt;
    // The verdicts swap with the divisor, as far as the two allow.
    const std::int64_t swapped =
        first_multiple(other, other, std::max(a, 2 * other), other % b == 0 ? 0 : b);
    if (!passes(whole, b) || !fails(first_multiple(b, other, std::max(a, other), other), other) ||
        !passes(swapped, other))
      return std::nullopt;
    return condition(Property::kNotMultipleOfSize);
  }

  std::optional<Condition> large_or_uneven() {
    const std::int64_t b = divisor_.size;
    const std::int64_t ratio = (size_.size + b - 1) / b;
    // Equal sizes that are at least as large must pass, or else a size alone is the cause.
    const auto passes_when_equal = [&](std::int64_t size) { return passes(size, size); };
    const std::int64_t other = other_divisor(
        [&](std::int64_t each) { return is_valid(ratio * each, each) && is_valid(each, each); });
    if (ratio < 2 || other == 0 || !is_valid((ratio - 1) * b, b) ||
        !passes_when_equal(is_valid(size_.size, size_.size) ? size_.size : other) ||
        !passes((ratio - 1) * b, b) || !fails(ratio * other, other) ||
        !passes((ratio - 1) * other, other))
      return std::nullopt;
    const auto power = static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(ratio)));
    const std::int64_t next = power == ratio ? ratio + 1 : power;
    if (!is_valid(next * b, b) || fails(next * b, b))
      return condition(Property::kRatioAbove, ratio - 1);
    if (power == ratio || !fails((power + 1) * b, b)) return std::nullopt;
    return condition(Property::kRatioNotPowerOfTwo);
  }

 private:
  std::optional<Case> resized(const Editor& editor, std::int64_t a, std::int64_t b) const {
    if (a < 1 || b < 1 || a > 4 * kLargestRatioSize) return std::nullopt;
    std::optional<Case> edited = editor.apply(minimal_, [&](Call& call) {
      size_.set_to(a)(call);
      divisor_.set_to(b)(call);
    });
    const bool has_them = edited && size_in(edited->call, size_.subject) == a &&
                          size_in(edited->call, divisor_.subject) == b;
    return has_them ? edited : std::nullopt;
  }

  bool is_valid(std::int64_t a, std::int64_t b) const { return resized(dry_, a, b).has_value(); }

  // Nothing for sizes that are not valid, and for an unknown answer.
  std::optional<bool> answer(std::int64_t a, std::int64_t b) {
    const std::optional<Case> edited = is_valid(a, b) ? resized(editor_, a, b) : std::nullopt;
    if (!edited) return std::nullopt;
    has_asked_ = true;
    const bool fails = editor_.failing_form(edited).has_value();
    return editor_.met_unknown() ? std::nullopt : std::optional(fails);
  }
  bool fails(std::int64_t a, std::int64_t b) { return answer(a, b) == true; }
  bool passes(std::int64_t a, std::int64_t b) { return answer(a, b) == false; }

  // The first multiple of `step` from `least` on that is valid beside the divisor, and that
  // `avoided` does not divide; or 0.
  std::int64_t first_multiple(std::int64_t step, std::int64_t divisor, std::int64_t least,
                              std::int64_t avoided) const {
    constexpr std::int64_t kMostSteps = 16;
    const std::int64_t first = (least + step - 1) / step;
    for (std::int64_t count = first; count < first + kMostSteps; ++count) {
      const std::int64_t size = count * step;
      if ((avoided == 0 || size % avoided != 0) && is_valid(size, divisor)) return size;
    }
    return 0;
  }

  std::int64_t other_divisor(const std::function<bool(std::int64_t)>& suits) const {
    for (const std::int64_t other : divisors_beside(divisor_.size)) {
      if (other > 1 && suits(other)) return other;
    }
    return 0;
  }

  Condition condition(Property property, std::int64_t number = 0) const {
    return {.subject = size_.subject,
            .property = property,
            .number = number,
            .divisor = divisor_.subject};
  }

  const Editor& editor_;
  Editor dry_;
  const Case& minimal_;
  const SizePlace& size_;
  const SizePlace& divisor_;
  bool has_asked_ = false;
};

}  // namespace

std::optional<Condition> find_ratio_condition(const Editor& editor, const Case& minimal) {
  if (editor.op().schema.pointwise || editor.met_unknown()) return std::nullopt;
  const std::vector<SizePlace> places = free_sizes(editor.dry(), minimal);
  std::vector<std::pair<const SizePlace*, const SizePlace*>> pairs;
  for (const SizePlace& size : places) {
    for (const SizePlace& divisor : places) {
      if (size.size != divisor.size) pairs.emplace_back(&size, &divisor);
    }
  }
  // Shrinking has left the sizes that matter above 1, and close to each other.
  std::ranges::stable_sort(pairs, {}, [](const auto& pair) {
    const auto& [size, divisor] = pair;
    return std::tuple(size->size < divisor->size, divisor->size == 1,
                      size->subject.name == divisor->subject.name,
                      size->subject.dim != divisor->subject.dim, size->size);
  });
  for (const auto test : {&RatioTrial::not_multiple, &RatioTrial::large_or_uneven}) {
    int trials = 0;
    for (auto pair = pairs.begin(); pair != pairs.end() && trials < kMostRatioTrials; ++pair) {
      RatioTrial trial(editor, minimal, *pair->first, *pair->second);
      if (std::optional<Condition> found = (trial.*test)()) return found;
      trials += trial.has_asked() ? 1 : 0;
    }
  }
  return std::nullopt;
}

bool follows_from_ratio(const Condition& condition, const Condition& ratio, const Call& minimal) {
  const bool is_of_size = condition.subject == ratio.subject;
  if (!ratio.divisor || (!is_of_size && condition.subject != *ratio.divisor)) return false;
  if (condition.property == Property::kLongerThan) {
    // Some size below twice the divisor is no multiple, so a longer one has another reason.
    return is_of_size && (ratio.property != Property::kNotMultipleOfSize ||
                          condition.number < 2 * size_in(minimal, *ratio.divisor).value_or(0));
  }
  return condition.property == Property::kNotPowerOfTwo ||
         condition.property == Property::kMultipleOf || condition.property == Property::kSizeOne ||
         condition.property == Property::kLongerThanOthers ||
         condition.property == Property::kEquals || condition.property == Property::kNotDefault;
}

}  // namespace layoutfuzz
