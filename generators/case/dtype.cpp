#include "generators/case/dtype.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cfloat>
#include <cmath>
#include <cstring>
#include <map>
#include <set>
#include <sstream>

#include "support/errors.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

constexpr double kBFloat16Max = 0x1.FEp127;
constexpr std::array<DTypeInfo, kDTypeCount> kInfo{{
    {"float32", 4, Category::kFloat, 24, -FLT_MAX, FLT_MAX, FLT_MIN},
    {"float64", 8, Category::kFloat, 53, -DBL_MAX, DBL_MAX, DBL_MIN},
    {"float16", 2, Category::kFloat, 11, -65504, 65504, 0x1p-14},
    {"bfloat16", 2, Category::kFloat, 8, -kBFloat16Max, kBFloat16Max, FLT_MIN},
    {"int64", 8, Category::kInteger, 0, -0x1p63, 0x1.FFFFFFFFFFFFFp62, 1},
    {"int32", 4, Category::kInteger, 0, INT32_MIN, INT32_MAX, 1},
    {"int16", 2, Category::kInteger, 0, INT16_MIN, INT16_MAX, 1},
    {"int8", 1, Category::kInteger, 0, INT8_MIN, INT8_MAX, 1},
    {"uint8", 1, Category::kInteger, 0, 0, UINT8_MAX, 1},
    {"bool", 1, Category::kBool, 0, 0, 1, 1},
    {"complex64", 8, Category::kComplex, 24, -FLT_MAX, FLT_MAX, FLT_MIN},
    {"complex128", 16, Category::kComplex, 53, -DBL_MAX, DBL_MAX, DBL_MIN},
    {"complex32", 4, Category::kComplex, 11, -65504, 65504, 0x1p-14},
    {"float8_e4m3fn", 1, Category::kFloat, 4, -448, 448, 0x1p-6},
    {"float8_e5m2", 1, Category::kFloat, 3, -57344, 57344, 0x1p-14},
}};

template <class T>
T load(const std::byte* element) {
  T value;
  std::memcpy(&value, element, sizeof value);
  return value;
}

template <class T>
void store(std::byte* element, T value) {
  std::memcpy(element, &value, sizeof value);
}

// The 8- and 16-bit floats. float8_e4m3fn alone has no infinity, and one NaN.
struct SmallFloat {
  explicit SmallFloat(DType dtype)
      : type(info(dtype)),
        fraction_bits(type.precision - 1),
        sign(1U << (type.bytes * 8 - 1)),
        infinity(dtype == DType::kFloat8E4M3 ? sign - 1
                                             : (sign - 1) >> fraction_bits << fraction_bits) {}

  double decode(unsigned bits) const {
    const unsigned magnitude = bits & (sign - 1);
    const unsigned exponent = magnitude >> fraction_bits;
    const unsigned one = 1U << fraction_bits;
    double value = 0;
    if (magnitude >= infinity) {
      value = magnitude == infinity && infinity != sign - 1 ? INFINITY : NAN;
    } else if (exponent == 0) {
      value = magnitude * type.smallest_normal / one;
    } else {
      const auto scale =
          std::bit_cast<double>(std::uint64_t{exponent + 1022 - fraction_bits} << 52U);
      value = (one + magnitude % one) * type.smallest_normal * scale;
    }
    return (bits & sign) != 0 ? -value : value;
  }

  unsigned encode(double value) const {
    if (std::isnan(value)) return infinity | (1U << (fraction_bits - 1));
    const double units = std::min(std::abs(value), 2 * type.highest) / type.smallest_normal;
    const int exponent = units < 1 ? 0 : std::ilogb(units);
    const auto rounded = static_cast<unsigned>(
        std::nearbyint(std::ldexp(units, static_cast<int>(fraction_bits) - exponent)));
    const unsigned magnitude = (static_cast<unsigned>(exponent) << fraction_bits) + rounded;
    return (std::signbit(value) ? sign : 0) | std::min(magnitude, infinity);
  }

  const DTypeInfo& type;
  unsigned fraction_bits;
  unsigned sign;
  unsigned infinity;
};

double read_real(DType dtype, const std::byte* element) {
  if (dtype == DType::kFloat32) return load<float>(element);
  if (dtype == DType::kFloat64) return load<double>(element);
  if (!is_inexact(dtype)) return static_cast<double>(read_integer(dtype, element));
  return SmallFloat(dtype).decode(element_bytes(dtype) == 2 ? load<std::uint16_t>(element)
                                                            : load<std::uint8_t>(element));
}

void write_real(DType dtype, std::byte* element, double value) {
  if (dtype == DType::kFloat32) {
    store(element, static_cast<float>(value));
  } else if (dtype == DType::kFloat64) {
    store(element, value);
  } else if (dtype == DType::kBool) {
    store(element, value != 0);
  } else if (!is_inexact(dtype)) {
    const double bounded =
        std::clamp(std::isnan(value) ? 0 : value, info(dtype).lowest, info(dtype).highest);
    write_integer(dtype, element, static_cast<std::int64_t>(bounded));
  } else {
    const unsigned bits = SmallFloat(dtype).encode(value);
    std::memcpy(element, &bits, element_bytes(dtype));
  }
}

std::string format_real(DType dtype, double value) {
  if (std::isnan(value)) return "nan";
  if (dtype == DType::kFloat64) return shortest_decimal(value);
  std::ostringstream out;
  out.precision(dtype == DType::kFloat32 ? 8 : 5);
  out << value;
  return out.str();
}

