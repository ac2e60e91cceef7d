#include "generators/spec/layout_contract.h"

#include <algorithm>
#include <bit>
#include <charconv>

#include "support/errors.h"
#include "support/text.h"

namespace layoutfuzz {

void LayoutContract::add(const std::string& clause) {
  const std::string words = join(split(lowercase(clause), " _-"), "_");
  std::uint64_t bytes = 0;
  const std::string_view unit =
      std::from_chars(words.data(), words.data() + words.size(), bytes).ptr;
  const bool aligns = std::has_single_bit(bytes) && bytes <= kBaseAlignment;
  const auto classes = words.starts_with("no_") ? find_classes(words.substr(3)) : std::nullopt;
  if (words.starts_with("same_strides_as_") || words.starts_with("the_same_strides_as_")) {
    same_strides_as = split(clause).back();
  } else if (words == "contiguous") {
    forbidden |= kNonContiguous;
  } else if (words == "last_dim_contiguous") {
    last_dim_contiguous = true;
  } else if (aligns && unit == "_byte_aligned") {
    pointer_alignment = static_cast<std::int64_t>(bytes);
  } else if (aligns && unit == "_byte_aligned_rows") {
    pointer_alignment = row_alignment = static_cast<std::int64_t>(bytes);
  } else if (classes) {
    forbidden |= *classes;
  } else {
    throw InputError(fmt::format(
        "unknown layout clause '{}'; write 'contiguous', 'last dim contiguous', '16-byte aligned', "
        "'16-byte aligned rows', 'same strides as x', or 'no' and a layout class, as in 'no zero "
        "stride'",
        clause));
  }
}

bool LayoutContract::admits(const Call& call, std::size_t tensor) const {
  const Tensor& view = call.tensors[tensor];
  const Layout& layout = view.layout;
  if (forbidden != 0 && (classify(call, tensor) & forbidden) != 0) return false;
  if (last_dim_contiguous && layout.rank() > 0 && layout.strides.back() != 1) return false;
  if (call.pointer_residue(view) % pointer_alignment != 0) return false;
  for (int dim = 0; row_alignment > 1 && dim + 1 < layout.rank(); ++dim) {
    if (layout.strides[dim] * element_bytes(view.dtype) % row_alignment != 0) return false;
  }
  return true;
}

}  // namespace layoutfuzz
