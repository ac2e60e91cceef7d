#include "targets/python/conversions.h"

#include <pybind11/complex.h>

#include "oracles/verdict/refusal.h"
#include "targets/torch/python_tensor.h"

namespace layoutfuzz {

py::object to_python(const Value& value, const Tensors& tensors) {
  if (const auto* tensor = value.get_if<TensorRef>())
    return py::reinterpret_steal<py::object>(to_python_tensor(tensors[tensor->index]));
  if (value.is<bool>()) return py::bool_(value.truthy());
  if (value.is<std::int64_t>()) return py::int_(value.integer());
  if (value.is<double>()) return py::float_(value.real());
  if (value.is<std::string>()) return py::str(value.text());
  if (const auto* number = value.get_if<Number>()) return py::cast(*number);
  if (value.is_none()) return py::none();
  py::list items;
  for (const Value& item : value.list()) items.append(to_python(item, tensors));
  return items;
}

py::list to_python(const Tensors& tensors) {
  py::list items;
  for (const TensorHandle& tensor : tensors)
    items.append(tensor ? py::reinterpret_steal<py::object>(to_python_tensor(tensor)) : py::none());
  return items;
}

void append_tensors(const py::handle& items, Tensors& tensors) {
  for (const py::handle item : items)
    tensors.push_back(item.is_none() ? nullptr : from_python_tensor(item.ptr()));
}

std::optional<Site> site_in(const py::handle& record) {
  if (record.is_none()) return std::nullopt;
  return Site{record.attr("file").cast<std::string>(), record.attr("line").cast<std::int64_t>(),
              record.attr("function").cast<std::string>()};
}

Ending ending_in(const py::tuple& reply, Device device) {
  const auto text_at = [&](int index) { return reply[index].cast<std::string>(); };
  const auto how = static_cast<Ending::How>(reply[0].cast<int>());
  if (how == Ending::How::kReturned) return {};
  if (how != Ending::How::kRaised) return {how, text_at(2), "", text_at(4), reply[7].cast<bool>()};
  const auto form = static_cast<Raised::Form>(reply[5].cast<int>());
  Ending ending =
      ending_of({form, text_at(2), text_at(6), text_at(4), site_in(reply[8])}, device.is_cpu());
  ending.log = text_at(3);
  return ending;
}

}  // namespace layoutfuzz
