// Element types, and the conversion of single elements to and from their bytes.
#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace layoutfuzz {

// Ordered from simplest to most exotic: shrinking moves towards the front.
enum class DType : std::uint8_t {
  kFloat32,
  kFloat64,
  kFloat16,
  kBFloat16,
  kInt64,
  kInt32,
  kInt16,
  kInt8,
  kUInt8,
  kBool,
  kComplex64,
  kComplex128,
  kComplex32,
  kFloat8E4M3,
  kFloat8E5M2,
};
inline constexpr int kDTypeCount = 15;

enum class Category : std::uint8_t { kBool, kInteger, kFloat, kComplex };

struct DTypeInfo {
  std::string_view name;  // As in `torch.<name>`.
  std::int64_t bytes;
  Category category;
  int precision;  // Significant bits of a floating type, else 0.
  double lowest;  // Finite.
  double highest;
  double smallest_normal;
};

const DTypeInfo& info(DType dtype);
inline std::int64_t element_bytes(DType dtype) { return info(dtype).bytes; }
inline std::string name_of(DType dtype) { return std::string(info(dtype).name); }
inline bool is_complex(DType dtype) { return info(dtype).category == Category::kComplex; }
// Floating or complex.
inline bool is_inexact(DType dtype) { return info(dtype).precision > 0; }
// The type of a complex type's parts; any other type itself.
DType real_dtype(DType dtype);

// Accepts the usual spellings: "float16", "fp16", "half", "torch.float16".
std::optional<DType> find_dtype(std::string_view name);
DType parse_dtype(std::string_view name);

// Names, and the sets "floating", "integer", "signed", "complex", "float8", "real", "numeric" and
// "all". A leading '-' removes. The result is sorted.
std::vector<DType> parse_dtype_set(const std::vector<std::string>& words);

// Those of `dtypes` that are among `others`, in their own order.
std::vector<DType> common_dtypes(std::vector<DType> dtypes, const std::vector<DType>& others);

using Number = std::complex<double>;
using Bytes = std::vector<std::byte>;

Number read_number(DType dtype, const std::byte* element);
// Rounds to nearest even; integers truncate and saturate.
void write_number(DType dtype, std::byte* element, Number number);
// Exact for the whole int64 range, unlike the two above. Integer and bool types only.
std::int64_t read_integer(DType dtype, const std::byte* element);
void write_integer(DType dtype, std::byte* element, std::int64_t number);

inline bool is_finite(Number number) {
  return std::isfinite(number.real()) && std::isfinite(number.imag());
}
inline bool is_nan(Number number) { return std::isnan(number.real()) || std::isnan(number.imag()); }

inline bool equal_or_both_nan(Number a, Number b) { return a == b || (is_nan(a) && is_nan(b)); }

// As Python would print it.
std::string format_element(DType dtype, const std::byte* element);

}  // namespace layoutfuzz
