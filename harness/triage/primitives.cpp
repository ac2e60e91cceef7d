#include "harness/triage/primitives.h"

#include "generators/case/case_json.h"
#include "generators/draw/problem.h"

namespace layoutfuzz {
namespace {

constexpr const char* kCopy = "aten::copy_";
constexpr const char* kClone = "aten::clone";

// The calls of a primitive that read one tensor of another call, just as it lies.
std::vector<Call> calls_reading(const std::string& primitive, const Call& whole, Tensor tensor) {
  Call call{.storages = {whole.storages[tensor.storage]}, .fresh_fill = whole.fresh_fill};
  tensor.argument = tensor.storage = 0;
  call.tensors = {tensor};
  if (primitive == kClone) {
    call.arguments = {{"self", TensorRef{0}}, {"memory_format", Value()}};
    Call packing = call;
    packing.arguments[1].value = "contiguous_format";
    return {call, packing};
  }
  call.arguments = {{"src", TensorRef{0}}, {"self", TensorRef{1}}};
  tensor.argument = 1;
  tensor.values = counting_values(tensor.dtype, tensor.layout.sizes, {}, 101, 0);
  call.tensors.push_back(tensor);
  pack_tensor(call, 1);
  fit_storages(call);
  return {call};
}

}  // namespace

Primitives::Primitives(const Catalog& catalog, const std::string& target)
    : are_under_test_(target == "aten") {
  for (const std::string name : {kCopy, kClone}) {
    const auto definition = catalog.definitions().find(name);
    if (definition == catalog.definitions().end()) continue;
    const Subject subject(name, definition->second);
    primitives_.push_back({are_under_test_ ? subject : subject.on_target("aten")});
  }
}

std::optional<Primitives::Culprit> Primitives::culprit_of(CaseRunner& runner,
                                                          const Subject& subject,
                                                          const Reproducer& finding) {
  if (!subject.is_tensor_operator() || !Fault::of(finding).is_steady()) return std::nullopt;
  const Call whole = case_from_json(finding.input).call;
  if (whole.mode != CallMode::kPlain) return std::nullopt;  // A plain call of it is right.
  for (Primitive& primitive : primitives_) {
    if (are_under_test_ && primitive.subject.name() == subject.name()) break;
    const Operator& op = *primitive.subject.domain().tensor_operator();
    for (const Tensor& tensor : whole.tensors) {
      for (const Call& call : calls_reading(op.name(), whole, tensor)) {
        Json input = to_json(Case{in_schema_order(op.schema, call), {}});
        Verdict verdict = runner.check(primitive.subject, input, false, runner.timeout());
        if (!verdict.symptoms.empty())
          return Culprit{primitive, {std::move(input), std::move(verdict)}};
      }
    }
  }
  return std::nullopt;
}

}  // namespace layoutfuzz
