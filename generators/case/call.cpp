#include "generators/case/call.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <unordered_map>

#include "generators/case/same_bytes.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

constexpr std::int64_t kMarginBefore = 256;
constexpr std::int64_t kMarginAfter = 1024;

void drop_unused_storages(Call& call) {
  bool in_order = call.storages.size() == call.tensors.size();
  for (std::size_t i = 0; in_order && i < call.tensors.size(); ++i) {
    in_order = call.tensors[i].storage == i;
  }
  if (in_order) return;
  std::vector<Storage> used;
  std::vector<std::size_t> moved_to(call.storages.size(), SIZE_MAX);
  for (Tensor& tensor : call.tensors) {
    if (moved_to[tensor.storage] == SIZE_MAX) {
      moved_to[tensor.storage] = used.size();
      used.push_back(call.storages[tensor.storage]);
    }
    tensor.storage = moved_to[tensor.storage];
  }
  call.storages = std::move(used);
}

void size_storages(Call& call) {
  for (Storage& storage : call.storages) storage.bytes = storage.margin_after = 0;
  for (const Tensor& tensor : call.tensors) {
    Storage& storage = call.storages[tensor.storage];
    const Layout& layout = tensor.layout;
    const std::int64_t bytes = element_bytes(tensor.dtype);
    storage.misalignment -= storage.misalignment % bytes;
    storage.spare =
        storage.guard == Guard::kAfter ? 0 : (storage.spare + bytes - 1) / bytes * bytes;
    storage.bytes = std::max(storage.bytes, layout.end() * bytes + storage.spare);
    // A kernel that takes an expanded view for a dense one must still land in poison.
    const std::int64_t overrun =
        std::max<std::int64_t>(0, layout.offset + layout.numel() - layout.end());
    storage.margin_after = std::max(storage.margin_after, kMarginAfter + overrun * bytes);
  }
  for (Storage& storage : call.storages) {
    if (storage.is_sparse()) storage.guard = Guard::kNone;
    storage.margin_before = storage.guard == Guard::kBefore ? 0 : kMarginBefore;
    if (storage.guard == Guard::kBefore) storage.misalignment = 0;
    if (storage.guard == Guard::kAfter) {
      storage.margin_after = 0;
      storage.misalignment = (kBaseAlignment - storage.bytes % kBaseAlignment) % kBaseAlignment;
    }
  }
}

void adopt(Tensor& tensor, Bytes stored) {
  apply_lazy_bits(tensor.dtype, tensor.conj, tensor.neg, stored);
  if (!same_bytes(stored, *tensor.values))
    tensor.values = std::make_shared<const Bytes>(std::move(stored));
}

void reconcile_dense(const std::vector<Tensor*>& views, std::int64_t storage_bytes) {
  thread_local Bytes memory;
  if (std::ssize(memory) < storage_bytes) memory.resize(storage_bytes);
  for (const Tensor* view : views) {
    scatter(view->layout, element_bytes(view->dtype), view->stored_values()->data(), memory.data());
  }
  for (Tensor* view : views) {
    Bytes stored(view->values->size());
    gather(view->layout, element_bytes(view->dtype), memory.data(), stored.data());
    adopt(*view, std::move(stored));
  }
  constexpr std::size_t kMostKeptBytes = 1 << 20;
  if (memory.size() > kMostKeptBytes) memory = Bytes();
}

void reconcile_sparse(const std::vector<Tensor*>& views) {
  std::unordered_map<std::int64_t, std::array<std::byte, 16>> memory;
  const std::int64_t bytes = element_bytes(views.front()->dtype);
  for (const Tensor* view : views) {
    const auto stored = view->stored_values();
    for (std::int64_t i = 0; i < view->layout.numel(); ++i) {
      std::memcpy(memory[view->layout.address_of(i)].data(), stored->data() + i * bytes, bytes);
    }
  }
  for (Tensor* view : views) {
    Bytes stored(view->values->size());
    for (std::int64_t i = 0; i < view->layout.numel(); ++i) {
      std::memcpy(stored.data() + i * bytes, memory[view->layout.address_of(i)].data(), bytes);
    }
    adopt(*view, std::move(stored));
  }
}

}  // namespace

