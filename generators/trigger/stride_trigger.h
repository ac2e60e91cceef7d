// Finds the most general name for the strides that a fault needs, by trying other kinds of strides
// on the same problem. A name that covers several kinds is given only when three of them fail, so
// that two bugs with narrow triggers stay two findings.
#pragma once

#include "generators/trigger/condition.h"
#include "generators/trigger/enlarged_cases.h"

namespace layoutfuzz {

struct StrideTrigger {
  std::optional<Property> property;  // Nothing when only the case's own classes hold.
  // The case that always stands for this property, so that every seed ends in the same finding.
  std::optional<Case> canonical;
};

// `own` are the tensor's classes in the minimal case.
StrideTrigger generalise_strides(const Editor& editor, const EnlargedCases& enlarged,
                                 std::size_t tensor, ClassSet own);

}  // namespace layoutfuzz
