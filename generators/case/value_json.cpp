#include "generators/case/value_json.h"

#include <cmath>

#include "support/json.h"

namespace layoutfuzz {
namespace {

// JSON has no NaN or infinity.
Json real_to_json(double number) {
  if (std::isnan(number)) return "nan";
  if (std::isinf(number)) return number > 0 ? "inf" : "-inf";
  return number;
}

double real_from_json(const Json& json) {
  if (json.is_number()) return json.get<double>();
  if (json == "nan") return NAN;
  if (json == "inf") return INFINITY;
  if (json == "-inf") return -INFINITY;
  throw InputError(R"(expected a number, "nan", "inf" or "-inf", not )" +
                   dump_json(json).substr(0, 40));
}

Json complex_to_json(Number number) {
  return Json::array({real_to_json(number.real()), real_to_json(number.imag())});
}

Number number_from_json(const Json& json) {
  if (!json.is_array() || json.size() != 2) return real_from_json(json);
  return {real_from_json(json[0]), real_from_json(json[1])};
}

}  // namespace

Json to_json(const Value& value) {
  if (value.is<bool>()) return value.truthy();
  if (value.is<std::int64_t>()) return value.integer();
  if (value.is<std::string>()) return value.text();
  if (value.is<double>()) {
    return std::isfinite(value.real()) ? Json(value.real())
                                       : Json{{"float", real_to_json(value.real())}};
  }
  if (const auto* number = value.get_if<Number>())
    return Json{{"complex", complex_to_json(*number)}};
  if (!value.is<Value::List>()) return nullptr;
  Json items = Json::array();
  for (const Value& item : value.list()) items.push_back(to_json(item));
  return items;
}

Value value_from_json(const Json& json) {
  if (json.is_null()) return {};
  if (json.is_boolean()) return json.get<bool>();
  if (json.is_number_integer()) return integer_between(json, INT64_MIN, INT64_MAX);
  if (json.is_number()) return json.get<double>();
  if (json.is_string()) return json.get<std::string>();
  if (json.contains("complex")) return number_from_json(json["complex"]);
  if (json.is_object()) return real_from_json(required(json, "float"));
  Value::List items;
  for (const Json& item : json) items.push_back(value_from_json(item));
  return items;
}

Json element_to_json(DType dtype, const std::byte* element) {
  if (dtype == DType::kBool) return read_integer(dtype, element) != 0;
  if (!is_inexact(dtype)) return read_integer(dtype, element);
  const Number number = read_number(dtype, element);
  return is_complex(dtype) ? complex_to_json(number) : real_to_json(number.real());
}

void element_from_json(const Json& json, DType dtype, std::byte* element) {
  if (is_inexact(dtype)) {
    write_number(dtype, element, is_complex(dtype) ? number_from_json(json) : real_from_json(json));
  } else if (json.is_boolean()) {
    write_integer(dtype, element, json.get<bool>() ? 1 : 0);
  } else {
    const auto high =
        dtype == DType::kInt64 ? INT64_MAX : static_cast<std::int64_t>(info(dtype).highest);
    write_integer(dtype, element,
                  integer_between(json, static_cast<std::int64_t>(info(dtype).lowest), high));
  }
}

}  // namespace layoutfuzz
