#include "reports/export/short_inputs.h"

#include <algorithm>

#include "generators/case/construction.h"
#include "reports/export/literals.h"
#include "support/errors.h"
#include "support/escape.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

constexpr std::int64_t kMostListedWithGaps = 32;
constexpr std::int64_t kMostListed = 4096;
constexpr std::int64_t kShortestRange = 9;  // Fewer values read better as a list.
constexpr double kPlainFiller = 99;

struct Progression {
  double first = 0;
  double step = 0;
};

// Whole numbers with an even step, as shrinking leaves them.
std::optional<Progression> progression_in(DType dtype, const Bytes& values) {
  const std::int64_t bytes = element_bytes(dtype);
  const std::int64_t count = std::ssize(values) / bytes;
  if (count < kShortestRange || is_complex(dtype)) return std::nullopt;
  const auto at = [&](std::int64_t i) { return read_number(dtype, &values[i * bytes]).real(); };
  const Progression found{at(0), at(1) - at(0)};
  for (std::int64_t i = 0; i < count; ++i) {
    const bool is_whole = at(i) == std::trunc(at(i)) && std::abs(at(i)) < 1e15;
    if (!is_whole || at(i) != found.first + found.step * static_cast<double>(i))
      return std::nullopt;
  }
  return found;
}

class ShortInputWriter {
 public:
  ShortInputWriter(const Call& call, const std::vector<std::string>& names,
                   const ShortInputStyle& style, Dependencies& needs)
      : call_(call), names_(names), style_(style), needs_(needs) {}

  std::vector<std::string> write() && {
    if (!style_.randomised.empty()) lines_.emplace_back("torch.manual_seed(0)");
    for (std::size_t storage = 0; storage < call_.storages.size(); ++storage) {
      std::vector<Tensor> views;
      std::vector<std::size_t> positions;
      for (std::size_t i = 0; i < call_.tensors.size(); ++i) {
        if (call_.tensors[i].storage != storage) continue;
        positions.push_back(i);
        views.emplace_back(call_.tensors[i]).layout.offset += shift_of(call_, call_.tensors[i]);
      }
      if (!views.empty()) build(storage, views, positions);
    }
    return std::move(lines_);
  }

 private:
  // PyTorch infers the usual dtypes from the way that the numbers are written.
  std::string options(DType dtype, bool is_inferred = true) const {
    const bool is_usual = dtype == DType::kFloat32 ||
                          (is_inferred && (dtype == DType::kInt64 || dtype == DType::kBool));
    return (is_usual ? "" : ", dtype=torch." + name_of(dtype)) +
           (style_.device == "cpu" ? "" : ", device=" + python_string(style_.device));
  }

  static std::string viewed_as(const Dims& shape) {
    return shape.size() == 1 ? "" : fmt::format(".view({})", shape.empty() ? "()" : join(shape));
  }

  std::string full(DType dtype, const Dims& shape, const std::byte* element) const {
    return fmt::format("torch.full({}, {}{})", format_dims(shape),
                       python_element(dtype, element, needs_), options(dtype));
  }

  std::string dense(DType dtype, const Dims& shape, const Bytes& values) const {
    const std::optional<Progression> range = progression_in(dtype, values);
    if (!range)
      return fmt::format("torch.tensor({}{})", python_list(dtype, shape, values, needs_),
                         options(dtype));
    if (range->step == 0) return full(dtype, shape, values.data());
    const auto number = [&](double value) {
      return is_inexact(dtype) ? python_real(value, needs_) : fmt::format("{:.0f}", value);
    };
    return fmt::format("torch.arange({}, {}{}{}){}", number(range->first),
                       number(range->first + range->step * static_cast<double>(product(shape))),
                       range->step == 1 ? "" : ", " + number(range->step), options(dtype),
                       viewed_as(shape));
  }

  // The first `used` elements of a buffer are written out, and the rest is filler.
  std::string listed(const std::vector<Tensor>& views, const Dims& shape, std::int64_t used,
                     const Bytes& filler) const {
    const DType dtype = views[0].dtype;
    if (product(shape) - used < kShortestRange) used = product(shape);
    Bytes memory;
    for (std::int64_t i = 0; i < used; ++i)
      memory.insert(memory.end(), filler.begin(), filler.end());
    for (const Tensor& view : views)
      scatter(view.layout, element_bytes(dtype), view.stored_values()->data(), memory.data());
    if (used == product(shape)) return dense(dtype, shape, memory);
    return fmt::format("torch.tensor({} + [{}] * {}{}){}",
                       python_list(dtype, {used}, memory, needs_),
                       python_element(dtype, filler.data(), needs_), product(shape) - used,
                       options(dtype), viewed_as(shape));
  }

