#include "oracles/memory/fresh_allocations.h"

#include <ATen/EmptyTensor.h>
#include <ATen/ops/empty_ops.h>
#include <ATen/ops/empty_strided_ops.h>
#include <c10/core/CPUAllocator.h>
#include <c10/core/impl/TorchDispatchModeTLS.h>
#include <c10/core/impl/VirtualGuardImpl.h>
#include <torch/library.h>

#include <algorithm>
#include <cstring>

#include "oracles/memory/guarded_storage.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

// A key that PyTorch sets aside for modes outside its own code. Unlike a custom allocator, it works
// alike on every device.
constexpr c10::DispatchKey kMode = c10::DispatchKey::TESTING_ONLY_GenericMode;
constexpr std::int64_t kRegionBytes = 32 << 20;
constexpr std::int64_t kMaxFilledBytes = std::int64_t{4} << 30;
constexpr std::int64_t kPrefilledBytes = 4 << 20;  // More than nearly any call allocates.
constexpr std::int64_t kRedZone = 512;  // Also the alignment that CUDA's allocator gives.

thread_local FreshAllocations* serving = nullptr;

struct Request {
  std::optional<at::ScalarType> dtype;
  std::optional<at::Layout> layout;
  std::optional<at::Device> device;
  std::optional<bool> pinned;

  std::optional<at::Tensor> serve(c10::IntArrayRef sizes, c10::IntArrayRef strides) const {
    const auto negative = [](std::int64_t number) { return number < 0; };
    const at::ScalarType type = c10::dtype_or_default(dtype);
    if (serving == nullptr || c10::layout_or_default(layout) != at::kStrided ||
        pinned.value_or(false) || c10::isQIntType(type) || sizes.size() != strides.size() ||
        std::ranges::any_of(sizes, negative) || std::ranges::any_of(strides, negative)) {
      return std::nullopt;
    }
    const auto bytes = static_cast<std::int64_t>(
        at::detail::computeStorageNbytes(sizes, strides, c10::elementSize(type)));
    std::optional<c10::Storage> storage = serving->allocate(c10::device_or_default(device), bytes);
    if (!storage) return std::nullopt;
    return make_view(std::move(*storage), type, sizes, strides, 0);
  }
};

// torch.compile traces with symbolic sizes and under a dispatch mode, and wants no real memory.
bool is_traced(c10::SymIntArrayRef sizes) {
  return c10::impl::TorchDispatchModeTLS::stack_len() > 0 || !c10::asIntArrayRefSlowOpt(sizes);
}

at::Tensor empty(c10::SymIntArrayRef sizes, std::optional<at::ScalarType> dtype,
                 std::optional<at::Layout> layout, std::optional<at::Device> device,
                 std::optional<bool> pinned, std::optional<at::MemoryFormat> format) {
  if (!is_traced(sizes)) {
    const c10::IntArrayRef plain = C10_AS_INTARRAYREF_SLOW(sizes);
    if (auto tensor = Request{dtype, layout, device, pinned}.serve(
            plain, Layout::packed(plain.vec()).strides)) {
      if (format) tensor->unsafeGetTensorImpl()->empty_tensor_restride(*format);
      return *tensor;
    }
  }
  const c10::impl::ExcludeDispatchKeyGuard natively(kMode);
  return at::_ops::empty_memory_format::call(sizes, dtype, layout, device, pinned, format);
}

at::Tensor empty_strided(c10::SymIntArrayRef sizes, c10::SymIntArrayRef strides,
                         std::optional<at::ScalarType> dtype, std::optional<at::Layout> layout,
                         std::optional<at::Device> device, std::optional<bool> pinned) {
  if (!is_traced(sizes) && !is_traced(strides)) {
    if (auto tensor = Request{dtype, layout, device, pinned}.serve(
            C10_AS_INTARRAYREF_SLOW(sizes), C10_AS_INTARRAYREF_SLOW(strides)))
      return *tensor;
  }
  const c10::impl::ExcludeDispatchKeyGuard natively(kMode);
  return at::_ops::empty_strided::call(sizes, strides, dtype, layout, device, pinned);
}

TORCH_LIBRARY_IMPL(_, TESTING_ONLY_GenericMode, library) {
  library.fallback(torch::CppFunction::makeFallthrough());
}

TORCH_LIBRARY_IMPL(aten, TESTING_ONLY_GenericMode, library) {
  library.impl("empty.memory_format", TORCH_FN(empty));
  library.impl("empty_strided", TORCH_FN(empty_strided));
}

// PyTorch's own CPU kernels mostly allocate without the dispatcher. They get the fill alone.
class FillingAllocator final : public c10::Allocator {
 public:
  FillingAllocator() { c10::SetCPUAllocator(this); }

  c10::DataPtr allocate(std::size_t bytes) override {
    c10::DataPtr block = inner_->allocate(bytes);
    if (serving != nullptr && bytes != 0 && bytes <= kMaxFilledBytes)
      std::memset(block.get(), serving->fill(), bytes);
    return block;
  }
  c10::DeleterFnPtr raw_deleter() const override { return inner_->raw_deleter(); }
  void copy_data(void* to, const void* from, std::size_t bytes) const override {
    default_copy_data(to, from, bytes);
  }

 private:
  c10::Allocator* inner_ = c10::GetCPUAllocator();
};

