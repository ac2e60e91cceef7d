// Adds the conditions on dtypes, and on arguments that are no tensors, to a trigger.
#pragma once

#include "generators/trigger/trigger_draft.h"

namespace layoutfuzz {

void explain_dtype(TriggerDraft& draft);
// Of the arguments with a default.
void explain_arguments(TriggerDraft& draft);
// These two are of the arguments without one.
void explain_choices(TriggerDraft& draft, bool only_flags_and_names);
void explain_required_numbers(TriggerDraft& draft);

}  // namespace layoutfuzz
