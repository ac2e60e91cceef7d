#include "generators/recorded/recorded_source.h"

#include <algorithm>
#include <array>
#include <bit>

#include "generators/case/same_bytes.h"
#include "generators/draw/group.h"
#include "generators/draw/layouts.h"
#include "generators/recorded/recorded_values.h"

namespace layoutfuzz {
namespace {

// Those that show the most come first.
constexpr std::array kSweptClasses{LayoutClass::kStepped, LayoutClass::kPermuted,
                                   LayoutClass::kPadded, LayoutClass::kZeroStride,
                                   LayoutClass::kOffset};
constexpr std::size_t kMostPlannedGroups = 24;
constexpr std::int64_t kDrawnElements = 33'000;
constexpr std::int64_t kInterpretedElements = 256;
constexpr std::int64_t kLongestInterpretedSize = 64;
constexpr std::int64_t kGroupsPerCostlyCall = 64;

bool can_have(const Problem& problem, SweepStep step) {
  if (problem.spec_of(step.tensor).gradient_of) return true;  // Its shape is not known yet.
  const Layout layout =
      typical_layout(problem.call.tensors[step.tensor].layout.sizes, step.layout_class);
  return step.layout_class == LayoutClass::kOffset ||
         ((classify_strides(layout) & set_of(step.layout_class)) != 0 &&
          (!layout.may_overlap() || !problem.is_written(step.tensor)));
}

// The tensors of a list are mostly handled alike.
bool is_inside_list(const Call& call, std::size_t tensor) {
  return tensor > 0 && tensor + 1 < call.tensors.size() &&
         call.tensors[tensor - 1].argument == call.tensors[tensor + 1].argument;
}

}  // namespace

RecordedSource::RecordedSource(const Json& definition)
    : spec_(make_operator(definition)), part_(recorded_part_of(definition)) {
  std::vector<std::string> swept;
  for (const bool is_cheap : {true, false}) {
    for (std::size_t call = 0; call < part_.entry.calls.size(); ++call) {
      if (part_.is_cheap(part_.entry.calls[call]) != is_cheap) continue;
      if (is_cheap && plan_.empty()) plan_.push_back({call});
      if (is_cheap || op().guesswork) plan_sweep(call, swept);
    }
    if (is_cheap) opening_groups_ = std::ssize(plan_);
  }
}

void RecordedSource::plan_sweep(std::size_t call, std::vector<std::string>& swept) {
  // Only which dims step matters here, and a recorded call may be too large to lay out.
  Problem problem{.op = &op(), .call = part_.entry.calls[call].call};
  for (Tensor& tensor : problem.call.tensors) {
    for (std::int64_t& size : tensor.layout.sizes) size = std::min<std::int64_t>(size, 3);
  }
  for (std::size_t i = problem.call.arguments.size(); i < op().arguments.size(); ++i) {
    problem.call.arguments.push_back({op().schema.parameters[i].name, Value()});
    if (op().arguments[i].gradient_of && !op().arguments[i].value.is_none())
      problem.call.tensors.push_back({.argument = i});
  }
  std::vector<SweepStep> steps;
  for (const LayoutClass layout_class : kSweptClasses) {
    for (std::size_t i = 0; i < problem.call.tensors.size(); ++i) {
      const std::string key = problem.call.label_of(i) + ": " + std::string(name_of(layout_class));
      if (is_inside_list(problem.call, i) || !can_have(problem, {i, layout_class}) ||
          std::ranges::count(swept, key) != 0)
        continue;
      swept.push_back(key);
      steps.push_back({i, layout_class});
    }
  }
  for (auto step = steps.begin(); step != steps.end() && plan_.size() < kMostPlannedGroups;) {
    const auto end = step + std::min<std::int64_t>(kGroupSize, steps.end() - step);
    plan_.push_back({call, {std::exchange(step, end), end}});
  }
}

// Beside a spec of its own, the recorded calls are an operator's last forms.
const Operator& RecordedSource::form_of(std::size_t call) const {
  const std::span<const Operator> forms = forms_of(op());
  return forms[forms.size() - part_.entry.calls.size() + call];
}

const std::vector<Tensor>& RecordedSource::values_of(std::size_t call) const {
  if (!values_.contains(call)) values_[call] = load_values(part_.folder, part_.entry.calls[call]);
  return values_[call];
}

bool RecordedSource::holds(const Call& call) const {
  for (std::size_t index = 0; index < part_.entry.calls.size(); ++index) {
    const Call& own = part_.entry.calls[index].call;
    const auto starts_alike = [](const auto& given, const auto& recorded, auto equal) {
      return given.size() >= recorded.size() &&
             std::equal(recorded.begin(), recorded.end(), given.begin(), equal);
    };
    if (starts_alike(call.arguments, own.arguments,
                     [](const Argument& a, const Argument& b) { return a.value == b.value; }) &&
        starts_alike(call.tensors, own.tensors,
                     [](const Tensor& a, const Tensor& b) {
                       return a.dtype == b.dtype && a.layout.sizes == b.layout.sizes;
                     }) &&
        starts_alike(call.tensors, values_of(index), [](const Tensor& a, const Tensor& b) {
          return a.values == b.values || same_bytes(*a.values, *b.values);
        }))
      return true;
  }
  return false;
}

std::optional<Problem> RecordedSource::evaluate(std::size_t call, Hints hints,
                                                ChoiceSource& choices,
                                                const DrawRequest& request) const {
  const Operator& form = form_of(call);
  DrawLimits limits = request.limits;
  limits.dtypes = common_dtypes(form.dtypes, request.allowed_dtypes);
  if (limits.dtypes.empty()) return std::nullopt;
  Evaluator evaluator(form, choices, std::move(limits), std::move(hints));
  std::optional<Problem> problem = evaluate_problem(evaluator, request.max_elements);
  if (problem) problem->op = &op();
  return problem;
}

// It is built from the call itself, so that it is the same whatever has been learnt.
std::optional<Problem> RecordedSource::as_recorded(std::size_t call,
                                                   const DrawRequest& request) const {
  const RecordedCall& recorded = part_.entry.calls[call];
  if (!recorded.is_whole()) return std::nullopt;
  ChoiceSource simplest = ChoiceSource::simplest();
  std::optional<Problem> problem = evaluate(call, hints_of(op(), recorded.call), simplest, request);
  if (!problem || problem->call.tensors.size() < recorded.call.tensors.size()) return std::nullopt;
  std::ranges::copy(recorded.call.arguments, problem->call.arguments.begin());
  for (std::size_t i = 0; i < recorded.call.tensors.size(); ++i) {
    Tensor& tensor = problem->call.tensors[i];
    if (tensor.dtype != recorded.call.tensors[i].dtype && !problem->spec_of(i).shaped_by_result)
      return std::nullopt;
    tensor.dtype = recorded.call.tensors[i].dtype;
    tensor.layout = Layout::packed(recorded.call.tensors[i].layout.sizes);
    // Overlap would give an index tensor values that no caller gave it.
    problem->rules[i] = {.exact = element_bytes(tensor.dtype) > 1 && !is_inexact(tensor.dtype)};
  }
  adopt_values(*problem, values_of(call), Fidelity::kExact, 0);
  problem->given_layouts = &recorded.call;
  return problem;
}

std::optional<Problem> RecordedSource::planned(const Planned& step, ChoiceSource& choices,
                                               const DrawRequest& request) const {
  std::optional<Problem> problem;
  if (part_.is_cheap(part_.entry.calls[step.call])) {
    problem = as_recorded(step.call, request);
    if (!problem || step.sweep.empty()) return problem;
    if (op().guesswork) adopt_values(*problem, values_of(step.call), Fidelity::kVaried, 0);
  } else if (!part_.sizes.empty()) {
    const auto& small = part_.sizes[step.call].small;
    Hints hints(small.begin(), small.end());
    hints["T"] = name_of(part_.entry.calls[step.call].dtypes[0]);
    problem = evaluate(step.call, std::move(hints), choices, request);
    if (problem) adopt_values(*problem, values_of(step.call), Fidelity::kAdapted, 0);
  }
  if (!problem) return std::nullopt;
  problem->given_layouts = nullptr;
  std::ranges::copy_if(step.sweep, std::back_inserter(problem->sweep),
                       [&](SweepStep each) { return each.tensor < problem->call.tensors.size(); });
  return problem;
}

// One size just past a power of two, or halfway to the next, and the others as small as they go.
Hints RecordedSource::near_sizes(std::size_t call, std::int64_t turn) const {
  const KnownSizes& sizes = part_.sizes[call];
  Hints hints;
  for (const auto& [name, small] : sizes.small) hints[name] = std::min<std::int64_t>(small, 2);
  if (sizes.small.empty()) return hints;
  const auto& [name, small] = *std::next(sizes.small.rbegin(), turn % std::ssize(sizes.small));
  std::int64_t recorded = sizes.recorded.at(name);
  if (part_.is_interpreted) recorded = std::min(recorded, std::max(small, kLongestInterpretedSize));
  const auto power = static_cast<std::int64_t>(
      std::bit_floor(static_cast<std::uint64_t>(std::max<std::int64_t>(recorded, 4))));
  const std::array choices{power + 2, power + power / 2, power - 1,
                           small + 2, 2 * power - 2,     power + 1};
  hints[name] = choices[turn / std::ssize(sizes.small) % std::ssize(choices)];
  return hints;
}

std::optional<Problem> RecordedSource::draw(ChoiceSource& choices, const DrawRequest& given) const {
  DrawRequest request = given;
  request.limits.elements = std::min(request.limits.elements,
                                     part_.is_interpreted ? kInterpretedElements : kDrawnElements);
  const std::int64_t calls = std::ssize(part_.entry.calls);
  const std::int64_t step = request.number.value_or(-1) - std::ssize(plan_);
  if (request.number && step < 0) return planned(plan_[*request.number], choices, request);

  // Of every six groups: near, recorded, near, any, near, any.
  const std::int64_t round =
      request.number ? step / 6 : choices.below(calls * kGroupsPerCostlyCall);
  const std::int64_t phase = request.number ? step % 6 : choices.pick({3, 3, 3, 1});
  if (phase == 1) {
    const auto call = static_cast<std::size_t>((round + 1) % calls);
    const bool is_due = !part_.is_interpreted && round / calls % (kGroupsPerCostlyCall / 6) == 0;
    if (part_.is_cheap(part_.entry.calls[call]) || is_due) return as_recorded(call, request);
  }
  if (!op().guesswork) {
    request.max_elements = std::min(request.max_elements, kDefaultMaxElements);
    return spec_.draw(choices, request);
  }
  const bool is_near = phase % 2 == 0 && !part_.sizes.empty();
  const std::int64_t turn = round * 3 + phase / 2;
  // The first call gets every other turn, so that its sizes are all tried early.
  const auto call = static_cast<std::size_t>(!is_near        ? choices.below(calls)
                                             : turn % 2 == 0 ? 0
                                                             : (turn / 2 + 1) % calls);
  Hints hints = !is_near ? Hints() : near_sizes(call, calls == 1 ? turn : turn / 2);
  std::optional<Problem> problem = evaluate(call, std::move(hints), choices, request);
  if (!problem) return std::nullopt;
  adopt_values(*problem, values_of(call), Fidelity::kAdapted, choices.seed());
  // Indices need not be the recorded ones.
  for (std::size_t i = 0; !is_near && phase == 5 && i < problem->rules.size(); ++i) {
    if (!is_inexact(problem->call.tensors[i].dtype) && problem->rules[i].max)
      problem->rules[i].example.reset();
  }
  return problem;
}

}  // namespace layoutfuzz
