// Values as Python expressions. Each function adds the imports that its text needs.
#pragma once

#include <cstddef>
#include <string>

#include "generators/case/call.h"
#include "reports/export/dependencies.h"

namespace layoutfuzz {

std::string python_bool(bool value);
std::string python_real(double number, Dependencies& needs);
std::string python_element(DType dtype, const std::byte* element, Dependencies& needs);

// Anything but a tensor. Dtypes and memory formats become `torch.<name>` where the type allows.
std::string python_value(const Value& value, Dependencies& needs, const std::string& type = "");

}  // namespace layoutfuzz
