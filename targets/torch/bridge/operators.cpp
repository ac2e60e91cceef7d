// Operators of PyTorch's dispatcher: their schemas, and calls through its boxed interface.
#include <ATen/ScalarOps.h>
#include <ATen/core/dispatch/Dispatcher.h>

#include "targets/torch/bridge/conversions.h"
#include "targets/torch/bridge/values.h"

struct LfbOperator {
  c10::OperatorHandle handle;
  std::vector<c10::IValue> stack;
};

namespace layoutfuzz::bridge {
namespace {

using AddResult = void (*)(void* context, LfbTensor* result);

void list_operators(void* context, void (*add)(void*, const char*)) {
  for (const c10::OperatorName& name : c10::Dispatcher::singleton().getAllOpNames())
    add(context, c10::toString(name).c_str());
}

void find_operator(const char* full_name, LfbOperator** op) {
  const std::string name = full_name;
  const std::size_t dot = name.find('.');
  const auto handle = c10::Dispatcher::singleton().findSchema(
      {name.substr(0, dot), dot == std::string::npos ? "" : name.substr(dot + 1)});
  *op = handle ? new LfbOperator{*handle, {}} : nullptr;
}

const char* aliased_by(const c10::Argument& result, const std::vector<c10::Argument>& arguments) {
  const c10::AliasInfo* alias = result.alias_info();
  for (const c10::Argument& argument : arguments) {
    if (alias != nullptr && argument.alias_info() != nullptr &&
        (alias->beforeSets().empty() || argument.alias_info()->beforeSets() == alias->beforeSets()))
      return argument.name().c_str();
  }
  return "";
}

// What an LfbSchema points into.
struct SchemaMemory {
  std::vector<LfbParameter> parameters;
  std::vector<LfbParameter> results;
  std::deque<std::string> types;
  std::deque<LfbValue> defaults;
  std::deque<std::vector<LfbValue>> lists;
};

void schema_of(LfbOperator* op, LfbSchema* described) {
  thread_local SchemaMemory memory;
  memory = {};
  const c10::FunctionSchema& schema = op->handle.schema();
  for (const c10::Argument& argument : schema.arguments()) {
    const LfbValue* preset = nullptr;
    if (const auto& given = argument.default_value())
      preset =
          &memory.defaults.emplace_back(from_ivalue(*given, argument.real_type(), memory.lists));
    memory.parameters.push_back(
        {argument.name().c_str(), memory.types.emplace_back(argument.real_type()->str()).c_str(),
         preset, argument.kwarg_only(),
         argument.alias_info() != nullptr && argument.alias_info()->isWrite()});
  }
  for (const c10::Argument& result : schema.returns()) {
    memory.results.push_back({aliased_by(result, schema.arguments()),
                              memory.types.emplace_back(result.type()->str()).c_str()});
  }
  *described = {memory.parameters.data(),
                memory.parameters.size(),
                memory.results.data(),
                memory.results.size(),
                op->handle.hasTag(at::Tag::pointwise),
                op->handle.hasTag(at::Tag::nondeterministic_seeded)};
}

void passes_lazy_bit(LfbOperator* op, bool is_conj, bool* answer) {
  *answer = op->handle.hasKernelForDispatchKey(is_conj ? c10::DispatchKey::Conjugate
                                                       : c10::DispatchKey::Negative);
}

void flatten(c10::IValue value, void* context, AddResult add) {
  if (value.isList()) {
    for (const c10::IValue& item : value.toListRef()) flatten(item, context, add);
  } else if (value.isTensor()) {
    add(context, handle_of(std::move(value).toTensor()));
  } else {
    add(context, value.isScalar() ? handle_of(c10::scalar_to_tensor(value.toScalar())) : nullptr);
  }
}

void call(LfbOperator* op, const LfbValue* arguments, std::size_t count,
          const LfbDevice* factory_device, void* context, AddResult add) {
  const std::vector<c10::Argument>& parameters = op->handle.schema().arguments();
  if (count < parameters.size()) throw std::invalid_argument("the call has too few arguments");
  op->stack.clear();
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    op->stack.push_back(factory_device != nullptr && parameters[i].name() == "device"
                            ? c10::IValue(to_torch(*factory_device))
                            : to_ivalue(arguments[i], parameters[i].real_type()));
  }
  op->handle.callBoxed(op->stack);
  for (c10::IValue& value : op->stack) flatten(std::move(value), context, add);
  op->stack.clear();
}

}  // namespace

void add_operators(LfbTable& table) {
  table.list_operators = entry<list_operators>;
  table.find_operator = entry<find_operator>;
  table.release_operator = [](LfbOperator* op) { delete op; };
  table.schema_of = entry<schema_of>;
  table.passes_lazy_bit = entry<passes_lazy_bit>;
  table.call = entry<call>;
}

}  // namespace layoutfuzz::bridge
