#include "oracles/check/executor.h"

#include <ATen/EmptyTensor.h>

#include <algorithm>

#include "oracles/memory/shared_memory.h"
#include "oracles/verdict/refusal.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

// A larger result is not read: its shape alone says whether it is wrong.
constexpr std::int64_t kMostElements = std::int64_t{1} << 30;
constexpr std::int64_t kMostExpandedElements = std::int64_t{1} << 24;

bool has_layout(const at::Tensor& view, const Layout& layout) {
  return view.sizes().equals(layout.sizes) && view.strides().equals(layout.strides) &&
         view.storage_offset() == layout.offset;
}

std::string_view aliased_parameter(const Operator& op, std::size_t index) {
  const std::vector<Return>& returns = op.schema.returns;
  return returns.empty() ? std::string_view()
                         : returns[std::min(index, returns.size() - 1)].aliases;
}

// An in-place or out= operator hands back the argument that it wrote, which is checked where it
// lies.
bool returns_written_argument(const Operator& op, std::size_t index) {
  const Parameter* parameter = op.schema.find(aliased_parameter(op, index));
  return parameter != nullptr && parameter->written;
}

// Why the harness could not read the tensor without crashing itself; empty if it can.
std::string oddity_of(const at::Tensor& tensor) {
  if (tensor.is_nested()) return "a nested tensor";
  if (!from_scalar_type(tensor.scalar_type()) || tensor.layout() != at::kStrided ||
      tensor.dim() > kMaxRank)
    return fmt::format("a {} of rank {}", tensor.toString(), tensor.dim());
  if (tensor.numel() == 0 || tensor._is_zerotensor()) return "";
  if (tensor.is_meta() || !tensor.has_storage() || tensor.storage().data() == nullptr)
    return "a tensor without memory";
  const auto reach = at::detail::computeStorageNbytes(tensor.sizes(), tensor.strides(),
                                                      tensor.itemsize(), tensor.storage_offset());
  return reach > tensor.storage().nbytes() ? "a view that reaches outside its storage" : "";
}

bool is_too_large(const at::Tensor& tensor) {
  return tensor.numel() > kMostElements ||
         (tensor.numel() > kMostExpandedElements &&
          (tensor._is_zerotensor() || tensor.nbytes() > tensor.storage().nbytes()));
}

// The message of what `step` throws, if it does.
template <class Step>
std::optional<std::string> error_of(Step step) {
  try {
    step();
    return std::nullopt;
  } catch (const c10::Error& error) {
    return error.what_without_backtrace();
  } catch (const std::exception& error) {
    return error.what();
  }
}

}  // namespace

void Executor::build(const Call& call) {
  while (storages_.size() < call.storages.size()) storages_.emplace_back(device_);
  for (std::size_t i = 0; i < call.storages.size(); ++i) storages_[i].build(call, i);
  for (const Tensor& tensor : call.tensors) {
    views_.push_back(storages_[tensor.storage].view(tensor));
    if (!has_layout(views_.back(), tensor.layout))
      throw std::logic_error("a view lost its layout on the way to the kernel");
  }
}

void Executor::run(const Operator& op, const Call& call, Kernel& kernel, Observation& observation) {
  views_.clear();
  returned_.clear();
  observation.trespasses.clear();
  build(call);
  poison_shared_memory(device_, call.fresh_fill);
  {
    const FreshAllocations::Scope poisoned(fresh_, call.fresh_fill);
    observation.ending = kernel.call(call, views_, device_, returned_);
  }
  using How = Ending::How;
  Ending& ending = observation.ending;
  // Even after an error, the device itself is asked: a fault may show only now.
  if (auto fault = error_of([&] { fetch(call); })) {
    ending = {How::kDeviceFault, std::move(*fault), std::move(ending.log)};
  } else if (ending.returned()) {
    if (auto error = error_of([&] { collect(op, call, observation); }))
      ending = {How::kRaised, std::move(*error)};
  }
  // A vendor's copies may go on working after its kernels have faulted.
  if (ending.how == How::kRaised && !device_.is_cpu() && tells_of_lost_context(ending.message))
    ending.how = How::kDeviceFault;
  if (!ending.returned()) observation.results.clear();
}

void Executor::fetch(const Call& call) {
  for (std::size_t i = 0; i < call.storages.size(); ++i) storages_[i].fetch(call, i);
  fresh_.fetch();
  if (call.storages.empty()) fresh_.wait();
  if (!call.storages.empty()) storages_[0].wait();
}

Observation Executor::run(const Operator& op, const Call& call, Kernel& kernel) {
  Observation observation;
  run(op, call, kernel, observation);
  return observation;
}

