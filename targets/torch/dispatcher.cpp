#include "targets/torch/dispatcher.h"

#include <ATen/ScalarOps.h>
#include <ATen/core/dispatch/Dispatcher.h>

#include <algorithm>
#include <set>

#include "oracles/verdict/refusal.h"
#include "support/errors.h"
#include "targets/torch/conversions.h"

namespace layoutfuzz {
namespace {

constexpr std::array<std::string_view, 4> kMemoryFormats{"contiguous_format", "preserve_format",
                                                         "channels_last", "channels_last_3d"};

std::optional<c10::OperatorHandle> find_operator(const std::string& name) {
  const std::size_t dot = name.find('.');
  return c10::Dispatcher::singleton().findSchema(
      {name.substr(0, dot), dot == std::string::npos ? "" : name.substr(dot + 1)});
}

c10::TypePtr without_optional(const c10::TypePtr& type) {
  return type->kind() == c10::TypeKind::OptionalType ? type->containedType(0) : type;
}

c10::IValue to_ivalue(const Value& value, const c10::TypePtr& declared, const Tensors& tensors) {
  if (value.is_none()) return {};
  const c10::TypePtr type = without_optional(declared);
  switch (type->kind()) {
    case c10::TypeKind::TensorType:
      if (!value.is<TensorRef>()) throw InputError("expected a tensor, not " + value.repr());
      return to_torch(tensors[value.get_if<TensorRef>()->index]);
    case c10::TypeKind::ListType: {
      const c10::TypePtr member = type->containedType(0);
      c10::impl::GenericList list(member->kind() == c10::TypeKind::SymIntType ? c10::IntType::get()
                                                                              : member);
      for (const Value& item : value.is<Value::List>() ? value.list() : Value::List{value})
        list.push_back(to_ivalue(item, member, tensors));
      return list;
    }
    case c10::TypeKind::ScalarTypeType:
      return to_scalar_type(parse_dtype(value.text()));
    case c10::TypeKind::MemoryFormatType:
      return std::ranges::find(kMemoryFormats, value.text()) - kMemoryFormats.begin();
    case c10::TypeKind::StringType:
      return value.text();
    case c10::TypeKind::FloatType:
      return value.real();
    case c10::TypeKind::BoolType:
      return value.truthy();
    case c10::TypeKind::NumberType:
      if (const auto* number = value.get_if<Number>()) return c10::complex<double>(*number);
      if (value.is<bool>()) return value.truthy();
      if (value.is<double>()) return value.real();
      [[fallthrough]];
    default:
      return value.integer();
  }
}

Value from_ivalue(const c10::IValue& value, const c10::TypePtr& declared) {
  const c10::TypeKind kind = without_optional(declared)->kind();
  if (value.isInt() && kind == c10::TypeKind::MemoryFormatType)
    return std::string(kMemoryFormats.at(value.toInt()));
  if (value.isInt() && kind == c10::TypeKind::ScalarTypeType)
    return name_of(from_scalar_type(value.toScalarType()).value_or(DType::kFloat32));
  if (value.isBool()) return value.toBool();
  if (value.isInt()) return kind == c10::TypeKind::LayoutType ? Value() : Value(value.toInt());
  if (value.isDouble()) return value.toDouble();
  if (value.isString()) return value.toStringRef();
  if (!value.isList()) return {};
  Value::List items;
  for (const c10::IValue& item : value.toListRef())
    items.push_back(from_ivalue(item, c10::AnyType::get()));
  return items;
}

void flatten(c10::IValue value, Tensors& returned) {
  if (value.isList()) {
    for (const c10::IValue& item : value.toListRef()) flatten(item, returned);
  } else if (value.isTensor()) {
    returned.push_back(handle_of(std::move(value).toTensor()));
  } else {
    returned.push_back(value.isScalar() ? handle_of(c10::scalar_to_tensor(value.toScalar()))
                                        : nullptr);
  }
}

Ending ending_of(const c10::Error& error, Device device) {
  const std::string message = error.what_without_backtrace();
  if (dynamic_cast<const c10::OutOfMemoryError*>(&error) != nullptr)
    return {Ending::How::kCannotRun, message};
  const bool is_refusal = dynamic_cast<const c10::NotImplementedError*>(&error) != nullptr ||
                          dynamic_cast<const c10::ValueError*>(&error) != nullptr ||
                          dynamic_cast<const c10::TypeError*>(&error) != nullptr ||
                          dynamic_cast<const c10::IndexError*>(&error) != nullptr;
  const auto form = is_refusal ? Raised::Form::kRefusal : Raised::Form::kCompiledCheck;
  return ending_of(Raised{form, message, error.what()}, device.is_cpu());
}

class DispatcherKernel final : public Kernel {
 public:
  explicit DispatcherKernel(c10::OperatorHandle handle) : handle_(std::move(handle)) {}

