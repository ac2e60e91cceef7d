#include "oracles/memory/fresh_allocations.h"

#include <algorithm>
#include <cstring>

#include "oracles/memory/cuda_driver.h"
#include "oracles/memory/paired_atomic.h"

namespace layoutfuzz {
namespace {

constexpr std::int64_t kRegionBytes = 32 << 20;
constexpr std::int64_t kPrefilledBytes = 4 << 20;  // More than nearly any call allocates.
constexpr std::int64_t kRedZone = 512;  // Also the alignment that CUDA's allocator gives.

std::int64_t zone_end(std::int64_t start, std::int64_t bytes) {
  return start + (bytes + kRedZone - 1) / kRedZone * kRedZone + kRedZone;
}

}  // namespace

FreshAllocations::Scope::Scope(FreshAllocations& allocations, std::uint8_t fill)
    : framework_(*allocations.framework_) {
  allocations.begin(fill);
  framework_.use_allocator(&allocations);
}

FreshAllocations::Scope::~Scope() { framework_.use_allocator(nullptr); }

void FreshAllocations::begin(std::uint8_t fill) {
  std::erase_if(blocks_, [](const Block& block) { return block.user.expired(); });
  first_ = blocks_.empty() ? 0 : zone_end(blocks_.back().start, blocks_.back().bytes);
  if (first_ > kRegionBytes / 2) {  // Blocks that the kernel holds keep the old region alive.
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

StorageHandle FreshAllocations::allocate(Device device, std::int64_t bytes) {
  const bool is_ours =
      device.type == device_.type && (device.index < 0 || device.index == device_.index);
  const std::int64_t start = next_ + kRedZone;
  // compute-sanitizer knows only the bounds of the device's own allocations.
  if (is_under_compute_sanitizer() || !is_ours || bytes == 0 || bytes > kMaxFilledBytes)
    return nullptr;
  // A graph keeps the addresses of what it allocates, so those must come from its own pool.
  const bool is_on_side_stream = device_.is_cuda() && framework_->is_on_side_stream(device_);
  if (is_on_side_stream && is_capturing_graph(device_.index)) return nullptr;
  // Without red zones, but still filled: a recycled block may hold the right answer already.
  if (zone_end(start, bytes) > kRegionBytes)
    return framework_->filled_storage(device_, bytes, fill_);
  if (!region_) region_ = make_region(*framework_, device_, kRegionBytes + (1 << 20));
  const bool fills_now = zone_end(start, bytes) > filled_;
  // As begin() would have, since waiting here again could fall into the capture of a graph.
  const std::int64_t ahead = region_->is_asynchronous() ? first_ + kPrefilledBytes : 0;
  if (fills_now) fill_up_to(std::max(zone_end(start, bytes), ahead));
  // No other stream knows of these fills, and its stores would race with them.
  if (fills_now || (is_on_side_stream && is_fill_queued_)) {
    region_->wait();
    is_fill_queued_ = false;
  }
  next_ = zone_end(start, bytes);
  auto user = std::make_shared<std::shared_ptr<Region>>(region_);
  blocks_.push_back({start, bytes, user});
  return framework_->borrow_storage(std::move(user), region_->base() + start, bytes, device_);
}

void FreshAllocations::fetch() {
  if (next_ > first_) region_->download(first_, next_ - first_);
}

void FreshAllocations::wait() {
  if (next_ > first_) region_->wait();
}

void FreshAllocations::find_violations(std::vector<Symptom>& found) const {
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
    std::int64_t end = block.start + block.bytes;
    end += paired_atomic_residue_after(region_->host() + end, block.bytes, fill_);
    const std::int64_t after = first_change(end, zone_end(block.start, block.bytes));
    const bool overran = after != zone_end(block.start, block.bytes);
    if (!overran && first_change(block.start - kRedZone, block.start) == block.start) continue;
    found.push_back({Kind::kStrayWrite,
                     AllocationOverrun{block.bytes, overran ? std::optional(after - block.start)
                                                            : std::nullopt}});
    return;
  }
}

const std::byte* FreshAllocations::on_host(const void* address) const {
  if (next_ == first_ || address < region_->base() + first_ || address >= region_->base() + next_)
    return nullptr;
  return region_->host() + (static_cast<const std::byte*>(address) - region_->base());
}

}  // namespace layoutfuzz