std::string_view name_of(Poison poison) { return kPoisonNames[static_cast<std::size_t>(poison)]; }

Number poison_value(Poison poison, DType dtype) {
  double part = 0;
  switch (poison) {
    case Poison::kNaN:  // Integers have no NaN; this one is outside every generated range.
      part = is_inexact(dtype) ? NAN : std::min(111.0, info(dtype).highest);
      break;
    case Poison::kHigh:
      part = info(dtype).highest;
      break;
    case Poison::kLow:
      part = info(dtype).lowest;
      break;
    case Poison::kPattern:  // Plausible data, and for integers a plausible index.
      part = is_inexact(dtype) ? 7 : 1;
      break;
    case Poison::kZero:
      break;
  }
  return {part, is_complex(dtype) ? part : 0};
}

std::shared_ptr<const Bytes> Tensor::stored_values() const {
  if (!conj && !neg) return values;
  auto stored = std::make_shared<Bytes>(*values);
  apply_lazy_bits(dtype, conj, neg, *stored);
  return stored;
}

const Value* Call::find(std::string_view name) const {
  const auto found = std::ranges::find(arguments, name, &Argument::name);
  return found == arguments.end() ? nullptr : &found->value;
}

std::string Call::label_of(std::size_t tensor) const {
  const Argument& argument = arguments[tensors[tensor].argument];
  if (!argument.value.is<Value::List>()) return argument.name;
  const Value::List& items = argument.value.list();
  return fmt::format("{}[{}]", argument.name,
                     std::ranges::find(items, Value(TensorRef{tensor})) - items.begin());
}

std::optional<std::size_t> Call::tensor_labelled(std::string_view label) const {
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    if (label_of(i) == label) return i;
  }
  return std::nullopt;
}

bool Call::shares_storage(std::size_t tensor) const {
  return std::ranges::count(tensors, tensors[tensor].storage, &Tensor::storage) > 1;
}

std::int64_t Call::pointer_residue(const Tensor& tensor) const {
  const std::int64_t offset = tensor.layout.offset * element_bytes(tensor.dtype);
  return (storages[tensor.storage].misalignment + offset) % kBaseAlignment;
}

std::int64_t Call::capacity(const Tensor& tensor) const {
  return storages[tensor.storage].bytes / element_bytes(tensor.dtype);
}

bool Call::has_floats() const { return std::ranges::any_of(tensors, is_inexact, &Tensor::dtype); }

std::int64_t Call::elements() const {
  std::int64_t total = 0;
  for (const Tensor& tensor : tensors) total += tensor.layout.numel();
  return total;
}

std::optional<DType> dtype_named_by(const Value& value) {
  return value.is<std::string>() ? find_dtype(value.text()) : std::nullopt;
}

void fit_storages(Call& call) {
  drop_unused_storages(call);
  size_storages(call);
}

void restore_invariants(Call& call) {
  fit_storages(call);
  reconcile_values(call);
}

void reconcile_values(Call& call) {
  std::vector<Tensor*> views;
  for (std::size_t storage = 0; storage < call.storages.size(); ++storage) {
    views.clear();
    for (Tensor& tensor : call.tensors) {
      if (tensor.storage == storage) views.push_back(&tensor);
    }
    if (views.empty() || (views.size() == 1 && !views.front()->layout.may_overlap())) continue;
    if (call.storages[storage].is_sparse()) {
      reconcile_sparse(views);
    } else {
      reconcile_dense(views, call.storages[storage].bytes);
    }
  }
}

void pack_tensor(Call& call, std::size_t tensor) {
  Tensor& packed = call.tensors[tensor];
  packed.layout = Layout::packed(std::move(packed.layout.sizes));
  packed.conj = packed.neg = false;
  call.storages.push_back({.poison = call.storages[packed.storage].poison});
  packed.storage = call.storages.size() - 1;
}

