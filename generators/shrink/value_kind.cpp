#include "generators/shrink/value_kind.h"

namespace layoutfuzz {

std::shared_ptr<const Bytes> ValueKind::plainest_for(const Tensor& tensor) const {
  const std::int64_t bytes = element_bytes(tensor.dtype);
  auto values = std::make_shared<Bytes>(tensor.layout.numel() * bytes);
  for (std::int64_t i = 0; i < tensor.layout.numel(); ++i) {
    std::byte* element = values->data() + i * bytes;
    write_number(tensor.dtype, element, first + step * static_cast<double>(i));
    if (!holds(read_number(tensor.dtype, element).real())) return nullptr;
  }
  return values;
}

bool ValueKind::holds_for_any(const Tensor& tensor) const {
  for (std::int64_t i = 0; i < tensor.layout.numel(); ++i) {
    if (holds(tensor.at(i).real())) return true;
  }
  return false;
}

}  // namespace layoutfuzz
