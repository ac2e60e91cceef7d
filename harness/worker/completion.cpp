#include "harness/worker/completion.h"

#include <algorithm>
#include <set>

#include "generators/case/case_json.h"
#include "oracles/check/reference.h"
#include "support/text.h"
#include "targets/torch/dispatcher.h"

namespace layoutfuzz {
namespace {

Value number_in(const Result& result) {
  if (is_inexact(result.dtype)) return result.at(0).real();
  const std::int64_t number = read_integer(result.dtype, result.element(0));
  return result.dtype == DType::kBool ? Value(number != 0) : Value(number);
}

}  // namespace

const Completer::Helper& Completer::helper(const std::string& name) {
  Helper& found = helpers_[name];
  if (found.kernel) return found;
  for (Schema& schema : dispatcher_schemas({name.substr(0, name.find('.'))})) {
    if (schema.name == name) found.op.schema = std::move(schema);
  }
  found.op.arguments.resize(found.op.schema.parameters.size());
  // One that is not needed may be unreadable.
  for (std::size_t i = 0; i < found.op.schema.returns.size(); ++i)
    found.op.results[i].ignore.literal = true;
  found.kernel = make_dispatcher_kernel(name);
  if (!found.kernel)
    throw InputError("the spec of " + op_.name() + " takes values from " + name +
                     ", which PyTorch does not have");
  return found;
}

Results Completer::results_of(const std::string& name, const Call& call,
                              const std::vector<Argument>& more) {
  const Helper& other = helper(name);
  Call shared = call;
  std::erase_if(shared.arguments, [&](const Argument& argument) {
    return other.op.schema.find(argument.name) == nullptr;
  });
  shared.arguments.insert(shared.arguments.begin(), more.begin(), more.end());
  context_.board.enter(Phase::kReference);
  Reference reference(other.op, *other.kernel, context_.on_host, context_.on_device);
  reference.prepare(in_schema_order(other.op.schema, shared));
  return reference.results();
}

// It gives all the arguments that name it, in their order.
bool Completer::run_builder(const std::string& target, Call& call) {
  Helper& builder = helpers_[target];
  if (!builder.kernel) {
    builder.op = {.schema = op_.schema, .dispatched = false};
    builder.op.arguments.assign(op_.arguments.size(), {.role = Role::kScratch});
    std::vector<Built>& built = builder.op.builds;
    for (std::size_t i = 0; i < op_.arguments.size(); ++i) {
      if (op_.arguments[i].derived_from == target)
        built.push_back({op_.schema.parameters[i].name, op_.arguments[i].derived_result});
    }
    builder.kernel = context_.target_named(target).kernel(builder.op);
  }
  context_.board.enter(Phase::kReference);
  Call given = packed_twin(call);
  given.fresh_fill = 0;
  const Observation seen = context_.on_host.run(builder.op, given, *builder.kernel);
  context_.board.enter(Phase::kHarness);
  if (!seen.ending.returned()) {
    builder_error_ =
        fmt::format("{}: the builder {} failed: {}", op_.name(), target, seen.ending.message);
    return false;
  }
  for (std::size_t i = 0; i < builder.op.builds.size(); ++i) {
    const Result& result = seen.results.at(i);
    Argument& argument =
        *std::ranges::find(call.arguments, builder.op.builds[i].name, &Argument::name);
    const auto* own = argument.value.get_if<TensorRef>();
    if (own == nullptr && !op_.schema.find(argument.name)->is_tensor())
      argument.value = number_in(result);
    if (own == nullptr) continue;
    if (call.tensors[own->index].dtype != result.dtype && call.shares_storage(own->index))
      pack_tensor(call, own->index);
    Tensor& tensor = call.tensors[own->index];
    resize_tensor(tensor, result.sizes);
    retype_tensor(tensor, result.dtype);
    tensor.values = std::make_shared<const Bytes>(result.values);
  }
  return true;
}

Results Completer::forward_results(const std::string& target, const Call& call) {
  Call forward = call;
  for (std::size_t i = 0; i < op_.arguments.size(); ++i) {
    if (op_.arguments[i].gradient_of) forward.arguments[i].value = {};
  }
  const bool is_candidate = target == context_.settings.target;
  std::unique_ptr<Kernel>& kernel = forward_kernels_[target];
  if (!kernel) kernel = context_.target_named(op_.target_within(target)).kernel(op_);
  context_.board.enter(is_candidate ? Phase::kShaping : Phase::kReference);
  if (is_candidate) ++context_.board.candidate_calls;
  Observation seen =
      context_.on_device.run(op_, packed_twin(in_schema_order(op_.schema, forward)), *kernel);
  die_if_device_is_lost(seen.ending);
  context_.board.enter(Phase::kHarness);
  return std::move(seen.results);
}

std::vector<bool> Completer::differentiable_results(const Call& call) {
  const Results results = forward_results(context_.settings.target, call);
  std::vector<bool> flags;
  for (std::int64_t i = 0; !results.empty() && i < results.back().numel(); ++i)
    flags.push_back(results.back().at(i) != 0.0);
  return flags;
}

// Where the forward pass raises, the gradients stay as they are, and the case raises alike.
void Completer::shape_gradients(Call& call) {
  const Results results =
      forward_results(op_.reference == "self" ? context_.settings.target : op_.reference, call);
  for (Tensor& tensor : call.tensors) {
    const std::optional<std::size_t> index = op_.arguments[tensor.argument].gradient_of;
    if (!index || *index + 1 >= results.size()) continue;
    const Result& result = results[*index];
    if (product(result.sizes) > kMaxCaseElements) continue;
    const bool grows = product(result.sizes) > tensor.layout.numel();
    if (tensor.dtype != result.dtype && call.shares_storage(&tensor - call.tensors.data()))
      pack_tensor(call, &tensor - call.tensors.data());
    resize_tensor(tensor, result.sizes);
    retype_tensor(tensor, result.dtype);
    // Repeated values would hide a wrong address.
    if (grows)
      tensor.values = draw_values(tensor.dtype, result.sizes, {}, ValueStyle::kDistinct, *index);
  }
}

bool Completer::complete(Problem& problem) {
  Call& call = problem.call;
  std::optional<Results> outputs;
  std::size_t next_output = 0;
  builder_error_.clear();
  std::set<std::string> builders;
  for (const std::size_t index : op_.draw_order) {
    const ArgumentSpec& spec = op_.arguments[index];
    if (spec.is_built() && builders.insert(spec.derived_from).second &&
        !run_builder(spec.derived_from, call))
      return false;
  }
  for (std::size_t i = 0; i < call.tensors.size(); ++i) {
    const ArgumentSpec& spec = problem.spec_of(i);
    if ((spec.derived_from.empty() || spec.is_built()) && !spec.shaped_by_result) continue;
    if (spec.shaped_by_result && !outputs) outputs = results_of(op_.functional, call, {});
    const Results results =
        spec.shaped_by_result ? *outputs : results_of(spec.derived_from, call, spec.derived_with);
    const std::size_t index = spec.shaped_by_result ? next_output++ : spec.derived_result;
    if (index >= results.size() || !results[index].defined) return false;
    const Result& result = results[index];
    Tensor& tensor = call.tensors[i];
    const bool is_changed = tensor.layout.sizes != result.sizes || tensor.dtype != result.dtype;
    resize_tensor(tensor, result.sizes);
    retype_tensor(tensor, result.dtype);
    if (!spec.shaped_by_result) {
      tensor.values = std::make_shared<const Bytes>(result.values);
    } else if (call.shares_storage(i)) {
      if (is_changed) return false;
    } else {
      // Prefilled with what no result is likely to be, so that an element left unwritten shows.
      tensor.values = counting_values(tensor.dtype, result.sizes, {}, 101, 0);
    }
  }
  if (op_.infers_gradients()) shape_gradients(call);
  restore_invariants(call);
  return true;
}

}  // namespace layoutfuzz
