// Values as Python expressions. Each function adds the imports that its text needs.
#pragma once

#include <cstddef>
#include <functional>
#include <string>

#include "generators/case/call.h"
#include "reports/export/dependencies.h"
#include "support/json_fwd.h"

namespace layoutfuzz {

std::string python_bool(bool value);
std::string python_real(double number, Dependencies& needs);
std::string python_element(DType dtype, const std::byte* element, Dependencies& needs);

// Anything but a tensor. Dtypes and memory formats become `torch.<name>` where the type allows.
std::string python_value(const Value& value, Dependencies& needs, const std::string& type = "");

// The same with tensors, which `tensor` spells by their position in the call.
std::string python_argument(const Value& value, const std::string& type,
                            const std::function<std::string(std::size_t)>& tensor,
                            Dependencies& needs);

// Row-major values as nested lists. A long one starts a new line, and takes several.
std::string python_list(DType dtype, const Dims& sizes, const Bytes& values, Dependencies& needs,
                        std::size_t indent = 4);

// JSON is Python, but for three words.
std::string python_literal(const Json& json);

}  // namespace layoutfuzz
