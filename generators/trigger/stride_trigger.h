// Finds the most general name for the strides that a fault needs, by trying other kinds of strides
// on the same problem. A name that covers several kinds is given only when three of them fail, so
// that two bugs with narrow triggers stay two findings.
#pragma once

#include "generators/trigger/room.h"

namespace layoutfuzz {

struct StrideTrigger {
  std::string name;  // Empty when only the case's own classes hold.
  // The case that always stands for this name, so that every seed ends in the same finding.
  std::optional<Case> canonical;
};

// `own` are the tensor's classes in the minimal case.
StrideTrigger generalise_strides(const Editor& editor, const Room& room, std::size_t tensor,
                                 ClassSet own);

// Whether a layout has one of the general properties; nothing for any other name.
std::optional<bool> has_general_strides(const Layout& layout, std::string_view name);

// Whether every layout that has the first property has the second.
bool is_kind_of_strides(std::string_view narrow, std::string_view general);

}  // namespace layoutfuzz
