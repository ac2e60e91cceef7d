// Arguments that are no tensors, and single elements, as JSON. Reading throws an InputError.
#pragma once

#include "generators/case/dtype.h"
#include "generators/case/value.h"
#include "support/json_fwd.h"

namespace layoutfuzz {

Json to_json(const Value& value);
Value value_from_json(const Json& json);

Json element_to_json(DType dtype, const std::byte* element);
void element_from_json(const Json& json, DType dtype, std::byte* element);

}  // namespace layoutfuzz
