#include "oracles/memory/guarded_storage.h"

#include <algorithm>
#include <cstring>

#include "oracles/check/kernel.h"
#include "support/text.h"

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

}  // namespace

c10::Storage borrow_storage(std::shared_ptr<void> owner, std::byte* address, std::int64_t bytes,
                            c10::Device device) {
  const auto release = [](void* held) { delete static_cast<std::shared_ptr<void>*>(held); };
  c10::DataPtr pointer(address, new std::shared_ptr<void>(std::move(owner)), release, device);
  return {c10::make_storage_impl({}, bytes, std::move(pointer), c10::GetAllocator(device.type()),
                                 true, device)};
}

at::Tensor make_view(c10::Storage storage, c10::ScalarType type, c10::IntArrayRef sizes,
                     c10::IntArrayRef strides, std::int64_t offset) {
  const c10::DispatchKeySet keys(c10::computeDispatchKey(type, at::kStrided, storage.device()));
  auto tensor = at::detail::make_tensor<c10::TensorImpl>(std::move(storage), keys,
                                                         c10::scalarTypeToTypeMeta(type));
  tensor.unsafeGetTensorImpl()->set_sizes_and_strides(sizes, strides, offset);
  return tensor;
}

template <class Copy>
void GuardedStorage::for_each_sparse_element(const Call& call, std::size_t storage,
                                             Copy copy) const {
  for (const Tensor& tensor : call.tensors) {
    const std::int64_t bytes = element_bytes(tensor.dtype);
    const std::int64_t span = tensor.layout.end() - tensor.layout.offset;
    // A view that is large in itself, not through its gaps, moves in one piece.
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
    region_ =
        make_region(device_, shape_.is_sparse() ? needed : std::max(kMinRegionBytes, 2 * needed),
                    shape_.is_sparse());
  }
  start_ = (shape_.guard == Guard::kBefore ? 0 : kSlack) + round_up(shape_.margin_before) +
           shape_.misalignment;
  if (shape_.guard == Guard::kAfter) start_ = region_->size() - shape_.margin_after - shape_.bytes;

  const DType dtype = std::ranges::find(call.tensors, storage, &Tensor::storage)->dtype;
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
  storage_ = borrow_storage(region_, shape_.bytes == 0 ? nullptr : region_->base() + start_,
                            shape_.bytes, device_);
}

void GuardedStorage::take_snapshot(std::int64_t bytes) {
  constexpr std::int64_t kPage = 4096;
  if (std::ssize(snapshot_memory_) < bytes + kPage) snapshot_memory_.resize(bytes + kPage);
  // Half a page out of step: AMD's string copy crawls when source and target nearly line up.
  const std::byte* source = data() - shape_.margin_before;
  const std::uintptr_t distance = reinterpret_cast<std::uintptr_t>(source) -
                                  reinterpret_cast<std::uintptr_t>(snapshot_memory_.data());
  snapshot_ = std::span(snapshot_memory_).subspan((distance + kPage / 2) % kPage, bytes);
  std::memcpy(snapshot_.data(), source, bytes);
}

at::Tensor GuardedStorage::view(const Tensor& tensor) const {
  at::Tensor view = make_view(storage_, to_scalar_type(tensor.dtype), tensor.layout.sizes,
                              tensor.layout.strides, tensor.layout.offset);
  if (tensor.conj) view._set_conj(true);
  if (tensor.neg) view._set_neg(true);
  return view;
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

bool GuardedStorage::has_moved() const { return storage_.nbytes() != 0 && !holds(storage_.data()); }

void GuardedStorage::find_trespasses(const Operator& op, const Call& call, std::size_t storage,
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
        Symptom& symptom =
            found.emplace_back(Symptom{.kind = Kind::kInputMutated,
                                       .expected = format_element(tensor.dtype, expected + at),
                                       .actual = format_element(tensor.dtype, data() + at)});
        symptom.summary =
            fmt::format("the input {}[{}] changed from {} to {}", call.label_of(index),
                        join(unravel(i, tensor.layout.sizes)), symptom.expected, symptom.actual);
      }
      std::memcpy(expected + at, data() + at, bytes);
    }
  }
  const DType dtype = call.tensors[owner].dtype;
  const std::int64_t bytes = element_bytes(dtype);
  // A paired half-precision atomic adds zero to its neighbour, which only changes a NaN's payload.
  const auto is_unchanged = [&](std::int64_t place) {
    return std::memcmp(expected + place, data() + place, bytes) == 0 ||
           (is_nan(read_number(dtype, expected + place)) &&
            is_nan(read_number(dtype, data() + place)));
  };
  const std::int64_t end = std::ssize(snapshot_) - shape_.margin_before - bytes;
  std::int64_t at = -shape_.margin_before / bytes * bytes;
  while (at <= end && is_unchanged(at)) at += bytes;
  if (at > end) return;
  const char* place = at < 0               ? "before its start"
                      : at >= shape_.bytes ? "past its end"
                                           : "outside the view";
  Symptom& symptom = found.emplace_back(Symptom{.kind = Kind::kStrayWrite,
                                                .expected = format_element(dtype, expected + at),
                                                .actual = format_element(dtype, data() + at)});
  symptom.summary = fmt::format("wrote {} to element {} of the storage of {}, {}", symptom.actual,
                                at / bytes, call.label_of(owner), place);
}

}  // namespace layoutfuzz
