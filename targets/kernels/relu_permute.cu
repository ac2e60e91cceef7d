// relu(permute(x0 [+ x1], axes)) in 2-D and 3-D, as in nvFuser's transpose benchmark. A copy is
// row-major. A view is new memory too, but in the order of the input's dims.
#include "targets/kernels/pointwise.cuh"
#include "targets/kernels/transpose.cuh"

namespace bundled {
namespace {

constexpr int kRank = 3;

// The sum is rounded before it is compared, and NaN becomes 0.
struct AddThenRelu {
  template <class T>
  __device__ T operator()(T a, T b) const {
    const T sum = from_float<T>(to_float(a) + to_float(b));
    return to_float(sum) > 0 ? sum : T{};
  }
};

// By the dims of the input. A matrix gets a third dim in front.
struct Operands {
  const void* a;
  const void* b;
  void* out;
  std::int64_t sizes[kRank] = {1, 1, 1};
  std::int64_t a_strides[kRank] = {}, b_strides[kRank] = {}, out_strides[kRank] = {};
  int memory_order[kRank] = {0, 1, 2};  // Of the output, outermost first.
  std::uint32_t count;
};

// Allocates the result, then calls run(T{}, operands).
template <class Run>
LfStatus with_operands(LfCall* call, Run run) {
  const DLTensor* x0 = call->args[0].tensor;
  const DLTensor* x1 = call->args[1].tensor;
  const LfValue* axes = call->args[2].items;
  const Fault fault = fault_of(call);
  const bool copy = call->args[3].integer != 0 && fault != kViewForCopy;
  if (x0->ndim < 2 || x0->ndim > kRank) return lf_decline(call, "only 2-D and 3-D");
  return with_element_type(call, x0, [&](auto element) {
    const int added = kRank - x0->ndim;
    Operands operands{x0->data, x1 == nullptr ? nullptr : x1->data};
    for (int dim = 0; dim < x0->ndim; ++dim) {
      operands.sizes[added + dim] = x0->shape[dim];
      operands.a_strides[added + dim] = stride_of(x0, dim, fault);
      operands.b_strides[added + dim] = x1 == nullptr ? 0 : stride_of(x1, dim, fault);
      if (copy) operands.memory_order[added + dim] = added + axes[dim].integer;
    }
    std::int64_t count = 1;
    for (int place = kRank - 1; place >= 0; --place) {
      operands.out_strides[operands.memory_order[place]] = count;
      count *= operands.sizes[operands.memory_order[place]];
    }
    std::int64_t shape[kRank], strides[kRank];
    for (int dim = 0; dim < x0->ndim; ++dim) {
      shape[dim] = x0->shape[axes[dim].integer];
      strides[dim] = operands.out_strides[added + axes[dim].integer];
    }
    const DLTensor* out = lf_result(call, x0->dtype, x0->ndim, shape, strides);
    if (out == nullptr) return LF_FAILED;
    operands.out = out->data;
    operands.count = count;
    return run(element, operands);
  });
}

// The last dim stays innermost, so nothing needs shared memory.
template <class T>
LfStatus run_pointwise(LfCall* call, const Operands& operands) {
  Indexer indexer;
  for (int place = kRank - 1; place >= 0; --place) {
    const int dim = operands.memory_order[place];
    indexer.add_dim(operands.sizes[dim], {operands.a_strides[dim], operands.b_strides[dim]});
  }
  return launch_pointwise<T, AddThenRelu>(call, {static_cast<const T*>(operands.a),
                                                 static_cast<const T*>(operands.b),
                                                 static_cast<T*>(operands.out),
                                                 operands.count,
                                                 indexer,
                                                 {},
                                                 fault_of(call)});
}

template <class T>
LfStatus run_transpose(LfCall* call, const Operands& operands) {
  const int column = kRank - 1;
  const int row = operands.memory_order[kRank - 1];
  const int batch = 1 - row;
  const auto input = [&](const void* data, const std::int64_t* strides) {
    return Matrices<const T>{static_cast<const T*>(data), strides[batch], strides[row],
                             strides[column]};
  };
  const Matrices<T> out{static_cast<T*>(operands.out), operands.out_strides[batch],
                        operands.out_strides[column], 1};
  return launch_transpose<T, AddThenRelu>(call, operands.sizes[batch],
                                          {input(operands.a, operands.a_strides),
                                           input(operands.b, operands.b_strides),
                                           out,
                                           static_cast<std::uint32_t>(operands.sizes[row]),
                                           static_cast<std::uint32_t>(operands.sizes[column]),
                                           {},
                                           fault_of(call)});
}

template <class T>
__global__ void reference_kernel(const Operands operands) {
  std::int64_t position = std::int64_t{blockIdx.x} * kPointwiseThreads + threadIdx.x;
  if (position >= operands.count) return;
  std::int64_t a = 0, b = 0, out = 0;
  for (int dim = kRank - 1; dim >= 0; position /= operands.sizes[dim--]) {
    const std::int64_t index = position % operands.sizes[dim];
    a += index * operands.a_strides[dim];
    b += index * operands.b_strides[dim];
    out += index * operands.out_strides[dim];
  }
  static_cast<T*>(operands.out)[out] =
      AddThenRelu()(static_cast<const T*>(operands.a)[a],
                    operands.b == nullptr ? T{} : static_cast<const T*>(operands.b)[b]);
}

}  // namespace

LfStatus relu_permute(LfCall* call) {
  return with_operands(call, [&]<class T>(T, const Operands& operands) {
    const bool keeps_last_dim = operands.memory_order[kRank - 1] == kRank - 1;
    return keeps_last_dim ? run_pointwise<T>(call, operands) : run_transpose<T>(call, operands);
  });
}

LfStatus relu_permute_reference(LfCall* call) {
  return with_operands(call, [&]<class T>(T, const Operands& operands) {
    return launch(call, reference_kernel<T>, divide_up(operands.count, kPointwiseThreads),
                  kPointwiseThreads, operands);
  });
}

}  // namespace bundled
