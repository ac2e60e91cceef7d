// A verdict as JSON, in files and between processes. docs/formats.md describes it.
#pragma once

#include "oracles/verdict/verdict.h"
#include "support/json_fwd.h"

namespace layoutfuzz {

Json to_json(const Verdict& verdict);
// Also reads a verdict that has only sentences, or whose sentences were edited: those then decide.
Verdict verdict_from_json(const Json& json);

}  // namespace layoutfuzz
