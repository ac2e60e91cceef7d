// Which kind of finite values in one tensor a fault needs.
#pragma once

#include "generators/shrink/editor.h"
#include "generators/trigger/condition.h"

namespace layoutfuzz {

struct ValueTrigger {
  std::vector<Property> properties;  // With those that the probe left unknown.
  bool is_enough = false;            // They account for the tensor's values.
};

ValueTrigger find_value_trigger(const Editor& editor, const Case& minimal, std::size_t tensor,
                                bool needs_ties);

}  // namespace layoutfuzz
