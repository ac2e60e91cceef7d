// Cases that are too costly to try in eight layouts: several large dims, one long dim, or offsets
// past 2^31.
#pragma once

#include "generators/draw/enlargement.h"
#include "generators/draw/group.h"
#include "generators/draw/schedule.h"

namespace layoutfuzz {

// Case `number`, of that kind. Nothing where the operator has none.
std::optional<Call> draw_outsize(const ProblemSource& source, const DrawSettings& settings,
                                 Outsize kind, std::int64_t number,
                                 const Group::Completion& complete,
                                 const ResultSizes& result_sizes);

}  // namespace layoutfuzz
