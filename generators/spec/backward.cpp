#include "generators/spec/backward.h"

#include <algorithm>

#include "generators/spec/operator.h"
#include "support/json.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

constexpr const char* kGradient = "grad_output";

Json as_tensor_object(const Json& written) {
  return written.is_object() ? written : Json{{"shape", written}};
}

std::vector<std::string> names_among(const Json& request, const std::string& key,
                                     const std::vector<std::string>& known) {
  return within(key, [&] {
    std::vector<std::string> names = word_list(request.value(key, Json::array()));
    for (const std::string& name : names) {
      if (std::ranges::count(known, name) != 0) continue;
      throw InputError(fmt::format("'{}' is not a tensor argument{} (those are {})", name,
                                   did_you_mean(name, known), join(known)));
    }
    return names;
  });
}

bool is_differentiable(const ArgumentSpec& argument) {
  const auto dtype = argument.dtype.name == "T" ? std::nullopt : find_dtype(argument.dtype.name);
  return (!dtype || is_inexact(*dtype)) && argument.role != Role::kOutput;
}

// PyTorch's own derivative is the reference of an ATen operator.
std::string reference_of(const Operator& op) {
  if (!op.has_native_reference()) return op.reference;
  if (!op.is_aten()) return "self";
  return "py:torch:ops.aten." + op.name().substr(std::string_view("aten::").size());
}

Json derive(const Json& forward, const Json& request) {
  if (!request.is_object())
    throw InputError(R"(expected true, or an object such as {"grads": {"dy": "[M, N]"}})");
  refuse_unknown_keys(request, {"grads", kWrt, "scratch", "parameters"});
  const Operator op = make_operator(forward);
  Json definition{
      {"name", backward_name(op.name())}, {"spec", forward["spec"]}, {"bundled", false}};
  Json& spec = definition["spec"];
  for (const char* key : {"ops", "backward", "results"}) spec.erase(key);
  spec["reference"] = reference_of(op);
  Json& arguments = spec["args"];

  std::vector<std::string> tensors;
  std::vector<std::string> differentiable;
  for (std::size_t i = 0; i < op.arguments.size(); ++i) {
    const Parameter& parameter = op.schema.parameters[i];
    if (!parameter.is_tensor() || !arguments.contains(parameter.name)) continue;
    tensors.push_back(parameter.name);
    if (is_differentiable(op.arguments[i])) differentiable.push_back(parameter.name);
    Json& argument = arguments[parameter.name] = as_tensor_object(arguments[parameter.name]);
    if (op.arguments[i].role != Role::kInput) argument["role"] = "scratch";
  }
  if (request.contains(kWrt)) differentiable = names_among(request, kWrt, tensors);
  if (differentiable.empty() && !optional_as(request, "parameters", false)) {
    throw InputError(
        R"(no argument is a floating tensor to differentiate; for a module, write {"parameters": true})");
  }
  if (op.schema.find(kWrt) != nullptr)
    throw InputError("the name 'wrt' is taken by the backward operator; rename that argument");
  arguments[kWrt] = {
      {"value", differentiable.empty() ? "[]" : "['" + join(differentiable, "', '") + "']"}};

  Schema schema = op.schema;
  schema.parameters.push_back({.name = kWrt, .type = "str[]"});
  // This shape stands only until a worker has seen the result.
  const bool has_model = !differentiable.empty() && op.forms.empty();
  const Json grads =
      request.value("grads", Json{{kGradient, has_model ? differentiable[0] : "[]"}});
  if (!request.contains("grads")) definition["inferred_grads"] = Json::array({kGradient});
  if (!grads.is_object() || grads.empty())
    throw InputError(R"(grads: expected a shape for each result, as in {"dy": "[M, N]"})");
  for (const auto& item : grads.items()) {
    if (schema.find(item.key()) != nullptr)
      throw InputError("grads: '" + item.key() + "' already names an argument; rename it");
    arguments[item.key()] = as_tensor_object(item.value());
    // Autograd hands over an expanded gradient even to a kernel that overwrites it.
    arguments[item.key()]["may_overlap"] = true;
    // No recorded caller hands an input back as its own gradient.
    if (op.guesswork) arguments[item.key()]["layout"] = "no shared storage";
    schema.parameters.push_back({.name = item.key(), .type = "Tensor"});
    tensors.push_back(item.key());
  }
  for (const std::string& name : names_among(request, "scratch", tensors))
    arguments[name]["role"] = "scratch";

  if (op.dispatched) {
    schema.name = backward_name(op.name());
    schema.returns = {{"Tensor[]", ""}};
    schema.pointwise = false;  // The gradient of a broadcast argument is a sum.
    for (Parameter& parameter : schema.parameters) parameter.written = false;
    definition["schema"] = to_json(schema);
    spec["may_alias"] = tensors;
  }
  if (op.arithmetic == Arithmetic::kExact) spec.erase("arithmetic");
  make_operator(definition);
  return definition;
}

}  // namespace

std::optional<Json> derive_backward(const Json& forward) {
  const Json request = forward["spec"].value("backward", Json(false));
  if (request == false || forward.contains("functional")) return std::nullopt;
  return within("backward",
                [&] { return derive(forward, request == true ? Json::object() : request); });
}

void infer_gradients(Json& backward, const std::vector<bool>& is_differentiable) {
  const auto last = std::find(is_differentiable.rbegin(), is_differentiable.rend(), true);
  Json& arguments = backward["spec"]["args"];
  const Json first = arguments[kGradient];
  for (std::ptrdiff_t result = 0; result < is_differentiable.rend() - last; ++result) {
    const std::string name = result == 0 ? kGradient : fmt::format("{}{}", kGradient, result);
    if (result > 0 && arguments.contains(name))
      throw InputError("the name '" + name + "' is taken by a gradient; rename that argument");
    arguments[name] = first;
    if (!is_differentiable[result]) arguments[name]["shape"] = "None";
    if (result == 0) continue;
    backward["inferred_grads"].push_back(name);
    if (backward.contains("schema"))
      backward["schema"]["parameters"].push_back({{"name", name}, {"type", "Tensor"}});
  }
}

}  // namespace layoutfuzz
