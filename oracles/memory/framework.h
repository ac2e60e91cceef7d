// All that the oracles need of a tensor library. targets/torch/ implements it for LibTorch.
#pragma once

#include <memory>
#include <span>
#include <string>

#include "generators/case/call.h"
#include "oracles/memory/device.h"

struct LfbTensor;
struct LfbStorage;

namespace layoutfuzz {

template <class Object>
struct Release {
  void (*function)(Object*) = nullptr;

  void operator()(Object* object) const { function(object); }
};

// Each holds one reference to an object of the framework. Handles to one object compare equal, and
// a null tensor is None.
using TensorHandle = std::unique_ptr<LfbTensor, Release<LfbTensor>>;
using StorageHandle = std::unique_ptr<LfbStorage, Release<LfbStorage>>;

// Valid until the tensor is changed or released.
struct LayoutView {
  std::span<const std::int64_t> sizes;
  std::span<const std::int64_t> strides;
  std::int64_t offset = 0;
};

struct TensorInfo {
  DType dtype = DType::kFloat32;
  LayoutView layout;
  std::int64_t numel = 0;
  std::int64_t storage_bytes = 0;  // 0 if it is empty or symbolically zero.
  bool is_on_cpu = false;
  bool is_zero = false;  // Symbolically: it has no memory.
  bool conj = false;
  bool neg = false;
};

// Takes the place of the framework's allocator.
class Allocator {
 public:
  // Null leaves the allocation to the framework.
  virtual StorageHandle allocate(Device device, std::int64_t bytes) = 0;
  // For memory that the framework takes from the CPU's allocator directly.
  virtual std::uint8_t fill() const = 0;

 protected:
  ~Allocator() = default;
};

// A larger allocation is not filled.
inline constexpr std::int64_t kMaxFilledBytes = std::int64_t{4} << 30;

class Framework {
 public:
  // A storage over memory that `owner` keeps alive. It can be resized, which moves it elsewhere.
  virtual StorageHandle borrow_storage(std::shared_ptr<void> owner, std::byte* address,
                                       std::int64_t bytes, Device device) = 0;
  // The same memory, in a storage that a vendor's backend has allocated for a tensor of these
  // sizes.
  virtual StorageHandle as_allocated(StorageHandle storage, DType dtype, const Dims& sizes) = 0;
  // The fill is complete on return.
  virtual StorageHandle filled_storage(Device device, std::int64_t bytes, std::uint8_t fill) = 0;
  virtual std::span<const std::byte> memory_of(const StorageHandle& storage) = 0;
  // With the tensor's dtype, layout and lazy bits.
  virtual TensorHandle make_view(const StorageHandle& storage, const Tensor& tensor) = 0;

  virtual LayoutView layout_of(const TensorHandle& tensor) = 0;
  // The address of its first element, on its own device.
  virtual const std::byte* data_of(const TensorHandle& tensor) = 0;
  // Why its elements cannot be read safely, as in "a nested tensor"; empty if they can.
  virtual std::string why_unreadable(const TensorHandle& tensor) = 0;
  // Only for a readable tensor.
  virtual TensorInfo inspect(const TensorHandle& tensor) = 0;
  virtual TensorHandle copy_to_cpu(const TensorHandle& tensor) = 0;

  // A buffer of bytes on any device, and copies to and from a range of it.
  virtual TensorHandle make_buffer(Device device, std::int64_t bytes) = 0;
  virtual void upload(const TensorHandle& buffer, std::int64_t position,
                      std::span<std::byte> from) = 0;
  virtual void download(const TensorHandle& buffer, std::int64_t position,
                        std::span<std::byte> to) = 0;

  // Sends this thread's allocations to `allocator`; null restores the framework's own.
  virtual void use_allocator(Allocator* allocator) = 0;
  // Whether this thread's current CUDA stream is not the default one.
  virtual bool is_on_side_stream(Device device) = 0;

 protected:
  ~Framework() = default;
};

}  // namespace layoutfuzz
