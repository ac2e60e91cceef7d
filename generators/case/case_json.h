// The `case` of a reproducer. docs/formats.md describes it.
#pragma once

#include "generators/case/call.h"
#include "generators/case/value_json.h"
#include "support/json_fwd.h"

namespace layoutfuzz {

// Limits on a case read from a file.
inline constexpr std::int64_t kMaxCaseElements = 1 << 24;
inline constexpr std::int64_t kMaxStorageBytes = std::int64_t{1} << 36;
inline constexpr std::size_t kMaxEarlierCalls = 4096;

Json to_json(const Case& tensor_case);

// Validates everything that could make building the case unsafe. A case written by hand may leave
// out strides, offset, storages and values; a tensor without values comes back with none.
Case case_from_json(const Json& json);

}  // namespace layoutfuzz
