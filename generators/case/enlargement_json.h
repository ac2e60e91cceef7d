// The "enlargement" of a case. docs/formats.md describes it.
#pragma once

#include "generators/case/call.h"
#include "support/json_fwd.h"

namespace layoutfuzz {

Json enlargement_to_json(const Call& call);
// For the call that it belongs to. Validates everything that could make building it unsafe.
Enlargement enlargement_from_json(const Json& json, const Call& call);

}  // namespace layoutfuzz
