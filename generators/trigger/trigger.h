// The conditions under which a fault shows. It is text only in files and reports.
#pragma once

#include <compare>
#include <string>
#include <vector>

#include "generators/trigger/condition.h"

namespace layoutfuzz {

struct Call;
struct Operator;

// Raised whenever a fault may get another trigger than before, so that a gate knows which entries
// to name afresh. restatement.h says what may differ.
inline constexpr int kTriggerRules = 2;

class Trigger {
 public:
  Trigger() : Trigger(std::vector<Condition>()) {}
  explicit Trigger(std::vector<Condition> conditions);
  // For stored text, which text() gives back unchanged whatever it says, since ids hash it.
  static Trigger parse(std::string text);

  // The conditions joined by ", ", or "any input".
  const std::string& text() const { return text_; }
  const std::vector<Condition>& conditions() const { return conditions_; }
  // Whether any input meets it.
  bool empty() const { return conditions_.empty(); }
  bool is_only(Property property) const {
    return conditions_.size() == 1 && conditions_[0].property == property;
  }

  bool operator==(const Trigger& other) const { return text_ == other.text_; }
  std::strong_ordering operator<=>(const Trigger& other) const { return text_ <=> other.text_; }

 private:
  std::vector<Condition> conditions_;
  std::string text_;
};

// Whether a call may meet every condition. It errs towards yes, since it serves to recognise a
// known bug.
bool may_meet(const Operator& op, const Call& call, const Trigger& trigger);

// Whether `narrow` is `general` with narrower strides, or with more conditions on sizes and values.
// No trigger is a special case of the empty one, or of itself.
bool is_special_case(const Trigger& narrow, const Trigger& general);

// Only the conditions on where tensors lie in memory, whatever the distances.
Trigger layout_conditions(const Trigger& trigger);

}  // namespace layoutfuzz