void Executor::collect(const Operator& op, const Call& call, Observation& observation) {
  Results& results = observation.results;
  std::size_t count = 0;
  const auto next = [&]() -> Result& {
    return count++ < results.size() ? results[count - 1] : results.emplace_back();
  };
  // A kernel may return None where the schema hands back its argument, or the reverse.
  const bool returns_nothing =
      returned_.size() == 1 && !returned_[0].defined() && op.schema.returns.empty();
  for (std::size_t i = 0; i < returned_.size() && !returns_nothing; ++i) {
    const auto is_written_view = [&](const Tensor& tensor) {
      const Role role = op.arguments[tensor.argument].role;
      return (role == Role::kInOut || role == Role::kOutput) &&
             returned_[i].is_same(views_[&tensor - call.tensors.data()]);
    };
    if (returns_written_argument(op, i) || std::ranges::any_of(call.tensors, is_written_view))
      continue;
    read_returned(returned_[i], next());
    check_alias(op, call, i, observation.trespasses);
  }
  for (std::size_t i = 0; i < call.tensors.size(); ++i) {
    const Tensor& tensor = call.tensors[i];
    const Role role = op.arguments[tensor.argument].role;
    if (role != Role::kInOut && role != Role::kOutput) continue;
    Result& result = next();
    // A resized argument lies elsewhere, even if it was resized back, and its new shape is the
    // result. Resizing to a memory format gives an out= argument other strides in the same storage,
    // and callers see those.
    const bool is_restrided = role == Role::kOutput &&
                              !views_[i].strides().equals(tensor.layout.strides) &&
                              storages_[tensor.storage].holds(views_[i].const_data_ptr());
    if (is_restrided || storages_[tensor.storage].has_moved() ||
        !views_[i].sizes().equals(tensor.layout.sizes)) {
      read_returned(views_[i], result);
    } else {
      result.defined = true;
      result.dtype = tensor.dtype;
      result.sizes = tensor.layout.sizes;
      result.strides = tensor.layout.strides;
      storages_[tensor.storage].read(tensor, result.values);
    }
    result.label = call.label_of(i);
  }
  results.resize(count);
  for (std::size_t i = 0; i < call.storages.size(); ++i)
    storages_[i].find_trespasses(op, call, i, observation.trespasses);
  fresh_.find_trespasses(observation.trespasses);
  check_views(op, call, observation.trespasses);
}

void Executor::read_returned(const at::Tensor& tensor, Result& result) const {
  result.label.clear();
  result.defined = tensor.defined();
  if (!result.defined) {
    result = {};
    return;
  }
  if (const std::string oddity = oddity_of(tensor); !oddity.empty())
    throw std::runtime_error("the kernel returned " + oddity + ", which cannot be compared");
  const std::optional<DType> dtype = from_scalar_type(tensor.scalar_type());
  result.dtype = *dtype;
  result.sizes.assign(tensor.sizes().begin(), tensor.sizes().end());
  result.strides.assign(tensor.strides().begin(), tensor.strides().end());
  result.values.resize(is_too_large(tensor) ? 0 : tensor.numel() * element_bytes(*dtype));
  if (result.values.empty()) return;
  const std::byte* mirrored = tensor.is_cpu() || tensor._is_zerotensor()
                                  ? nullptr
                                  : fresh_.on_host(tensor.const_data_ptr());
  const at::Tensor host = tensor._is_zerotensor()                  ? tensor.clone().cpu()
                          : mirrored != nullptr || tensor.is_cpu() ? tensor
                                                                   : tensor.cpu();
  thread_local Layout layout;
  layout.sizes = result.sizes;
  layout.strides.assign(host.strides().begin(), host.strides().end());
  gather(layout, element_bytes(*dtype),
         mirrored != nullptr ? mirrored : static_cast<const std::byte*>(host.const_data_ptr()),
         result.values.data());
  if (host.is_conj() || host.is_neg()) {
    if (is_inexact(*dtype)) apply_lazy_bits(*dtype, host.is_conj(), host.is_neg(), result.values);
  }
}

void Executor::check_views(const Operator& op, const Call& call,
                           std::vector<Symptom>& found) const {
  for (std::size_t i = 0; i < call.tensors.size(); ++i) {
    const Tensor& tensor = call.tensors[i];
    if (op.arguments[tensor.argument].role != Role::kInput || has_layout(views_[i], tensor.layout))
      continue;
    found.push_back({.kind = Kind::kInputMutated,
                     .summary = fmt::format("the input {} now has sizes {} and strides {}",
                                            call.label_of(i), format_dims(views_[i].sizes().vec()),
                                            format_dims(views_[i].strides().vec()))});
  }
}

void Executor::check_alias(const Operator& op, const Call& call, std::size_t index,
                           std::vector<Symptom>& found) const {
  const at::Tensor& returned = returned_[index];
  // A custom operator has no schema to hold it to.
  if (!op.dispatched || !returned.defined() || returned.numel() == 0 || returned._is_zerotensor())
    return;
  std::optional<std::size_t> shared;
  for (std::size_t i = 0; i < call.tensors.size(); ++i) {
    if (!storages_[call.tensors[i].storage].holds(returned.const_data_ptr())) continue;
    const std::string& name = call.name_of(call.tensors[i]);
    if (name == aliased_parameter(op, index) || std::ranges::count(op.may_alias, name) != 0) return;
    shared = shared.value_or(i);
  }
  if (!shared) return;
  found.push_back(
      {.kind = Kind::kUnexpectedAlias,
       .summary = fmt::format("the result shares memory with {}, which the schema does not allow",
                              call.label_of(*shared))});
}

}  // namespace layoutfuzz
