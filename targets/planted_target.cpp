#include "targets/planted_target.h"

#include "targets/torch/tensor_ops.h"
#include "targets/torch/torch_framework.h"

namespace layoutfuzz {
namespace {

// Floats on a device, with no bounds, as a kernel's pointer has none.
class DevicePointer {
 public:
  DevicePointer(const TensorHandle& tensor, Device device)
      : address_(const_cast<std::byte*>(torch_framework().data_of(tensor))), device_(device) {}

  TensorHandle bytes_at(std::int64_t index) const {
    Framework& torch = torch_framework();
    const Dims sizes{kWidth};
    StorageHandle storage =
        torch.borrow_storage(nullptr, address_ + index * kWidth, kWidth, device_);
    return torch.make_view(torch.as_allocated(std::move(storage), DType::kUInt8, sizes),
                           {.dtype = DType::kUInt8, .layout = Layout::packed(sizes)});
  }
  float load(std::int64_t index) const {
    float value = 0;
    torch_framework().download(bytes_at(index), 0, std::as_writable_bytes(std::span(&value, 1)));
    return value;
  }
  void store(std::int64_t index, float value) const {
    torch_framework().upload(bytes_at(index), 0, std::as_writable_bytes(std::span(&value, 1)));
  }

 private:
  static constexpr std::int64_t kWidth = sizeof(float);

  std::byte* address_;
  Device device_;
};

class PlantedKernel final : public Kernel {
 public:
  explicit PlantedKernel(PlantedFault fault) : fault_(fault) {}

  Ending call(const Call& call, const Tensors& tensors, Device device, Tensors& returned) override {
    const Layout& layout = call.tensors.at(0).layout;
    if (layout.rank() != 1 || layout.numel() == 0 || call.tensors[0].dtype != DType::kFloat32)
      return {Ending::How::kDeclined, "it takes a float32 vector"};
    try {
      returned.push_back(empty_tensor(device, DType::kFloat32, Layout::packed(layout.sizes)));
      clone({tensors[0], device}, {returned.back(), device}, layout.sizes[0], layout.strides[0]);
      return {};
    } catch (const std::runtime_error& error) {
      return {Ending::How::kRaised, error.what()};
    }
  }

 private:
  void clone(const DevicePointer& input, const DevicePointer& result, std::int64_t count,
             std::int64_t stride) const {
    using enum PlantedFault;
    constexpr float kWrong = -7;
    const std::int64_t past_input = (count - 1) * stride + 1;
    for (std::int64_t i = fault_ == kUnwrittenResult ? 1 : 0; i < count; ++i)
      result.store(i, input.load(i * stride));
    if (fault_ == kWrongValue) result.store(0, kWrong);
    if (fault_ == kReadPastInput) result.store(0, input.load(past_input));
    if (fault_ == kWritePastInput) input.store(past_input, kWrong);
    if (fault_ == kChangedInput) input.store(0, kWrong);
    if (fault_ == kWritePastResult) result.store(count, kWrong);
    // By a kernel, since a driver would refuse to copy from there.
    if (fault_ == kMaskedOverRead)
      torch_framework().copy_to_cpu(sum_of(input.bytes_at(past_input)));
  }

  PlantedFault fault_;
};

class PlantedTarget final : public Target {
 public:
  explicit PlantedTarget(PlantedFault fault) : fault_(fault) {}

  TargetTraits traits() const override { return {.operators = {{"aten::clone"}}}; }
  std::unique_ptr<Kernel> kernel(const Operator&) override {
    return std::make_unique<PlantedKernel>(fault_);
  }

 private:
  PlantedFault fault_;
};

}  // namespace

std::unique_ptr<Target> make_planted_target(PlantedFault fault) {
  return std::make_unique<PlantedTarget>(fault);
}

}  // namespace layoutfuzz
