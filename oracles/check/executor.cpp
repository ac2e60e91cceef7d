#include "oracles/check/executor.h"

#include <algorithm>
#include <stdexcept>

#include "oracles/memory/cuda_batch.h"
#include "oracles/verdict/refusal.h"

namespace layoutfuzz {
namespace {

// A larger result is not read: its shape alone says whether it is wrong.
constexpr std::int64_t kMostElements = std::int64_t{1} << 30;
constexpr std::int64_t kMostExpandedElements = std::int64_t{1} << 24;

bool has_layout(const LayoutView& view, const Layout& layout) {
  return std::ranges::equal(view.sizes, layout.sizes) &&
         std::ranges::equal(view.strides, layout.strides) && view.offset == layout.offset;
}

std::string_view aliased_parameter(const Operator& op, std::size_t index) {
  const std::vector<Return>& returns = op.schema.returns;
  return returns.empty() ? std::string_view()
                         : returns[std::min(index, returns.size() - 1)].aliases;
}

// An in-place or out= operator hands back the argument that it wrote, which is checked in place.
bool returns_written_argument(const Operator& op, std::size_t index) {
  const Parameter* parameter = op.schema.find(aliased_parameter(op, index));
  return parameter != nullptr && parameter->written;
}

bool is_too_large(const TensorInfo& tensor) {
  const bool is_expanded = tensor.numel * element_bytes(tensor.dtype) > tensor.storage_bytes;
  return tensor.numel > (is_expanded ? kMostExpandedElements : kMostElements);
}

// The message of what `step` throws, if it does.
template <class Step>
std::optional<std::string> error_of(Step step) {
  try {
    step();
    return std::nullopt;
  } catch (const std::exception& error) {
    return error.what();
  }
}

}  // namespace

void Executor::build(const Call& call) {
  while (storages_.size() < call.storages.size()) storages_.emplace_back(*framework_, device_);
  for (std::size_t i = 0; i < call.storages.size(); ++i) storages_[i].build(call, i);
  for (const Tensor& tensor : call.tensors) {
    views_.push_back(storages_[tensor.storage].view(tensor));
    if (!has_layout(framework_->layout_of(views_.back()), tensor.layout))
      throw std::logic_error("a view lost its layout on the way to the kernel");
  }
}

void Executor::run(const Operator& op, const Call& call, Kernel& kernel, Observation& observation) {
  views_.clear();
  returned_.clear();
  observation.violations.clear();
  {
    std::optional<CudaBatch> batch(std::in_place, device_, call.fresh_fill);
    build(call);
    const FreshAllocations::Scope poisoned(fresh_, call.fresh_fill);
    batch.reset();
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
  {
    const CudaBatch batch(device_);
    for (std::size_t i = 0; i < call.storages.size(); ++i) storages_[i].fetch(call, i);
    fresh_.fetch();
    fetched_.assign(returned_.size(), nullptr);
    // A result that cannot be read is no fault of the device, and collect() reports it.
    if (device_.is_cuda() && !call.storages.empty()) error_of([&] { fetch_returned(); });
  }
  if (call.storages.empty()) fresh_.wait();
  if (!call.storages.empty()) storages_[0].wait();
}

// PyTorch's own kernels allocate past the hook, and a copy of its own would wait a second time.
void Executor::fetch_returned() {
  for (std::size_t i = 0; i < returned_.size(); ++i) {
    const TensorHandle& tensor = returned_[i];
    if (!tensor || !framework_->why_unreadable(tensor).empty()) continue;
    const TensorInfo info = framework_->inspect(tensor);
    if (info.is_on_cpu || info.storage_bytes == 0 || on_host(tensor) != nullptr) continue;
    std::int64_t span = 1;
    for (std::size_t dim = 0; dim < info.layout.sizes.size(); ++dim)
      span += (info.layout.sizes[dim] - 1) * info.layout.strides[dim];
    fetched_[i] = CudaBatch::fetch(framework_->data_of(tensor), span * element_bytes(info.dtype));
  }
}

const std::byte* Executor::on_host(const TensorHandle& tensor) const {
  for (std::size_t i = 0; i < fetched_.size(); ++i) {
    if (returned_[i] == tensor && fetched_[i] != nullptr) return fetched_[i];
  }
  return fresh_.on_host(framework_->data_of(tensor));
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
  const bool returns_nothing = returned_.size() == 1 && !returned_[0] && op.schema.returns.empty();
  for (std::size_t i = 0; i < returned_.size() && !returns_nothing; ++i) {
    const auto is_written_view = [&](const Tensor& tensor) {
      return op.arguments[tensor.argument].is_result() &&
             returned_[i] == views_[&tensor - call.tensors.data()];
    };
    if (returns_written_argument(op, i) || std::ranges::any_of(call.tensors, is_written_view))
      continue;
    // An ignored result may be unreadable, as is a generator's state of dtype uint64.
    if (op.ignores_result(count) && returned_[i] &&
        !framework_->why_unreadable(returned_[i]).empty()) {
      next() = {};
      continue;
    }
    read_returned(returned_[i], next());
    check_alias(op, call, i, observation.violations);
  }
  for (std::size_t i = 0; i < call.tensors.size(); ++i) {
    const ArgumentSpec& spec = op.arguments[call.tensors[i].argument];
    if (spec.is_result()) read_written(call, i, spec.role, next());
  }
  results.resize(count);
  for (std::size_t i = 0; i < call.storages.size(); ++i)
    storages_[i].find_violations(op, call, i, observation.violations);
  if (op.guesswork && !op.dispatched) excuse_results_in_place(call, observation.violations);
  fresh_.find_violations(observation.violations);
  std::ranges::copy(observation.ending.symptoms, std::back_inserter(observation.violations));
  check_views(op, call, observation.violations);
}

// A kernel that works in `x.contiguous()` and returns it writes to x in some layouts only, and a
// recording need not have seen one of those.
void Executor::excuse_results_in_place(const Call& call, std::vector<Symptom>& found) const {
  for (std::size_t i = 0; i < call.tensors.size() && !found.empty(); ++i) {
    const auto is_it = [&](const TensorHandle& result) {
      return result && framework_->data_of(result) == framework_->data_of(views_[i]);
    };
    if (std::ranges::none_of(returned_, is_it)) continue;
    std::erase_if(found, [&](const Symptom& symptom) {
      return symptom.kind == Kind::kInputMutated && symptom.input() == call.label_of(i);
    });
  }
}

void Executor::read_written(const Call& call, std::size_t index, Role role, Result& result) const {
  const Tensor& tensor = call.tensors[index];
  const GuardedStorage& storage = storages_[tensor.storage];
  const TensorInfo info = framework_->inspect(views_[index]);
  const LayoutView& now = info.layout;
  // A kernel may set a lazy bit instead of changing the values, as PyTorch's SVD does on CUDA.
  const bool has_other_bits = info.conj != tensor.conj || info.neg != tensor.neg;
  // Resizing to a memory format gives an out= argument other strides in the same storage, and
  // callers see those.
  const bool is_restrided = role == Role::kOutput &&
                            !std::ranges::equal(now.strides, tensor.layout.strides) &&
                            storage.holds(framework_->data_of(views_[index]));
  // A resized argument lies elsewhere, even if it was resized back, and its new shape is the
  // result.
  if (is_restrided || has_other_bits || storage.has_moved() ||
      !std::ranges::equal(now.sizes, tensor.layout.sizes)) {
    read_returned(views_[index], result);
  } else {
    result.defined = true;
    result.dtype = tensor.dtype;
    result.sizes = tensor.layout.sizes;
    result.strides = tensor.layout.strides;
    storage.read(tensor, result.values);
  }
  result.label = call.label_of(index);
}

void Executor::read_returned(const TensorHandle& tensor, Result& result) const {
  if (!tensor) {
    result = {};
    return;
  }
  result.label.clear();
  result.defined = true;
  if (const std::string what = framework_->why_unreadable(tensor); !what.empty())
    throw std::runtime_error("the kernel returned " + what + ", which cannot be compared");
  TensorInfo info = framework_->inspect(tensor);
  const std::int64_t bytes = element_bytes(info.dtype);
  result.dtype = info.dtype;
  result.sizes.assign(info.layout.sizes.begin(), info.layout.sizes.end());
  result.strides.assign(info.layout.strides.begin(), info.layout.strides.end());
  result.values.resize(is_too_large(info) ? 0 : info.numel * bytes);
  if (result.values.empty()) return;
  const std::byte* data = info.is_zero     ? nullptr
                          : info.is_on_cpu ? framework_->data_of(tensor)
                                           : on_host(tensor);
  TensorHandle copy;
  if (data == nullptr) {
    copy = framework_->copy_to_cpu(tensor);
    info = framework_->inspect(copy);
    data = framework_->data_of(copy);
  }
  thread_local Layout layout;
  layout.sizes = result.sizes;
  layout.strides.assign(info.layout.strides.begin(), info.layout.strides.end());
  gather(layout, bytes, data, result.values.data());
  if ((info.conj || info.neg) && is_inexact(result.dtype))
    apply_lazy_bits(result.dtype, info.conj, info.neg, result.values);
}

void Executor::check_views(const Operator& op, const Call& call,
                           std::vector<Symptom>& found) const {
  for (std::size_t i = 0; i < call.tensors.size(); ++i) {
    if (op.arguments[call.tensors[i].argument].role != Role::kInput) continue;
    const LayoutView now = framework_->layout_of(views_[i]);
    if (has_layout(now, call.tensors[i].layout)) continue;
    found.push_back({Kind::kInputMutated,
                     InputReshaped{call.label_of(i), Dims(now.sizes.begin(), now.sizes.end()),
                                   Dims(now.strides.begin(), now.strides.end())}});
  }
}

void Executor::check_alias(const Operator& op, const Call& call, std::size_t index,
                           std::vector<Symptom>& found) const {
  const TensorHandle& returned = returned_[index];
  // A custom operator has no schema to hold it to.
  if (!op.dispatched || !returned || framework_->inspect(returned).storage_bytes == 0) return;
  const std::byte* data = framework_->data_of(returned);
  std::optional<std::size_t> shared;
  for (std::size_t i = 0; i < call.tensors.size(); ++i) {
    if (!storages_[call.tensors[i].storage].holds(data)) continue;
    const std::string& name = call.name_of(call.tensors[i]);
    if (name == aliased_parameter(op, index) || std::ranges::count(op.may_alias, name) != 0) return;
    shared = shared.value_or(i);
  }
  if (shared) found.push_back({Kind::kUnexpectedAlias, UnexpectedAlias{call.label_of(*shared)}});
}

}  // namespace layoutfuzz
