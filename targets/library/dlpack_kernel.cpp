#include "targets/library/dlpack_kernel.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <deque>
#include <stdexcept>

#include "oracles/memory/cuda_driver.h"
#include "oracles/verdict/refusal.h"
#include "support/text.h"
#include "targets/torch/tensor_ops.h"
#include "targets/torch/torch_framework.h"

namespace layoutfuzz {
namespace {

using How = Ending::How;

// In the order of DType.
constexpr std::array<DLDataTypeCode, kDTypeCount> kCodes{
    kDLFloat, kDLFloat, kDLFloat,   kDLBfloat,  kDLInt,     kDLInt,           kDLInt,        kDLInt,
    kDLUInt,  kDLBool,  kDLComplex, kDLComplex, kDLComplex, kDLFloat8_e4m3fn, kDLFloat8_e5m2};

DLDataType to_dlpack(DType dtype) {
  return {static_cast<std::uint8_t>(kCodes[static_cast<std::size_t>(dtype)]),
          static_cast<std::uint8_t>(8 * element_bytes(dtype)), 1};
}

DType from_dlpack(DLDataType type) {
  for (int index = 0; index < kDTypeCount; ++index) {
    const DLDataType known = to_dlpack(static_cast<DType>(index));
    if (known.code == type.code && known.bits == type.bits && known.lanes == type.lanes)
      return static_cast<DType>(index);
  }
  throw std::invalid_argument(fmt::format("no dtype has code {}, {} bits and {} lanes",
                                          int{type.code}, int{type.bits}, type.lanes));
}

DLDevice to_dlpack(Device device) {
  const DLDeviceType type = device.is_cpu()                     ? kDLCPU
                            : device.is_cuda()                  ? (is_rocm() ? kDLROCM : kDLCUDA)
                            : device.type == Device::Type::kXpu ? kDLOneAPI
                                                                : kDLExtDev;
  return {type, std::max<std::int32_t>(device.index, 0)};
}

class DlpackKernel final : public Kernel {
 public:
  explicit DlpackKernel(const LfKernel& entry) : entry_(entry) {}

  Ending call(const Call& call, const Tensors& tensors, Device device, Tensors& returned) override {
    if (std::ranges::any_of(call.tensors, [](const Tensor& one) { return one.conj || one.neg; }))
      return {How::kCannotRun, "DLPack cannot carry a conj or neg bit"};
    device_ = device;
    returned_ = &returned;
    views_.clear();
    lists_.clear();
    message_.clear();
    origin_.clear();
    misuse_.clear();
    std::vector<LfValue> arguments;
    for (const Argument& argument : call.arguments)
      arguments.push_back(convert(argument.value, tensors));
    LfCall frame{.args = arguments.data(),
                 .arg_count = std::ssize(arguments),
                 .device = to_dlpack(device),
                 .stream = device.is_cuda() ? current_cuda_stream(device.index) : nullptr,
                 .context = entry_.context,
                 .add_result = add_result,
                 .set_message = set_message,
                 .host = this};
    try {
      return ending_after(entry_.run(&frame));
    } catch (const std::exception& error) {
      return {How::kRaised, error.what()};
    } catch (...) {
      return {How::kRaised, "the kernel threw something other than a std::exception"};
    }
  }

 private:
  // A kernel gets copies of the sizes and strides, so that it cannot corrupt the tensor's own.
  struct View {
    DLTensor tensor;
    std::array<std::int64_t, kMaxRank> sizes;
    std::array<std::int64_t, kMaxRank> strides;
  };

  Ending ending_after(LfStatus status) const {
    if (!misuse_.empty()) return {How::kRaised, misuse_};
    if (status == LF_OK) return {};
    const std::string message =
        message_.empty() ? fmt::format("the kernel returned status {}", static_cast<int>(status))
                         : message_;
    const auto form = status == LF_DECLINED ? Raised::Form::kRefusal : Raised::Form::kAccident;
    return ending_of({form, message, message, origin_}, device_.is_cpu());
  }

