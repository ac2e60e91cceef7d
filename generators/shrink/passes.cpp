#include "generators/shrink/passes.h"

#include <algorithm>

#include "generators/shrink/layout_passes.h"
#include "generators/shrink/sequence_passes.h"
#include "generators/shrink/size_passes.h"
#include "generators/shrink/value_passes.h"

namespace layoutfuzz {
namespace {

std::vector<Value> simpler_values(const Value& value) {
  if (value.is<std::int64_t>()) return {0, 1, 2, value.integer() / 2, value.integer() - 1};
  if (value.is<double>() || value.is<Number>()) return {0, 1, 2, 0.5};
  if (!value.is<Value::List>()) return {};
  std::vector<Value> options;
  const Value::List& items = value.list();
  for (std::size_t i = 0; i < items.size(); ++i) {
    Value::List shorter = items;
    shorter.erase(shorter.begin() + static_cast<std::ptrdiff_t>(i));
    options.emplace_back(std::move(shorter));
    for (const Value& option : simpler_values(items[i])) {
      Value::List changed = items;
      changed[i] = option;
      options.emplace_back(std::move(changed));
    }
  }
  return options;
}

void drop_earlier_calls(ShrinkRun& run) {
  for (auto count = std::ssize(run.best().before); count > 0;
       count = count == 1 ? 0 : (count + 1) / 2) {
    for (std::ptrdiff_t start = 0; start < std::ssize(run.best().before);) {
      Case shorter = run.best();
      shorter.before.erase(
          shorter.before.begin() + start,
          shorter.before.begin() + std::min(start + count, std::ssize(shorter.before)));
      if (!run.consider_once(std::move(shorter))) start += count;
    }
  }
}

// A fault that depends on a count of bytes needs more elements of a narrower type, or wider
// strides.
bool attempt_retype(ShrinkRun& run, DType from, DType to, std::int64_t growth) {
  return run.attempt([=](Call& edited) {
    for (Tensor& tensor : edited.tensors) {
      if (tensor.dtype != from) continue;
      retype_tensor(tensor, to);
      Layout& view = tensor.layout;
      if (growth > 1 && may_need_span(view)) {
        view.stretch_to_span(view.span() * (element_bytes(from) / element_bytes(to)));
        continue;
      }
      Dims sizes = view.sizes;
      if (!sizes.empty()) sizes.back() *= growth;
      resize_tensor(tensor, sizes);
    }
    for (Argument& argument : edited.arguments) {
      if (argument.value == Value(name_of(from))) argument.value = name_of(to);
    }
  });
}

void simplify_dtypes(ShrinkRun& run) {
  const std::vector<DType>& dtypes = run.editor.op().dtypes;
  for (std::size_t i = 0; i < run.call().tensors.size(); ++i) {
    const DType from = run.call().tensors[i].dtype;
    for (const DType to : dtypes) {
      // Try dtypes of the same category or width, and the plainest of each other category.
      const bool leads = to == dtypes.front() || to == DType::kInt64 || to == DType::kFloat16;
      const bool is_akin =
          info(to).category == info(from).category || element_bytes(to) == element_bytes(from);
      if (to >= from || (!leads && !is_akin)) continue;
      if (attempt_retype(run, from, to, 1) ||
          (element_bytes(to) < element_bytes(from) && attempt_retype(run, from, to, 2)))
        break;
    }
  }
}

void reset_arguments(ShrinkRun& run) {
  for (std::size_t i = 0; i < run.call().arguments.size(); ++i) {
    const std::optional<Value> neutral = run.editor.op().schema.parameters[i].neutral_value();
    if (neutral && *neutral != run.call().arguments[i].value)
      run.attempt(set_argument(i, *neutral));
  }
}

void lower_arguments(ShrinkRun& run) {
  for (std::size_t i = 0; i < run.call().arguments.size(); ++i) {
    const auto accepted = [&](const Value& option) {
      // Counting starts indices at 0, and an argument may have to equal one of them.
      const Edit edit = set_argument(i, option);
      return option == Value(0) ? run.attempt(edit) : run.attempt_once(edit);
    };
    while (std::ranges::any_of(simpler_values(run.call().arguments[i].value), accepted)) {
    }
  }
}

}  // namespace

Case shrink_case(const ProblemSource& source, Probe& probe, Case failing) {
  const Editor editor(source, &probe);
  ShrinkRun run(editor, std::move(failing));
  drop_earlier_calls(run);
  Case plain = run.best();
  make_plain(plain.call);
  run.consider_once(std::move(plain));
  if (run.call().enlargement) return run.best();  // It was drawn as small as it can be.
  // A recorded call may be so large that every other pass would take minutes on it.
  if (source.op().guesswork || !source.op().forms.empty()) clamp_sizes(run);
  simplify_dtypes(run);
  const auto all = [&] {
    run.attempt(make_plain);
    pack_tensors(run);
    simplify_sequences(run);
    clamp_sizes(run);
    simplify_dtypes(run);
    reset_arguments(run);
    drop_dims(run);
    lower_sizes(run);
    if (run.tries_refillings && !editor.op().schema.pointwise) lower_multiples(run);
    simplify_operand_ranks(run);
    if (editor.op().schema.pointwise) flatten(run);
    simplify_layouts(run);
    lower_arguments(run);
    simplify_values(run);
    cut_slices(run);
  };
  run.shrinker.repeat_until_stable(all);
  // An edit may have passed only by luck of the values, so try each again with others.
  run.tries_refillings = true;
  run.shrinker.repeat_until_stable(all);
  return run.best();
}

}  // namespace layoutfuzz