void make_plain(Call& call) {
  call.mode = CallMode::kPlain;
  call.enlargement.reset();
}

Call packed_twin(const Call& call) {
  Call twin = call;
  make_plain(twin);
  for (std::size_t i = 0; i < twin.tensors.size(); ++i) pack_tensor(twin, i);
  restore_invariants(twin);
  return twin;
}

bool share_values(const Call& first, const Call& second) {
  const auto share = [](const Tensor& a, const Tensor& b) {
    return a.values == b.values && a.dtype == b.dtype && a.layout.sizes == b.layout.sizes;
  };
  return std::ranges::equal(first.tensors, second.tensors, share) &&
         std::ranges::equal(first.arguments, second.arguments, {}, &Argument::value,
                            &Argument::value);
}

void apply_lazy_bits(DType dtype, bool conj, bool neg, Bytes& values) {
  const std::size_t bytes = element_bytes(dtype);
  const auto flip_every = [&](std::size_t sign_byte) {
    for (std::size_t at = sign_byte; at < values.size(); at += bytes) values[at] ^= std::byte{0x80};
  };
  if (neg) flip_every(element_bytes(real_dtype(dtype)) - 1);
  if (is_complex(dtype) && conj != neg) flip_every(bytes - 1);
}

Bytes convert_values(const Bytes& values, DType from, DType to) {
  const std::size_t count = values.size() / element_bytes(from);
  Bytes converted(count * element_bytes(to));
  for (std::size_t i = 0; i < count; ++i) {
    write_number(to, &converted[i * element_bytes(to)],
                 read_number(from, &values[i * element_bytes(from)]));
  }
  return converted;
}

void resize_tensor(Tensor& tensor, const Dims& sizes) {
  Layout& layout = tensor.layout;
  if (layout.sizes == sizes) return;
  while (layout.sizes.size() < sizes.size()) {
    layout.strides.insert(layout.strides.begin(),
                          std::max<std::int64_t>(1, layout.end() - layout.offset));
    layout.sizes.insert(layout.sizes.begin(), 1);
  }
  // With leading dims dropped, the first values are still the right ones.
  while (layout.sizes.size() > sizes.size()) {
    layout.sizes.erase(layout.sizes.begin());
    layout.strides.erase(layout.strides.begin());
  }
  const std::int64_t bytes = element_bytes(tensor.dtype);
  auto values = std::make_shared<Bytes>(product(sizes) * bytes);
  const std::int64_t row = (sizes.empty() ? 1 : sizes.back()) * bytes;
  const std::int64_t old_row = (sizes.empty() ? 1 : layout.sizes.back()) * bytes;
  for (std::int64_t at = 0; !tensor.values->empty() && at < std::ssize(*values); at += row) {
    std::int64_t source = 0;
    std::int64_t rest = at / row;
    std::int64_t stride = old_row;
    for (auto dim = std::ssize(sizes) - 2; dim >= 0; --dim) {
      source += rest % sizes[dim] % layout.sizes[dim] * stride;
      rest /= sizes[dim];
      stride *= layout.sizes[dim];
    }
    for (std::int64_t done = 0; done < row; done += old_row) {
      std::memcpy(values->data() + at + done, tensor.values->data() + source,
                  std::min(old_row, row - done));
    }
  }
  tensor.values = std::move(values);
  layout = layout.refitted(sizes);
}

void retype_tensor(Tensor& tensor, DType dtype) {
  if (tensor.dtype == dtype) return;
  tensor.values =
      std::make_shared<const Bytes>(convert_values(*tensor.values, tensor.dtype, dtype));
  tensor.dtype = dtype;
  tensor.conj = tensor.conj && is_complex(dtype);
  tensor.neg = tensor.neg && is_inexact(dtype);
}

}  // namespace layoutfuzz