const std::map<std::string, std::string>& named_sets() {
  static const std::map<std::string, std::string> sets{
      {"floating", "float32 float64 float16 bfloat16"},
      {"signed", "int64 int32 int16 int8"},
      {"integer", "signed uint8"},
      {"complex", "complex64 complex128"},
      {"float8", "float8_e4m3fn float8_e5m2"},
      {"real", "floating integer"},
      {"numeric", "real complex"},
      {"all", "numeric bool"}};
  return sets;
}

}  // namespace

const DTypeInfo& info(DType dtype) { return kInfo[static_cast<std::size_t>(dtype)]; }

DType real_dtype(DType dtype) {
  if (dtype == DType::kComplex64) return DType::kFloat32;
  if (dtype == DType::kComplex128) return DType::kFloat64;
  return dtype == DType::kComplex32 ? DType::kFloat16 : dtype;
}

std::optional<DType> find_dtype(std::string_view name) {
  static const std::map<std::string, std::string> aliases{
      {"float", "float32"},     {"fp32", "float32"},
      {"f32", "float32"},       {"double", "float64"},
      {"fp64", "float64"},      {"f64", "float64"},
      {"half", "float16"},      {"fp16", "float16"},
      {"f16", "float16"},       {"bf16", "bfloat16"},
      {"long", "int64"},        {"i64", "int64"},
      {"int", "int32"},         {"i32", "int32"},
      {"short", "int16"},       {"i16", "int16"},
      {"i8", "int8"},           {"u8", "uint8"},
      {"cfloat", "complex64"},  {"cdouble", "complex128"},
      {"chalf", "complex32"},   {"e4m3", "float8_e4m3fn"},
      {"fp8", "float8_e4m3fn"}, {"e5m2", "float8_e5m2"}};
  const auto exact = [](std::string_view spelling) -> std::optional<DType> {
    const auto* found = std::ranges::find(kInfo, spelling, &DTypeInfo::name);
    if (found == kInfo.end()) return std::nullopt;
    return static_cast<DType>(found - kInfo.begin());
  };
  if (const auto dtype = exact(name)) return dtype;
  std::string spelling = lowercase(name);
  if (spelling.starts_with("torch.")) spelling.erase(0, 6);
  const auto alias = aliases.find(spelling);
  return exact(alias == aliases.end() ? spelling : alias->second);
}

DType parse_dtype(std::string_view name) {
  if (const auto dtype = find_dtype(name)) return *dtype;
  std::vector<std::string> known;
  known.reserve(kInfo.size());
  for (const DTypeInfo& type : kInfo) known.emplace_back(type.name);
  const std::string hint = did_you_mean(name, known);
  throw InputError(fmt::format("unknown dtype '{}'{}", name,
                               hint.empty() ? "; the dtypes are " + join(known) : hint));
}

std::vector<DType> parse_dtype_set(const std::vector<std::string>& words) {
  std::set<DType> chosen;
  for (const std::string& word : words) {
    const bool removes = word.starts_with('-');
    const std::string name = word.substr(removes ? 1 : 0);
    const auto set = named_sets().find(lowercase(name));
    for (const DType dtype : set == named_sets().end() ? std::vector{parse_dtype(name)}
                                                       : parse_dtype_set(split(set->second))) {
      if (removes) {
        chosen.erase(dtype);
      } else {
        chosen.insert(dtype);
      }
    }
  }
  return {chosen.begin(), chosen.end()};
}

std::vector<DType> common_dtypes(std::vector<DType> dtypes, const std::vector<DType>& others) {
  std::erase_if(dtypes, [&](DType dtype) { return std::ranges::count(others, dtype) == 0; });
  return dtypes;
}

Number read_number(DType dtype, const std::byte* element) {
  const DType part = real_dtype(dtype);
  if (part == dtype) return read_real(dtype, element);
  return {read_real(part, element), read_real(part, element + element_bytes(part))};
}

void write_number(DType dtype, std::byte* element, Number number) {
  const DType part = real_dtype(dtype);
  write_real(part, element, number.real());
  if (part != dtype) write_real(part, element + element_bytes(part), number.imag());
}

std::int64_t read_integer(DType dtype, const std::byte* element) {
  switch (dtype) {
    case DType::kInt64:
      return load<std::int64_t>(element);
    case DType::kInt32:
      return load<std::int32_t>(element);
    case DType::kInt16:
      return load<std::int16_t>(element);
    case DType::kInt8:
      return load<std::int8_t>(element);
    case DType::kBool:
      return load<std::uint8_t>(element) != 0 ? 1 : 0;
    default:
      return load<std::uint8_t>(element);
  }
}

void write_integer(DType dtype, std::byte* element, std::int64_t number) {
  static_assert(std::endian::native == std::endian::little);
  if (dtype == DType::kBool) number = number != 0 ? 1 : 0;
  std::memcpy(element, &number, element_bytes(dtype));
}

std::string format_element(DType dtype, const std::byte* element) {
  if (dtype == DType::kBool) return read_integer(dtype, element) != 0 ? "True" : "False";
  if (!is_inexact(dtype)) return std::to_string(read_integer(dtype, element));
  const Number number = read_number(dtype, element);
  if (!is_complex(dtype)) return format_real(dtype, number.real());
  const std::string imaginary = format_real(real_dtype(dtype), number.imag());
  return fmt::format("({}{}{}j)", format_real(real_dtype(dtype), number.real()),
                     imaginary.starts_with('-') ? "" : "+", imaginary);
}

}  // namespace layoutfuzz
