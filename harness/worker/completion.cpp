#include "harness/worker/completion.h"

#include <algorithm>

#include "oracles/reference.h"
#include "targets/native.h"

namespace layoutfuzz {

const Completer::Helper& Completer::helper(const std::string& name) {
  Helper& found = helpers_[name];
  if (found.kernel) return found;
  for (Schema& schema : dispatcher_schemas({name.substr(0, name.find('.'))})) {
    if (schema.name == name) found.op.schema = std::move(schema);
  }
  found.op.arguments.resize(found.op.schema.parameters.size());
  found.kernel = make_native_kernel(name);
  if (!found.kernel)
    throw InputError("the spec of " + op_.name() + " takes values from " + name +
                     ", which PyTorch does not have");
  return found;
}

Results Completer::results_of(const std::string& name, const Call& call) {
  const Helper& other = helper(name);
  Call shared = call;
  std::erase_if(shared.arguments, [&](const Argument& argument) {
    return other.op.schema.find(argument.name) == nullptr;
  });
  bench_.board.enter(Phase::kReference);
  Reference reference(other.op, *other.kernel, bench_.on_host, bench_.on_device);
  reference.prepare(in_schema_order(other.op.schema, shared));
  return reference.results();
}

bool Completer::complete(Problem& problem) {
  Call& call = problem.call;
  std::optional<Results> outputs;
  std::size_t next_output = 0;
  for (std::size_t i = 0; i < call.tensors.size(); ++i) {
    const ArgumentSpec& spec = problem.spec_of(i);
    if (spec.derived_from.empty() && !spec.shaped_by_result) continue;
    if (spec.shaped_by_result && !outputs) outputs = results_of(op_.functional, call);
    const Results results = spec.shaped_by_result ? *outputs : results_of(spec.derived_from, call);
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
  settle(call);
  return true;
}

}  // namespace layoutfuzz
