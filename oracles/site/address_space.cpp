#include "oracles/site/address_space.h"

#include <algorithm>

namespace layoutfuzz {

bool is_in_storage(const TracedTensor& tensor, Address address) {
  return address >= tensor.storage && address < tensor.storage + tensor.storage_bytes;
}

std::int64_t element_at(const TracedTensor& tensor, Address address) {
  const std::int64_t bytes = address - tensor.storage;
  return (bytes < 0 ? bytes - tensor.element_bytes + 1 : bytes) / tensor.element_bytes;
}

std::optional<std::int64_t> AddressSpace::position_in(const TracedTensor& tensor,
                                                      Address address) const {
  if (!is_in_storage(tensor, address)) return std::nullopt;
  const Layout& layout = tensor.layout;
  const std::int64_t element = element_at(tensor, address);
  if (layout.is_contiguous()) {
    const std::int64_t position = element - layout.offset;
    return position >= 0 && position < layout.numel() ? std::optional(position) : std::nullopt;
  }
  const auto [entry, is_new] = positions_.try_emplace(&tensor);
  for (std::int64_t i = 0; is_new && i < layout.numel(); ++i)
    entry->second.try_emplace(layout.address_of(i), i);
  const auto found = entry->second.find(element);
  return found == entry->second.end() ? std::nullopt : std::optional(found->second);
}

bool AddressSpace::allows(Address address) const {
  const auto holds = [&](const TracedTensor& tensor) { return is_in_storage(tensor, address); };
  if (std::ranges::none_of(arguments(), holds)) return std::ranges::any_of(launch_.tensors, holds);
  return std::ranges::any_of(arguments(), [&](const TracedTensor& tensor) {
    return position_in(tensor, address).has_value();
  });
}

const TracedTensor* AddressSpace::nearest(Address address, std::int64_t reach) const {
  const TracedTensor* best = nullptr;
  std::int64_t least = reach + 1;
  for (const auto* tensors : {&arguments(), &launch_.tensors}) {
    for (const TracedTensor& tensor : *tensors) {
      const auto shares_storage = [&](const TracedTensor& each) {
        return each.storage == tensor.storage;
      };
      if (tensors != &arguments() && std::ranges::any_of(arguments(), shares_storage)) continue;
      const Address first = tensor.storage + tensor.layout.offset * tensor.element_bytes;
      const Address end = tensor.storage + tensor.layout.end() * tensor.element_bytes;
      const std::int64_t distance = std::max({first - address, address + 1 - end, Address{0}});
      if (address < 0 || distance >= least) continue;
      least = distance;
      best = &tensor;
    }
  }
  return best;
}

std::optional<std::size_t> AddressSpace::as_argument(const TracedTensor* tensor) const {
  for (std::size_t i = 0; i < arguments().size(); ++i) {
    if (&arguments()[i] == tensor) return i;
  }
  return std::nullopt;
}

}  // namespace layoutfuzz
