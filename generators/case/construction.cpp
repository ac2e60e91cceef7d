#include "generators/case/construction.h"

#include <algorithm>
#include <numeric>
#include <optional>

#include "support/text.h"

namespace layoutfuzz {
namespace {

std::string slice_text(std::int64_t start, std::int64_t count, std::int64_t step,
                       std::int64_t length) {
  const std::int64_t stop = start + (count - 1) * step + 1;
  return fmt::format("{}:{}{}", start == 0 ? "" : std::to_string(start),
                     stop + step > length ? "" : std::to_string(stop),
                     step == 1 ? "" : fmt::format(":{}", step));
}

// `order` lists the dims from the largest stride to the smallest.
std::optional<Idiom> as_slice(const Layout& layout, const std::vector<int>& order,
                              std::int64_t capacity) {
  Idiom idiom{Dims(order.size()), ""};
  std::vector<std::string> slices(order.size());
  std::int64_t unit = 1;
  std::int64_t offset = layout.offset;
  for (auto place = std::ssize(order) - 1; place >= 0; --place) {
    const std::int64_t size = layout.sizes[order[place]];
    const std::int64_t step = layout.strides[order[place]] / unit;
    const std::int64_t outer = place == 0 ? 0 : layout.strides[order[place - 1]];
    if (step == 0 || outer % unit != 0) return std::nullopt;
    const std::int64_t start = place == 0 ? offset : offset % (outer / unit);
    const std::int64_t reach = start + (size - 1) * step + 1;
    idiom.buffer[place] = place == 0 ? std::max(reach, (capacity + unit - 1) / unit) : outer / unit;
    if (reach > idiom.buffer[place]) return std::nullopt;
    slices[place] = slice_text(start, size, step, idiom.buffer[place]);
    offset /= idiom.buffer[place];
    unit *= idiom.buffer[place];
  }
  while (!slices.empty() && slices.back() == ":") slices.pop_back();
  if (!slices.empty()) idiom.suffix = "[" + join(slices) + "]";
  return idiom;
}

std::optional<Idiom> as_view(const Layout& layout, std::int64_t capacity) {
  if (layout.numel() == 0 || layout.rank() == 0) return std::nullopt;
  std::vector<int> order;
  std::vector<std::string> new_axes;
  for (int dim = 0; dim < layout.rank(); ++dim) {
    if (layout.strides[dim] == 0 && layout.sizes[dim] == 1) return std::nullopt;
    if (layout.strides[dim] != 0) order.push_back(dim);
    new_axes.emplace_back(layout.strides[dim] == 0 ? "None" : ":");
  }
  const std::vector<int> stepping = order;
  std::ranges::stable_sort(order, std::greater(), [&](int dim) {
    return std::pair(layout.strides[dim], layout.sizes[dim] == 1);
  });
  std::optional<Idiom> idiom =
      order.empty() && capacity > 1 ? std::nullopt : as_slice(layout, order, capacity);
  if (!idiom) return std::nullopt;
  if (order != stepping) {
    Dims places;
    for (const int dim : stepping) places.push_back(std::ranges::find(order, dim) - order.begin());
    idiom->suffix += order.size() == 2 ? ".t()" : ".permute(" + join(places) + ")";
  }
  if (std::ssize(order) != layout.rank()) {
    const bool only_leading =
        stepping.empty() || stepping.front() == layout.rank() - std::ssize(stepping);
    idiom->suffix += fmt::format("{}.expand({})", only_leading ? "" : "[" + join(new_axes) + "]",
                                 join(layout.sizes));
  }
  return idiom;
}

std::string describe_tensor(const Call& call, std::size_t index) {
  constexpr std::int64_t kShownValues = 8;
  const Tensor& tensor = call.tensors[index];
  const Layout& layout = tensor.layout;
  const Idiom idiom = find_idiom(layout, call.capacity(tensor));
  std::vector<std::string> values;
  for (std::int64_t i = 0; i < std::min(layout.numel(), kShownValues); ++i) {
    values.push_back(format_element(tensor.dtype, tensor.element(i)));
  }
  if (layout.numel() > kShownValues) values.emplace_back("...");
  std::string line = fmt::format("{} = {}[{}]{}{}{}   sizes {} strides {} offset {}   values [{}]",
                                 call.label_of(index), name_of(tensor.dtype), join(idiom.buffer),
                                 idiom.suffix, tensor.conj ? ".conj()" : "",
                                 tensor.neg ? "._neg_view()" : "", format_dims(layout.sizes),
                                 format_dims(layout.strides), layout.offset, join(values));
  const std::int64_t misalignment = call.storages[tensor.storage].misalignment;
  if (misalignment != 0) line += fmt::format("   storage {} bytes past alignment", misalignment);
  const std::size_t owner =
      std::ranges::find(call.tensors, tensor.storage, &Tensor::storage) - call.tensors.begin();
  return owner == index ? line : line + "   in the storage of " + call.label_of(owner);
}

void describe_scale(const Call& call, const Scale& scale, std::vector<std::string>& lines) {
  for (std::size_t i = 0; i < call.tensors.size(); ++i) {
    const auto& [layout, integers] = scale.tensors[i];
    if (layout != call.tensors[i].layout) {
      lines.push_back(fmt::format("{} has sizes {} strides {}", call.label_of(i),
                                  format_dims(layout.sizes), format_dims(layout.strides)));
    }
    if (!integers.empty())
      lines.push_back(
          fmt::format("{} holds up to {}", call.label_of(i), std::ranges::max(integers)));
  }
  for (const Argument& argument : scale.arguments)
    lines.push_back(argument.name + "=" + argument.value.repr());
}

}  // namespace

Idiom find_idiom(const Layout& layout, std::int64_t capacity) {
  capacity = std::max(capacity, layout.end());
  if (layout == Layout::packed(layout.sizes) && capacity == layout.end()) return {layout.sizes, ""};
  if (auto idiom = as_view(layout, capacity)) return *idiom;
  return {{capacity}, as_strided_suffix(layout)};
}

std::string as_strided_suffix(const Layout& layout) {
  return fmt::format(".as_strided({}, {}, {})", format_dims(layout.sizes),
                     format_dims(layout.strides), layout.offset);
}

std::vector<std::string> describe_call(const Call& call) {
  std::vector<std::string> lines;
  for (std::size_t i = 0; i < call.tensors.size(); ++i) lines.push_back(describe_tensor(call, i));
  std::vector<std::string> others;
  for (std::size_t i = 0; i < call.arguments.size(); ++i) {
    if (std::ranges::count(call.tensors, i, &Tensor::argument) == 0) {
      others.push_back(call.arguments[i].name + "=" + call.arguments[i].value.repr());
    }
  }
  if (!others.empty()) lines.push_back(join(others));
  if (call.mode != CallMode::kPlain) lines.emplace_back(description_of(call.mode));
  if (call.enlargement) describe_scale(call, call.enlargement->full, lines);
  return lines;
}

}  // namespace layoutfuzz
