// The "evidence" of a stored symptom: its type, and the fields that the symptom's other keys lack.
#pragma once

#include "oracles/verdict/evidence.h"
#include "support/json_fwd.h"

namespace layoutfuzz {

Json evidence_to_json(Evidence evidence);
// `stored` holds the symptom's other keys. Throws an InputError.
Evidence evidence_from_json(const Json& json, const FreeText& stored);

}  // namespace layoutfuzz
