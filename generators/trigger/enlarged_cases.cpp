#include "generators/trigger/enlarged_cases.h"

#include "generators/draw/layouts.h"

namespace layoutfuzz {
namespace {

using enum LayoutClass;

std::optional<Case> with_random_values(const Editor& editor, const Case& widened,
                                       Poison own_poison) {
  constexpr std::int64_t kMostElements = 1 << 13;
  std::optional<Case> larger = grown(editor, widened, 3, 2);
  if (!larger || larger->call.elements() > kMostElements) larger = widened;
  for (const Poison poison : {own_poison, Poison::kZero}) {
    std::optional<Case> form = editor.apply_to_last(*larger, [&](Call& edited) {
      editor.drawn(static_cast<std::uint64_t>(poison))(edited);
      set_poison(poison)(edited);
    });
    if (form && editor.fails(*form)) return form;
  }
  return std::nullopt;
}

}  // namespace

std::optional<Case> grown(const Editor& editor, const Case& original, std::int64_t largest,
                          std::int64_t growth) {
  const Dims full = editor.op().schema.pointwise ? broadcast_shape(original.call) : Dims();
  return editor.apply(original, [&](Call& edited) {
    for (Tensor& tensor : edited.tensors) {
      const bool channels_last = (classify_strides(tensor.layout) & set_of(kChannelsLast)) != 0;
      Dims sizes = tensor.layout.sizes;
      if (full.size() >= sizes.size()) sizes.assign(full.end() - std::ssize(sizes), full.end());
      for (std::int64_t& size : sizes) size += size >= 1 && size <= largest ? growth : 0;
      resize_tensor(tensor, sizes);
      if (channels_last) tensor.layout.strides = typical_layout(sizes, kChannelsLast, 0).strides;
    }
  });
}

EnlargedCases enlarge(const Editor& editor, const Case& minimal, bool needs_ties) {
  const Call& call = minimal.call;
  EnlargedCases enlarged{.widened = minimal,
                         .keeps_values = needs_ties || editor.needs_its_values(minimal)};
  const auto is_alike = [&](const std::optional<Case>& other) {
    return other && other->call.tensors.size() == call.tensors.size();
  };
  const std::optional<Case> wider = grown(editor, minimal, 1, 1);
  const std::optional<Case> still_failing = editor.failing_form(wider, needs_ties);
  if (is_alike(still_failing)) enlarged.widened = *still_failing;
  for (std::size_t i = 0; i < call.tensors.size(); ++i) {
    if ((classify(call, i) & kNonContiguous) == 0 ||
        enlarged.widened.call.tensors[i].layout.rank() != 1)
      continue;
    const Edit stack = add_leading_dim(editor.problem_of(enlarged.widened.call), i, 2);
    const auto taller = editor.failing_form(editor.apply(enlarged.widened, stack), needs_ties);
    if (is_alike(taller)) enlarged.widened = *taller;
  }
  const ClassSet classes = classify(call);
  if (!call.tensors.empty() && (classes & set_of(kHugeStride)) == 0 &&
      ((classes & kNonContiguous) != 0 || enlarged.keeps_values))
    enlarged.random = with_random_values(editor, enlarged.widened, call.storages[0].poison);
  if (!is_alike(enlarged.random)) enlarged.random.reset();
  enlarged.needs_size_one = wider && !still_failing && !enlarged.random;
  return enlarged;
}

}  // namespace layoutfuzz
