// The conditions under which a fault shows, such as "self: zero_stride". docs/verdicts.md lists
// them.
#pragma once

#include <string>
#include <vector>

#include "generators/case/call.h"
#include "generators/spec/operator.h"

namespace layoutfuzz {

struct Condition {
  std::string subject;  // An argument, "[<argument>] dim <n>", "dtype" or "call".
  std::string property;

  std::string argument() const { return subject.substr(0, subject.find(' ')); }
  bool operator==(const Condition&) const = default;
};

using Trigger = std::vector<Condition>;

std::string format_trigger(const Trigger& trigger);
Trigger parse_trigger(const std::string& text);

// Whether a call may meet every condition. It errs towards yes, since it serves to recognise a
// known bug: a dim's number, for one, does not carry over to another rank.
bool may_meet(const Operator& op, const Call& call, const Trigger& trigger);

// Whether `narrow` is `general` with narrower strides, or with more conditions on sizes and values.
// No trigger is a special case of kAnyInput, or of itself.
bool is_special_case(const Trigger& narrow, const Trigger& general);

// Only the conditions on where tensors lie in memory, whatever the distances.
Trigger layout_conditions(Trigger trigger);

}  // namespace layoutfuzz
