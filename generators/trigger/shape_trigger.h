// Adds the conditions on a tensor's rank and sizes to a trigger.
#pragma once

#include "generators/trigger/trigger_draft.h"

namespace layoutfuzz {

void explain_shape(TriggerDraft& draft, std::size_t tensor);
// For a case of which no smaller one could be tried: the trigger must not claim that one fails.
void keep_longest_dim(TriggerDraft& draft);

// Each adds at most one condition, to a trigger that would otherwise be "any input".
void explain_least_size(TriggerDraft& draft);
void explain_unequal_sizes(TriggerDraft& draft);
void explain_low_rank(TriggerDraft& draft);

}  // namespace layoutfuzz
