// The JSON type, declared only: the full header is slow to compile.
#pragma once

#include <nlohmann/json_fwd.hpp>

namespace layoutfuzz {

// Ordered, so that files keep arguments in schema order.
using Json = nlohmann::ordered_json;

}  // namespace layoutfuzz
