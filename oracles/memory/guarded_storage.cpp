#include "oracles/memory/guarded_storage.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "oracles/memory/paired_atomic.h"

namespace layoutfuzz {
namespace {

constexpr std::int64_t kMinRegionBytes = 2 << 20;
// Mapped slack around the margins: a short overrun reads stale bytes instead of faulting.
constexpr std::int64_t kSlack = 1 << 16;

void fill_with(std::byte* begin, std::int64_t count, DType dtype, Poison poison) {
  using Block = std::array<std::byte, 64>;
  static const auto blocks = [] {
    std::array<std::array<Block, 5>, kDTypeCount> table{};
    for (std::size_t type = 0; type < table.size(); ++type) {
      const auto each = static_cast<DType>(type);
      for (std::size_t kind = 0; kind < table[type].size(); ++kind) {
        for (std::size_t at = 0; at < sizeof(Block); at += element_bytes(each)) {
          write_number(each, &table[type][kind][at], poison_value(static_cast<Poison>(kind), each));
        }
      }
    }
    return table;
  }();
  const Block block = blocks[static_cast<std::size_t>(dtype)][static_cast<std::size_t>(poison)];
  std::int64_t done = 0;
  for (; done + std::ssize(block) <= count; done += std::ssize(block))
    std::memcpy(begin + done, block.data(), block.size());
  std::memcpy(begin + done, block.data(), count - done);
}

std::int64_t round_up(std::int64_t bytes) {
  return (bytes + kBaseAlignment - 1) / kBaseAlignment * kBaseAlignment;
}

// The sizes that a program would have allocated: a packed tensor's own, else a flat buffer's.
Dims base_of(const Tensor& tensor, std::int64_t storage_bytes) {
  const std::int64_t elements = storage_bytes / element_bytes(tensor.dtype);
  const bool is_whole = tensor.layout.is_contiguous() && tensor.layout.numel() == elements;
  return is_whole ? tensor.layout.sizes : Dims{elements};
}

}  // namespace

template <class Copy>
void GuardedStorage::for_each_sparse_element(const Call& call, std::size_t storage,
                                             Copy copy) const {
  for (const Tensor& tensor : call.tensors) {
    const std::int64_t bytes = element_bytes(tensor.dtype);
    const std::int64_t span = tensor.layout.span();
    // A view that is mostly elements, not gaps, is copied in one piece.
    if (tensor.storage == storage && span > 0 && span / 1024 < tensor.layout.numel()) {
      copy(start_ + tensor.layout.offset * bytes, span * bytes);
      continue;
    }
    for (std::int64_t i = 0; tensor.storage == storage && i < tensor.layout.numel(); ++i) {
      copy(start_ + tensor.layout.address_of(i) * bytes, bytes);
    }
  }
}

void GuardedStorage::build(const Call& call, std::size_t storage) {
  const bool was_sparse = shape_.is_sparse();
  shape_ = call.storages[storage];
  const std::int64_t total = shape_.margin_before + shape_.bytes + shape_.margin_after;
  const std::int64_t needed = total + 2 * kSlack + 2 * kBaseAlignment;
  if (!region_ || region_->size() < needed || was_sparse || shape_.is_sparse()) {
    storage_ = {};
    region_.reset();
    region_ = make_region(*framework_, device_,
                          shape_.is_sparse() ? needed : std::max(kMinRegionBytes, 2 * needed),
                          shape_.is_sparse());
  }
  start_ = (shape_.guard == Guard::kBefore ? 0 : kSlack) + round_up(shape_.margin_before) +
           shape_.misalignment;
  if (shape_.guard == Guard::kAfter) start_ = region_->size() - shape_.margin_after - shape_.bytes;

  const Tensor& first = *std::ranges::find(call.tensors, storage, &Tensor::storage);
  const DType dtype = first.dtype;
  if (!shape_.is_sparse()) fill_with(data() - shape_.margin_before, total, dtype, shape_.poison);
  for (const Tensor& tensor : call.tensors) {
    if (tensor.storage == storage)
      scatter(tensor.layout, element_bytes(dtype), tensor.stored_values()->data(), data());
  }
  if (!shape_.is_sparse()) {
    take_snapshot(total);
    region_->upload(start_ - shape_.margin_before, total);
  } else if (!device_.is_cpu()) {
    region_->fill(0, region_->size(), 0);
    for_each_sparse_element(call, storage, [&](std::int64_t position, std::int64_t count) {
      region_->upload(position, count);
    });
  }
  // As in PyTorch, a storage without bytes has no address.
  storage_ = framework_->borrow_storage(
      region_, shape_.bytes == 0 ? nullptr : region_->base() + start_, shape_.bytes, device_);
  if (device_.type == Device::Type::kVendor)
    storage_ = framework_->as_allocated(std::move(storage_), dtype, base_of(first, shape_.bytes));
}

void GuardedStorage::take_snapshot(std::int64_t bytes) {
  constexpr std::int64_t kPage = 4096;
  if (std::ssize(snapshot_memory_) < bytes + kPage) snapshot_memory_.resize(bytes + kPage);
  // Half a page apart: on AMD, memcpy is slow between nearly equal offsets within a page.
  const std::byte* source = data() - shape_.margin_before;
  const std::uintptr_t distance = reinterpret_cast<std::uintptr_t>(source) -
                                  reinterpret_cast<std::uintptr_t>(snapshot_memory_.data());
  snapshot_ = std::span(snapshot_memory_).subspan((distance + kPage / 2) % kPage, bytes);
  std::memcpy(snapshot_.data(), source, bytes);
}

void GuardedStorage::fetch(const Call& call, std::size_t storage) {
  if (!shape_.is_sparse())
    return region_->download(start_ - shape_.margin_before, std::ssize(snapshot_));
  for_each_sparse_element(call, storage, [&](std::int64_t position, std::int64_t count) {
    region_->download(position, count);
  });
}

void GuardedStorage::read(const Tensor& tensor, Bytes& values) const {
  values.resize(tensor.values->size());
  gather(tensor.layout, element_bytes(tensor.dtype), data(), values.data());
  if (tensor.conj || tensor.neg) apply_lazy_bits(tensor.dtype, tensor.conj, tensor.neg, values);
}

bool GuardedStorage::holds(const void* address) const {
  return address >= region_->base() && address < region_->base() + region_->size();
}

bool GuardedStorage::has_moved() const {
  const std::span<const std::byte> memory = framework_->memory_of(storage_);
  return !memory.empty() && !holds(memory.data());
}

void GuardedStorage::find_violations(const Operator& op, const Call& call, std::size_t storage,
                                     std::vector<Symptom>& found) {
  if (shape_.is_sparse()) return;
  std::byte* expected = snapshot_.data() + shape_.margin_before;
  thread_local Bytes written;
  for (const Tensor& tensor : call.tensors) {
    if (tensor.storage != storage || op.arguments[tensor.argument].role == Role::kInput) continue;
    written.resize(tensor.values->size());
    gather(tensor.layout, element_bytes(tensor.dtype), data(), written.data());
    scatter(tensor.layout, element_bytes(tensor.dtype), written.data(), expected);
  }
  if (std::memcmp(snapshot_.data(), data() - shape_.margin_before, snapshot_.size()) != 0)
    report_changes(call, storage, found);
}

void GuardedStorage::report_changes(const Call& call, std::size_t storage,
                                    std::vector<Symptom>& found) {
  std::byte* expected = snapshot_.data() + shape_.margin_before;
  std::size_t owner = 0;
  for (std::size_t index = call.tensors.size(); index-- > 0;) {
    const Tensor& tensor = call.tensors[index];
    if (tensor.storage != storage) continue;
    owner = index;
    const std::int64_t bytes = element_bytes(tensor.dtype);
    bool reported = false;
    for (std::int64_t i = 0; i < tensor.layout.numel(); ++i) {
      const std::int64_t at = tensor.layout.address_of(i) * bytes;
      if (std::memcmp(expected + at, data() + at, bytes) == 0) continue;
      if (!std::exchange(reported, true)) {
        found.push_back({Kind::kInputMutated,
                         InputChanged{call.label_of(index), unravel(i, tensor.layout.sizes),
                                      Mismatch::read(tensor.dtype, expected + at, data() + at)}});
      }
      std::memcpy(expected + at, data() + at, bytes);
    }
  }
  const DType dtype = call.tensors[owner].dtype;
  const std::int64_t bytes = element_bytes(dtype);
  const auto is_unchanged = [&](std::int64_t place) {
    return std::memcmp(expected + place, data() + place, bytes) == 0 ||
           is_paired_atomic_residue(dtype, expected + place, data() + place);
  };
  const std::int64_t end = std::ssize(snapshot_) - shape_.margin_before - bytes;
  std::int64_t at = -shape_.margin_before / bytes * bytes;
  while (at <= end && is_unchanged(at)) at += bytes;
  if (at > end) return;
  using Place = StrayWrite::Place;
  const Place place = at < 0               ? Place::kBeforeStart
                      : at >= shape_.bytes ? Place::kPastEnd
                                           : Place::kInGap;
  found.push_back(
      {Kind::kStrayWrite, StrayWrite{call.label_of(owner), at / bytes, place,
                                     Mismatch::read(dtype, expected + at, data() + at)}});
}

}  // namespace layoutfuzz
