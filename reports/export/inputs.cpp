#include "reports/export/inputs.h"

#include <algorithm>
#include <array>

#include "generators/case/construction.h"
#include "reports/export/literals.h"
#include "support/escape.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

constexpr std::size_t kIndent = 8;  // Of a list that takes several lines.
// The globals that a function of inputs reads, which a tensor's variable must not hide.
constexpr std::array kGlobalsOfInputs{
    "DEVICE", "amid_poison", "at_edge", "complex", "fenced_cuda_memory", "fenced_host_memory",
    "inf",    "nan",         "put",     "torch"};

bool has_fenced_memory(const std::string& device) {
  return device == "cpu" || device.starts_with("cuda");
}

class InputWriter {
 public:
  InputWriter(const Operator& op, const Call& call, const InputStyle& style, Dependencies& needs)
      : op_(op), call_(call), style_(style), needs_(needs) {
    for (std::size_t i = 0; i < call.tensors.size(); ++i) {
      std::string name = replace_all(replace_all(call.label_of(i), "[", "_"), "]", "");
      if (!is_python_name(name)) name = "tensor";
      while (std::ranges::count(kGlobalsOfInputs, name) != 0 || name.starts_with("storage") ||
             std::ranges::count(names_, name) != 0)
        name.insert(0, "a_");
      names_.push_back(name);
    }
  }