  DLTensor* view_of(const TensorHandle& tensor) {
    const TensorInfo info = torch_framework().inspect(tensor);
    View& view = views_.emplace_back();
    std::ranges::copy(info.layout.sizes, view.sizes.begin());
    std::ranges::copy(info.layout.strides, view.strides.begin());
    view.tensor = {.data = const_cast<std::byte*>(torch_framework().data_of(tensor)),
                   .device = to_dlpack(device_),
                   .ndim = static_cast<std::int32_t>(info.layout.sizes.size()),
                   .dtype = to_dlpack(info.dtype),
                   .shape = view.sizes.data(),
                   .strides = view.strides.data(),
                   .byte_offset = 0};
    return &view.tensor;
  }

  LfValue convert(const Value& value, const Tensors& tensors) {
    if (const auto* tensor = value.get_if<TensorRef>())
      return {.kind = LF_TENSOR, .tensor = view_of(tensors[tensor->index])};
    if (const auto* flag = value.get_if<bool>())
      return {.kind = LF_BOOL, .integer = *flag, .real = *flag ? 1.0 : 0.0};
    if (value.is<std::int64_t>())
      return {.kind = LF_INT, .integer = value.integer(), .real = value.real()};
    if (value.is<double>()) return {.kind = LF_FLOAT, .real = value.real()};
    if (const auto* number = value.get_if<Number>())
      return {.kind = LF_COMPLEX, .real = number->real(), .imaginary = number->imag()};
    if (value.is<std::string>()) return {.kind = LF_STRING, .text = value.text().c_str()};
    if (value.is_none()) return {.kind = LF_NONE};
    std::vector<LfValue>& items = lists_.emplace_back();
    for (const Value& item : value.list()) items.push_back(convert(item, tensors));
    return {.kind = LF_LIST, .items = items.data(), .count = std::ssize(items)};
  }

  DLTensor* allocate(DLDataType type, std::int32_t rank, const std::int64_t* shape,
                     const std::int64_t* strides) {
    if (rank == -1) {
      returned_->emplace_back();
      return nullptr;
    }
    if (rank < 0 || rank > kMaxRank || (rank > 0 && shape == nullptr))
      throw std::invalid_argument(fmt::format("it needs a shape of at most {} dims", kMaxRank));
    Layout layout = Layout::packed(Dims(shape, shape + rank));
    if (strides != nullptr) layout.strides.assign(strides, strides + rank);
    return view_of(returned_->emplace_back(empty_tensor(device_, from_dlpack(type), layout)));
  }

  // No exception may cross the kernel's frames, which may be C.
  static DLTensor* add_result(LfCall* frame, DLDataType type, std::int32_t rank,
                              const std::int64_t* shape, const std::int64_t* strides) noexcept {
    auto& self = *static_cast<DlpackKernel*>(frame->host);
    try {
      return self.allocate(type, rank, shape, strides);
    } catch (const std::exception& error) {
      const std::string_view cause = error.what();
      self.misuse_ = fmt::format("lf_result failed: {}", first_line(cause));
      std::fprintf(stderr, "%s\n", self.misuse_.c_str());  // In case the kernel now crashes.
      return nullptr;
    }
  }

  static void set_message(LfCall* frame, const char* text) noexcept {
    auto& self = *static_cast<DlpackKernel*>(frame->host);
    const std::string_view said = text == nullptr ? "" : text;
    if (said.starts_with(LF_ORIGIN_MARK)) {
      self.origin_ = said.substr(1);
    } else {
      self.message_ = said;
    }
  }

  LfKernel entry_;
  Device device_;
  Tensors* returned_ = nullptr;
  std::deque<View> views_;
  std::deque<std::vector<LfValue>> lists_;
  std::string message_;
  std::string origin_;
  std::string misuse_;
};

}  // namespace

std::unique_ptr<Kernel> make_dlpack_kernel(const LfKernel& entry) {
  return std::make_unique<DlpackKernel>(entry);
}

}  // namespace layoutfuzz
