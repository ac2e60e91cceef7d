#include "targets/python/conversions.h"

#include "oracles/verdict/refusal.h"
#include "targets/torch/tensor_ops.h"

namespace layoutfuzz {
namespace {

// PyTorch's own two conversions spare the bridge from being built for each Python.
const py::Object& torch_function(const char* name) {
  return *new py::Object(py::Object::module("torch._C").attr(name));  // It outlives Python.
}

py::Object to_python(const TensorHandle& tensor) {
  static const py::Object& wrap = torch_function("_wrap_tensor_impl");
  return tensor ? wrap(py::Object::capsule(tensor.get())) : py::Object();
}

TensorHandle tensor_in(const py::Object& object) {
  static const py::Object& unwrap = torch_function("_tensor_impl_raw_handle");
  return object.is_none() ? nullptr : share_tensor(unwrap(object).as<void*>());
}

}  // namespace

py::Object to_python(const Value& value, const Tensors& tensors) {
  if (const auto* tensor = value.get_if<TensorRef>()) return to_python(tensors[tensor->index]);
  if (value.is<bool>()) return value.truthy();
  if (value.is<std::int64_t>()) return value.integer();
  if (value.is<double>()) return value.real();
  if (value.is<std::string>()) return value.text();
  if (const auto* number = value.get_if<Number>()) return *number;
  if (value.is_none()) return {};
  py::Object items = py::Object::list();
  for (const Value& item : value.list()) items.append(to_python(item, tensors));
  return items;
}

py::Object to_python(const Tensors& tensors) {
  py::Object items = py::Object::list();
  for (const TensorHandle& tensor : tensors) items.append(to_python(tensor));
  return items;
}

void append_tensors(const py::Object& items, Tensors& tensors) {
  for (const py::Object& item : items.items()) tensors.push_back(tensor_in(item));
}

std::optional<Site> site_in(const py::Object& record) {
  if (record.is_none()) return std::nullopt;
  return Site{record.attr("file").as<std::string>(), record.attr("line").as<std::int64_t>(),
              record.attr("function").as<std::string>()};
}

Ending ending_in(const py::Object& reply, Device device) {
  const auto text_at = [&](int index) { return reply[index].as<std::string>(); };
  const auto how = static_cast<Ending::How>(reply[ReplyField::kEnding].as<int>());
  if (how == Ending::How::kReturned) return {};
  if (how != Ending::How::kRaised)
    return {how, text_at(ReplyField::kMessage), "", text_at(ReplyField::kOrigin),
            reply[ReplyField::kIsUnimplemented].as<bool>()};
  const auto form = static_cast<Raised::Form>(reply[ReplyField::kForm].as<int>());
  Ending ending = ending_of({form, text_at(ReplyField::kMessage), text_at(ReplyField::kText),
                             text_at(ReplyField::kOrigin), site_in(reply[ReplyField::kFrame])},
                            device.is_cpu());
  ending.log = text_at(ReplyField::kLog);
  return ending;
}

}  // namespace layoutfuzz
