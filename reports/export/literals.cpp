#include "reports/export/literals.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "support/escape.h"
#include "support/json.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

constexpr std::size_t kLineWidth = 92;

std::string nested_list(DType dtype, const Dims& sizes, const std::byte*& next,
                        Dependencies& needs) {
  if (sizes.empty())
    return python_element(dtype, std::exchange(next, next + element_bytes(dtype)), needs);
  const Dims inner(sizes.begin() + 1, sizes.end());
  std::vector<std::string> items;
  for (std::int64_t i = 0; i < sizes[0]; ++i)
    items.push_back(nested_list(dtype, inner, next, needs));
  return "[" + join(items) + "]";
}

std::string python_complex(Number number, Dependencies& needs) {
  return fmt::format("complex({}, {})", python_real(number.real(), needs),
                     python_real(number.imag(), needs));
}

}  // namespace

std::string python_bool(bool value) { return value ? "True" : "False"; }

std::string python_real(double number, Dependencies& needs) {
  if (!std::isfinite(number)) {
    const std::string name = std::isnan(number) ? "nan" : "inf";
    needs.add_import("math:" + name);
    return number < 0 ? "-" + name : name;
  }
  const std::string text = shortest_decimal(number);
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

std::string python_element(DType dtype, const std::byte* element, Dependencies& needs) {
  if (dtype == DType::kBool) return python_bool(read_integer(dtype, element) != 0);
  if (!is_inexact(dtype)) return std::to_string(read_integer(dtype, element));
  const Number number = read_number(dtype, element);
  if (is_complex(dtype)) return python_complex(number, needs);
  // As few digits as the dtype needs.
  const double brief = std::strtod(format_element(dtype, element).c_str(), nullptr);
  Bytes stored(element_bytes(dtype));
  write_number(dtype, stored.data(), brief);
  const bool is_same = std::equal(stored.begin(), stored.end(), element);
  return python_real(is_same ? brief : number.real(), needs);
}

std::string python_value(const Value& value, Dependencies& needs, const std::string& type) {
  constexpr std::array kMemoryFormats{"contiguous_format", "preserve_format", "channels_last",
                                      "channels_last_3d"};
  if (value.is<bool>()) return python_bool(value.truthy());
  if (value.is<std::int64_t>()) return std::to_string(value.integer());
  if (value.is<double>()) return python_real(value.real(), needs);
  if (const auto* number = value.get_if<Number>()) return python_complex(*number, needs);
  if (const auto* text = value.get_if<std::string>()) {
    if (type.starts_with("ScalarType") || type.starts_with("MemoryFormat") || type == "Any") {
      const std::optional<DType> dtype = find_dtype(*text);
      if (dtype && (type != "Any" || name_of(*dtype) == *text)) return "torch." + name_of(*dtype);
      if (std::ranges::count(kMemoryFormats, *text) != 0) return "torch." + *text;
    }
    return python_string(*text);
  }
  if (!value.is<Value::List>()) return "None";
  std::vector<std::string> items;
  for (const Value& item : value.list()) items.push_back(python_value(item, needs, type));
  return "[" + join(items) + "]";
}

std::string python_list(DType dtype, const Dims& sizes, const Bytes& values, Dependencies& needs,
                        std::size_t indent) {
  const std::byte* next = values.data();
  std::string text = nested_list(dtype, sizes, next, needs);
  if (text.size() < kLineWidth - 4 * indent) return text;
  std::string wrapped;
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t end =
        text.size() - at <= kLineWidth ? text.size() : text.rfind(' ', at + kLineWidth);
    wrapped += "\n" + std::string(indent, ' ') + text.substr(at, end - at);
    at = end + 1;
  }
  return wrapped;
}

std::string python_argument(const Value& value, const std::string& type,
                            const std::function<std::string(std::size_t)>& tensor,
                            Dependencies& needs) {
  if (const auto* reference = value.get_if<TensorRef>()) return tensor(reference->index);
  if (!value.is<Value::List>()) return python_value(value, needs, type);
  std::vector<std::string> items;
  for (const Value& item : value.list())
    items.push_back(python_argument(item, type, tensor, needs));
  return "[" + join(items) + "]";
}

std::string python_literal(const Json& json) {
  if (json.is_string()) return python_string(json.get<std::string>());
  if (json.is_null()) return "None";
  if (json.is_boolean()) return python_bool(json.get<bool>());
  if (json.is_number()) return dump_json(json);
  std::vector<std::string> items;
  for (const auto& item : json.items())
    items.push_back((json.is_object() ? python_string(item.key()) + ": " : "") +
                    python_literal(item.value()));
  return json.is_object() ? "{" + join(items) + "}" : "[" + join(items) + "]";
}

}  // namespace layoutfuzz