  Ending call(const Call& call, const Tensors& tensors, Device device, Tensors& returned) override {
    const std::vector<c10::Argument>& parameters = handle_.schema().arguments();
    stack_.clear();
    try {
      for (std::size_t i = 0; i < parameters.size(); ++i) {
        // A factory has no tensor to take the device from.
        const bool names_device = tensors.empty() && parameters[i].name() == "device";
        stack_.push_back(names_device ? c10::IValue(to_torch(device))
                                      : to_ivalue(call.arguments.at(i).value,
                                                  parameters[i].real_type(), tensors));
      }
      handle_.callBoxed(stack_);
    } catch (const c10::Error& error) {
      return ending_of(error, device);
    } catch (const std::exception& error) {
      return ending_of(Raised{.message = error.what(), .text = error.what()}, device.is_cpu());
    } catch (...) {
      return {Ending::How::kRaised, "the kernel threw something other than a std::exception"};
    }
    for (c10::IValue& value : stack_) flatten(std::move(value), returned);
    stack_.clear();
    return {};
  }

 private:
  c10::OperatorHandle handle_;
  std::vector<c10::IValue> stack_;
};

Schema to_schema(const c10::OperatorHandle& handle) {
  Schema schema{.name = c10::toString(handle.operator_name()),
                .pointwise = handle.hasTag(at::Tag::pointwise),
                .random = handle.hasTag(at::Tag::nondeterministic_seeded)};
  const std::vector<c10::Argument>& arguments = handle.schema().arguments();
  for (const c10::Argument& argument : arguments) {
    Parameter& parameter = schema.parameters.emplace_back(
        Parameter{.name = argument.name(), .type = argument.real_type()->str()});
    if (parameter.type.starts_with("SymInt")) parameter.type.replace(0, 6, "int");
    parameter.keyword_only = argument.kwarg_only();
    parameter.written = argument.alias_info() != nullptr && argument.alias_info()->isWrite();
    if (const auto& given = argument.default_value())
      parameter.default_value = from_ivalue(*given, argument.real_type());
  }
  for (const c10::Argument& result : handle.schema().returns()) {
    const auto aliased = std::ranges::find_if(arguments, [&](const c10::Argument& argument) {
      return argument.alias_info() != nullptr && result.alias_info() != nullptr &&
             (result.alias_info()->beforeSets().empty() ||
              argument.alias_info()->beforeSets() == result.alias_info()->beforeSets());
    });
    schema.returns.push_back(
        {result.type()->str(), aliased == arguments.end() ? "" : aliased->name()});
  }
  return schema;
}

}  // namespace

std::unique_ptr<Kernel> make_dispatcher_kernel(const std::string& name) {
  const std::optional<c10::OperatorHandle> handle = find_operator(name);
  return handle ? std::make_unique<DispatcherKernel>(*handle) : nullptr;
}

std::vector<std::string> dispatcher_names() {
  std::vector<std::string> names;
  for (const c10::OperatorName& name : c10::Dispatcher::singleton().getAllOpNames())
    names.push_back(c10::toString(name));
  return names;
}

std::vector<Schema> dispatcher_schemas(const std::vector<std::string>& base_names) {
  const std::set<std::string> wanted(base_names.begin(), base_names.end());
  std::vector<Schema> schemas;
  for (const c10::OperatorName& name : c10::Dispatcher::singleton().getAllOpNames()) {
    const auto handle =
        wanted.contains(name.name) ? c10::Dispatcher::singleton().findSchema(name) : std::nullopt;
    if (handle) schemas.push_back(to_schema(*handle));
  }
  return schemas;
}

bool passes_lazy_bit(const std::string& name, LayoutClass bit) {
  const std::optional<c10::OperatorHandle> handle = find_operator(name);
  return handle &&
         handle->hasKernelForDispatchKey(bit == LayoutClass::kConj ? c10::DispatchKey::Conjugate
                                                                   : c10::DispatchKey::Negative);
}

}  // namespace layoutfuzz