  void build(std::size_t index, const std::vector<Tensor>& views,
             const std::vector<std::size_t>& positions) {
    const Storage& storage = call_.storages[index];
    const Tensor& first = views[0];
    const std::int64_t used = call_.capacity(first) + shift_of(call_, first);
    const std::int64_t margin =
        style_.with_margins.contains(index) ? storage.margin_after / element_bytes(first.dtype) : 0;
    const bool is_named = style_.named_storage == index || views.size() > 1;
    if (storage.guard != Guard::kNone) throw InputError("it needs a guard page");
    if (!is_named && used + margin == first.layout.numel() && first.layout.offset == 0 &&
        (used == 0 || first.layout == Layout::packed(first.layout.sizes)))
      return assign(positions[0], whole(positions[0]));

    Idiom idiom = find_idiom(first.layout, used + margin);
    if (views.size() > 1 || product(idiom.buffer) > 2 * (used + margin) + kMostListed)
      idiom = {{used + margin}, as_strided_suffix(first.layout)};
    const Dims shape = is_named ? Dims{product(idiom.buffer)} : idiom.buffer;
    const Bytes filler = filler_of(call_, first, style_.keeps_poison);
    const bool is_copied = used > kMostListedWithGaps && first.layout.numel() > 0 &&
                           views.size() == 1 && !first.layout.may_overlap();
    if (!is_copied && used > kMostListed) throw InputError("its storage is too large to list");
    std::string buffer = storage.is_sparse() ? fmt::format("torch.empty({}{})", format_dims(shape),
                                                           options(first.dtype, false))
                         : is_copied         ? full(first.dtype, shape, filler.data())
                                             : listed(views, shape, used, filler);
    if (is_named) {
      const std::string name =
          style_.named_storage == index ? kBufferName : fmt::format("storage{}", index);
      lines_.push_back(name + " = " + std::exchange(buffer, name + viewed_as(idiom.buffer)));
    }
    for (std::size_t i = 0; i < views.size(); ++i) {
      const Tensor& view = views[i];
      const std::string copy = is_copied ? ".copy_(" + values_of(positions[i]) + ")" : "";
      assign(positions[i],
             buffer + (views.size() > 1 ? as_strided_suffix(view.layout) : idiom.suffix) + copy);
    }
  }

  // In [0, 1), which most operators take.
  std::string values_of(std::size_t position) const {
    const Tensor& tensor = call_.tensors[position];
    if (!style_.randomised.contains(position))
      return dense(tensor.dtype, tensor.layout.sizes, *tensor.stored_values());
    return fmt::format("torch.rand({}{})", join(tensor.layout.sizes), options(tensor.dtype));
  }

  // A tensor that fills its storage.
  std::string whole(std::size_t position) const {
    const Tensor& tensor = call_.tensors[position];
    const Layout& layout = tensor.layout;
    if (layout.numel() > 0) return values_of(position);
    const bool is_plain = layout == Layout::packed(layout.sizes);
    return fmt::format(
        "torch.empty{}({}{}{})", is_plain ? "" : "_strided", format_dims(layout.sizes),
        is_plain ? "" : ", " + format_dims(layout.strides), options(tensor.dtype, false));
  }

  void assign(std::size_t position, const std::string& expression) {
    const Tensor& tensor = call_.tensors[position];
    lines_.push_back(
        fmt::format("{} = {}{}{}{}", names_[position], expression, tensor.conj ? ".conj()" : "",
                    tensor.neg ? "._neg_view()" : "",
                    style_.differentiated.contains(position) ? ".requires_grad_()" : ""));
  }

  const Call& call_;
  const std::vector<std::string>& names_;
  const ShortInputStyle& style_;
  Dependencies& needs_;
  std::vector<std::string> lines_;
};

}  // namespace

std::vector<std::string> short_inputs(const Call& call, const std::vector<std::string>& names,
                                      const ShortInputStyle& style, Dependencies& needs) {
  return ShortInputWriter(call, names, style, needs).write();
}

bool is_worth_randomising(const Call& call, std::size_t tensor) {
  const Tensor& view = call.tensors[tensor];
  return is_inexact(view.dtype) && element_bytes(view.dtype) > 1 &&
         view.layout.numel() > kMostListedWithGaps && !view.layout.may_overlap() &&
         !call.shares_storage(tensor) && !progression_in(view.dtype, *view.stored_values());
}

Bytes filler_of(const Call& call, const Tensor& tensor, bool keeps_poison) {
  const Poison poison = call.storages[tensor.storage].poison;
  const bool is_plain = !keeps_poison && tensor.dtype != DType::kBool && poison != Poison::kZero;
  const double plain =
      poison == Poison::kLow && is_inexact(tensor.dtype) ? -kPlainFiller : kPlainFiller;
  Bytes element(element_bytes(tensor.dtype));
  write_number(tensor.dtype, element.data(),
               is_plain ? Number(plain) : poison_value(poison, tensor.dtype));
  return element;
}

std::int64_t shift_of(const Call& call, const Tensor& tensor) {
  const std::int64_t misalignment = call.storages[tensor.storage].misalignment;
  if (misalignment % element_bytes(tensor.dtype) != 0)
    throw InputError("no offset gives its misalignment");
  return misalignment / element_bytes(tensor.dtype);
}

}  // namespace layoutfuzz
