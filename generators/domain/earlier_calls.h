// The earlier calls without which a case does not fail. Every Domain stores them alike.
#pragma once

#include <vector>

#include "support/json_fwd.h"

namespace layoutfuzz {

bool has_earlier_calls(const Json& input);
// The earliest first. Each is a case of its own.
std::vector<Json> earlier_calls(const Json& input);
// The case with these in place of its own earlier calls.
Json with_earlier_calls(Json input, const std::vector<Json>& earlier);

}  // namespace layoutfuzz