  std::string write() {
    for (std::size_t storage = 0; storage < call_.storages.size(); ++storage) build(storage);
    const std::vector<Parameter>& parameters = op_.schema.parameters;
    std::vector<std::string> args;
    std::vector<std::string> kwargs;
    std::size_t needed = 0;
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      const Parameter& parameter = parameters[i];
      const Value& value = call_.arguments.at(i).value;
      const bool names_device = call_.tensors.empty() && parameter.name == "device";
      const std::string text = names_device ? "torch.device(DEVICE)" : argument(value, parameter);
      const bool omitted =
          style_.omit_defaults && !names_device && parameter.default_value == value;
      if (!parameter.keyword_only) {
        args.push_back(text);
        if (!omitted) needed = args.size();
      } else if (!omitted) {
        kwargs.push_back(python_string(parameter.name) + ": " + text);
      }
    }
    args.resize(needed);
    line(fmt::format("return [{}], {{{}}}", join(args), join(kwargs)));
    return std::move(code_);
  }

 private:
  void line(std::string_view code) { code_ += fmt::format("    {}\n", code); }

  std::string argument(const Value& value, const Parameter& parameter) const {
    const auto name = [this](std::size_t tensor) { return names_[tensor]; };
    return python_argument(value, parameter.type, name, needs_);
  }

  void build(std::size_t index) {
    std::vector<const Tensor*> views;
    for (const Tensor& tensor : call_.tensors) {
      if (tensor.storage == index) views.push_back(&tensor);
    }
    if (views.empty()) return;
    const Storage& storage = call_.storages[index];
    const std::int64_t count = call_.capacity(*views[0]);
    const Idiom idiom = find_idiom(views[0]->layout, count);
    const std::int64_t dense = product(idiom.buffer);
    // An idiom's buffer may be longer than the storage by the rest of its last row.
    const bool is_idiomatic =
        views.size() == 1 && (dense == count || (dense > count && dense <= 2 * count + 4096 &&
                                                 storage.guard == Guard::kNone));
    const auto name_of_view = [&](const Tensor* view) {
      return names_[view - call_.tensors.data()];
    };
    const std::string buffer =
        is_idiomatic ? name_of_view(views[0]) : fmt::format("storage{}", index);
    fill(buffer, is_idiomatic ? idiom.buffer : Dims{count}, storage, views);
    if (storage.bytes > 0) surround(buffer, index, views[0]->dtype);
    for (const Tensor* view : views) {
      const Layout& layout = view->layout;
      const std::string suffix =
          fmt::format("{}{}{}", is_idiomatic ? idiom.suffix : as_strided_suffix(layout),
                      view->conj ? ".conj()" : "", view->neg ? "._neg_view()" : "");
      if (suffix.empty()) continue;
      line(fmt::format("{} = {}{}  # sizes {}, strides {}, offset {}", name_of_view(view), buffer,
                       suffix, format_dims(layout.sizes), format_dims(layout.strides),
                       layout.offset));
    }
  }

  static Bytes poison_element(const Storage& storage, DType dtype) {
    Bytes element(element_bytes(dtype));
    write_number(dtype, element.data(), poison_value(storage.poison, dtype));
    return element;
  }

  void fill(const std::string& buffer, const Dims& shape, const Storage& storage,
            const std::vector<const Tensor*>& views) {
    const DType dtype = views[0]->dtype;
    const std::string options = fmt::format(", dtype=torch.{}, device=DEVICE)", name_of(dtype));
    const Bytes poison = poison_element(storage, dtype);
    const std::int64_t count = product(shape);
    if (count == 0)
      return line(fmt::format("{} = torch.empty({}{}", buffer, format_dims(shape), options));
    if (count <= 2 * views[0]->layout.numel() + 32 && !storage.is_sparse()) {
      Bytes memory;
      for (std::int64_t i = 0; i < count; ++i)
        memory.insert(memory.end(), poison.begin(), poison.end());
      for (const Tensor* view : views)
        scatter(view->layout, element_bytes(dtype), view->stored_values()->data(), memory.data());
      return line(fmt::format("{} = torch.tensor({}{}", buffer,
                              python_list(dtype, shape, memory, needs_, kIndent), options));
    }
    if (storage.is_sparse()) {  // Untouched host pages are zero, and cost nothing.
      line(fmt::format("{} = torch.{}{}{}", buffer, style_.device == "cpu" ? "empty(" : "zeros(",
                       format_dims(shape), options));
    } else {
      line(fmt::format("{} = torch.tensor({}{}.repeat({})", buffer,
                       python_element(dtype, poison.data(), needs_), options, format_dims(shape)));
    }
    for (const Tensor* view : views) {
      const Layout& layout = view->layout;
      line(fmt::format(
          "{}({}, {}, {}, {}, {})", needs_.use("put"), buffer, format_dims(layout.sizes),
          format_dims(layout.strides), layout.offset,
          python_list(dtype, {layout.numel()}, *view->stored_values(), needs_, kIndent)));
    }
  }

  void surround(const std::string& buffer, std::size_t index, DType dtype) {
    const Storage& storage = call_.storages[index];
    const bool has_fences = has_fenced_memory(style_.device);
    const bool is_at_edge = storage.guard != Guard::kNone && has_fences;
    if (!is_at_edge && (storage.is_sparse() || (!style_.margins && storage.misalignment == 0)))
      return;
    std::vector<std::string> arguments{
        buffer, fmt::format("slot={}", index),
        "poison=" + python_element(dtype, poison_element(storage, dtype).data(), needs_)};
    if (!is_at_edge) {
      arguments.push_back(
          fmt::format("margins=({}, {})", storage.margin_before, storage.margin_after));
      if (storage.misalignment != 0)
        arguments.push_back(fmt::format("shift={}", storage.misalignment));
    }
    if (is_at_edge || (style_.fenced && has_fences))
      arguments.push_back("memory=" + (style_.device == "cpu" ? needs_.use("fenced_host_memory")
                                                              : needs_.use("fenced_cuda_memory")));
    if (is_at_edge)
      arguments.push_back("edge=" +
                          python_string(storage.guard == Guard::kAfter ? "after" : "before"));
    line(fmt::format("{} = {}({})", buffer,
                     is_at_edge ? needs_.use("at_edge") : needs_.use("amid_poison"),
                     join(arguments)));
  }

  const Operator& op_;
  const Call& call_;
  const InputStyle& style_;
  Dependencies& needs_;
  std::vector<std::string> names_;  // Of each tensor's variable.
  std::string code_;
};

}  // namespace

std::string inputs_function(const std::string& name, const Operator& op, const Call& call,
                            const InputStyle& style, Dependencies& needs) {
  return fmt::format("def {}():\n{}\n\n", name, InputWriter(op, call, style, needs).write());
}

std::string place_of_tensor(const Operator& op, const Call& call, std::size_t tensor) {
  const std::size_t index = call.tensors[tensor].argument;
  const std::vector<Parameter>& parameters = op.schema.parameters;
  const auto position =
      std::count_if(parameters.begin(), parameters.begin() + std::ptrdiff_t(index),
                    [](const Parameter& each) { return !each.keyword_only; });
  const std::string member = call.label_of(tensor).substr(call.arguments[index].name.size());
  return parameters[index].keyword_only
             ? fmt::format("kwargs[{}]{}", python_string(parameters[index].name), member)
             : fmt::format("args[{}]{}", position, member);
}

}  // namespace layoutfuzz