std::int64_t zone_end(std::int64_t start, std::int64_t bytes) {
  return start + (bytes + kRedZone - 1) / kRedZone * kRedZone + kRedZone;
}

bool is_on_side_stream(c10::Device device) {
  if (!device.is_cuda()) return false;
  const c10::impl::VirtualGuardImpl backend(device.type());
  return backend.getStream(device) != backend.getDefaultStream(device);
}

}  // namespace

FreshAllocations::Scope::Scope(FreshAllocations& allocations, std::uint8_t fill) : mode_(kMode) {
  // Never destroyed: tensors that outlive main() point to it.
  [[maybe_unused]] static const auto* const installed = new FillingAllocator();
  allocations.begin(fill);
  serving = &allocations;
}

FreshAllocations::Scope::~Scope() { serving = nullptr; }

void FreshAllocations::begin(std::uint8_t fill) {
  std::erase_if(blocks_, [](const Block& block) { return block.user.expired(); });
  first_ = blocks_.empty() ? 0 : zone_end(blocks_.back().start, blocks_.back().bytes);
  if (first_ > kRegionBytes / 2) {  // What the kernel keeps also keeps its region alive.
    region_.reset();
    blocks_.clear();
    first_ = 0;
  }
  kept_ = blocks_.size();
  next_ = filled_ = first_;
  fill_ = fill;
  // Queued beside the inputs, so whatever stream waits for those has waited for the fill.
  is_fill_queued_ = region_ && region_->is_asynchronous();
  if (is_fill_queued_) fill_up_to(first_ + kPrefilledBytes);
}

void FreshAllocations::fill_up_to(std::int64_t end) {
  region_->fill(filled_, end - filled_, fill_);
  filled_ = end;
}

std::optional<c10::Storage> FreshAllocations::allocate(c10::Device device, std::int64_t bytes) {
  const bool is_ours =
      device.type() == device_.type() && (!device.has_index() || device.index() == device_.index());
  const std::int64_t start = next_ + kRedZone;
  // compute-sanitizer knows only the bounds of the device's own allocations.
  static const bool is_sanitized = std::getenv("LAYOUTFUZZ_SANITIZE") != nullptr;
  if (is_sanitized || !is_ours || bytes == 0 || bytes > kMaxFilledBytes) return std::nullopt;
  // A graph keeps the addresses of what it allocates, so those must come from its own pool.
  const bool is_aside = is_on_side_stream(device_);
  if (is_aside && is_capturing_graph(device_.index())) return std::nullopt;
  const c10::impl::ExcludeDispatchKeyGuard natively(kMode);
  // Without red zones, but still filled: a recycled block may hold the right answer already.
  if (zone_end(start, bytes) > kRegionBytes) {
    const at::Tensor block =
        at::_ops::empty_memory_format::call({bytes}, at::kByte, {}, device_, {}, {}).fill_(fill_);
    if (!device_.is_cpu()) block.narrow(0, 0, 1).cpu();  // Waits: any stream may use it next.
    return block.storage();
  }
  if (!region_) region_ = make_region(device_, kRegionBytes + (1 << 20));
  const bool fills_now = zone_end(start, bytes) > filled_;
  if (fills_now) fill_up_to(zone_end(start, bytes));
  // No other stream knows of these fills, and its stores would race with them.
  if (fills_now || (is_aside && is_fill_queued_)) {
    region_->wait();
    is_fill_queued_ = false;
  }
  next_ = zone_end(start, bytes);
  auto user = std::make_shared<std::shared_ptr<Region>>(region_);
  blocks_.push_back({start, bytes, user});
  return borrow_storage(std::move(user), region_->base() + start, bytes, device_);
}

void FreshAllocations::fetch() {
  if (next_ > first_) region_->download(first_, next_ - first_);
}

void FreshAllocations::wait() {
  if (next_ > first_) region_->wait();
}

void FreshAllocations::find_trespasses(std::vector<Symptom>& found) const {
  const auto first_change = [&](std::int64_t begin, std::int64_t end) {
    const std::byte* host = region_->host();
    const bool untouched = host[begin] == std::byte{fill_} &&
                           std::memcmp(host + begin, host + begin + 1, end - begin - 1) == 0;
    return untouched ? end : std::find_if(host + begin, host + end, [&](std::byte byte) {
                               return byte != std::byte{fill_};
                             }) - host;
  };
  for (std::size_t i = kept_; i < blocks_.size(); ++i) {
    const Block& block = blocks_[i];
    const std::int64_t end = block.start + block.bytes;
    const std::int64_t after = first_change(end, zone_end(block.start, block.bytes));
    const bool overran = after != zone_end(block.start, block.bytes);
    if (!overran && first_change(block.start - kRedZone, block.start) == block.start) continue;
    found.push_back(
        {.kind = Kind::kStrayWrite,
         .summary = fmt::format(
             "wrote {} a tensor of {} bytes that the kernel itself allocated",
             overran ? fmt::format("to byte {} of", after - block.start) : "before", block.bytes)});
    return;
  }
}

const std::byte* FreshAllocations::on_host(const void* address) const {
  if (next_ == first_ || address < region_->base() + first_ || address >= region_->base() + next_)
    return nullptr;
  return region_->host() + (static_cast<const std::byte*>(address) - region_->base());
}

}  // namespace layoutfuzz
