#include "targets/torch/dispatcher.h"

#include <deque>
#include <set>

#include "oracles/verdict/refusal.h"
#include "targets/torch/torch_table.h"

namespace layoutfuzz {
namespace {

using OperatorHandle = std::unique_ptr<LfbOperator, Release<LfbOperator>>;

OperatorHandle find_operator(const std::string& name) {
  return {ask_torch<LfbOperator*>(&LfbTable::find_operator, name.c_str()),
          {torch_table().release_operator}};
}

Value value_of(const LfbValue& value) {
  if (value.kind == LFB_BOOL) return value.integer != 0;
  if (value.kind == LFB_INT) return value.integer;
  if (value.kind == LFB_FLOAT) return value.real;
  if (value.kind == LFB_STRING)
    return value.text != nullptr ? value.text : name_of(static_cast<DType>(value.integer));
  if (value.kind != LFB_LIST) return {};
  Value::List items;
  for (const LfbValue& item : std::span(value.items, value.count)) items.push_back(value_of(item));
  return items;
}

Ending ending_after(const LfbError& error, Device device) {
  if (error.kind == LFB_OUT_OF_MEMORY) return {Ending::How::kCannotRun, error.message};
  const auto form = error.kind == LFB_REFUSED        ? Raised::Form::kRefusal
                    : error.kind == LFB_CHECK_FAILED ? Raised::Form::kCompiledCheck
                                                     : Raised::Form::kAccident;
  return ending_of(Raised{form, error.message, error.text}, device.is_cpu());
}

class DispatcherKernel final : public Kernel {
 public:
  explicit DispatcherKernel(OperatorHandle handle) : handle_(std::move(handle)) {}

  Ending call(const Call& call, const Tensors& tensors, Device device, Tensors& returned) override {
    arguments_.clear();
    lists_used_ = 0;
    for (const Argument& argument : call.arguments)
      arguments_.push_back(convert(argument.value, tensors));
    const auto add = [](void* results, LfbTensor* result) {
      static_cast<Tensors*>(results)->push_back(owned(result));
    };
    const LfbDevice place = to_bridge(device);  // A factory has no tensor to take it from.
    const LfbStatus error = torch_table().call(handle_.get(), arguments_.data(), arguments_.size(),
                                               tensors.empty() ? &place : nullptr, &returned, add);
    return error == nullptr ? Ending() : ending_after(*error, device);
  }

 private:
  LfbValue convert(const Value& value, const Tensors& tensors) {
    if (const auto* tensor = value.get_if<TensorRef>())
      return {.kind = LFB_TENSOR, .tensor = tensors[tensor->index].get()};
    if (value.is_none()) return {.kind = LFB_NONE};
    if (value.is<bool>() || value.is<std::int64_t>())
      return {value.is<bool>() ? LFB_BOOL : LFB_INT, value.integer(), value.real()};
    if (value.is<double>()) return {.kind = LFB_FLOAT, .real = value.real()};
    if (const auto* number = value.get_if<Number>())
      return {.kind = LFB_COMPLEX, .real = number->real(), .imaginary = number->imag()};
    if (const auto* text = value.get_if<std::string>()) {
      const std::optional<DType> dtype = find_dtype(*text);
      return {.kind = LFB_STRING, .integer = dtype ? to_bridge(*dtype) : -1, .text = text->c_str()};
    }
    if (lists_used_ == lists_.size()) lists_.emplace_back();
    std::vector<LfbValue>& items = lists_[lists_used_++];
    items.clear();
    for (const Value& item : value.list()) items.push_back(convert(item, tensors));
    return {.kind = LFB_LIST, .items = items.data(), .count = items.size()};
  }

  OperatorHandle handle_;
  std::vector<LfbValue> arguments_;
  std::deque<std::vector<LfbValue>> lists_;  // Kept from call to call, to save allocating them.
  std::size_t lists_used_ = 0;
};

Schema schema_of(const std::string& name, const OperatorHandle& handle) {
  const auto given = ask_torch<LfbSchema>(&LfbTable::schema_of, handle.get());
  Schema schema{.name = name, .pointwise = given.is_pointwise, .random = given.is_random};
  for (const LfbParameter& each : std::span(given.parameters, given.parameter_count)) {
    Parameter& parameter = schema.parameters.emplace_back(
        Parameter{each.name, each.type, std::nullopt, each.is_keyword_only, each.is_written});
    if (parameter.type.starts_with("SymInt")) parameter.type.replace(0, 6, "int");
    if (each.default_value != nullptr) parameter.default_value = value_of(*each.default_value);
  }
  for (const LfbParameter& result : std::span(given.results, given.result_count))
    schema.returns.push_back({result.type, result.name});
  return schema;
}

}  // namespace

std::unique_ptr<Kernel> make_dispatcher_kernel(const std::string& name) {
  OperatorHandle handle = find_operator(name);
  return handle ? std::make_unique<DispatcherKernel>(std::move(handle)) : nullptr;
}

std::vector<std::string> dispatcher_names() {
  std::vector<std::string> names;
  throw_if(torch_table().list_operators(&names, append_name));
  return names;
}

std::vector<Schema> dispatcher_schemas(const std::vector<std::string>& base_names) {
  const std::set<std::string> wanted(base_names.begin(), base_names.end());
  std::vector<Schema> schemas;
  for (const std::string& name : dispatcher_names()) {
    if (!wanted.contains(name.substr(0, name.find('.')))) continue;
    if (const OperatorHandle handle = find_operator(name))
      schemas.push_back(schema_of(name, handle));
  }
  return schemas;
}

bool passes_lazy_bit(const std::string& name, LayoutClass bit) {
  const OperatorHandle handle = find_operator(name);
  return handle &&
         ask_torch<bool>(&LfbTable::passes_lazy_bit, handle.get(), bit == LayoutClass::kConj);
}

}  // namespace layoutfuzz
