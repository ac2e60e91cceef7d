// The conditions found so far for a minimal case, and what the steps that look for more share.
#pragma once

#include <algorithm>
#include <vector>

#include "generators/trigger/enlarged_cases.h"
#include "generators/trigger/explain.h"

namespace layoutfuzz {

// A condition is dropped only when a case without it is seen to fail, never on an unknown answer.
struct TriggerDraft {
  const Call& call() const { return result.minimal.call; }

  ConditionSubject subject_of(std::size_t tensor, std::optional<std::int64_t> dim = {}) const {
    return ConditionSubject::argument(call().name_of(call().tensors[tensor]), dim);
  }

  void add(const ConditionSubject& subject, Property property, std::int64_t number = 0) {
    const Condition condition{subject, property, number};
    if (std::ranges::count(conditions, condition) == 0) conditions.push_back(condition);
  }

  void add(std::size_t tensor, Property property, std::int64_t number = 0) {
    add(subject_of(tensor), property, number);
  }

  void take(std::optional<Condition> found) {
    if (found) conditions.push_back(std::move(*found));
  }

  std::optional<Case> failing(const std::optional<Case>& candidate) const {
    return editor.failing_form(candidate, !tied.empty());
  }

  Editor editor;
  Explanation result;
  std::vector<Condition> conditions;
  EnlargedCases enlarged;
  std::vector<std::size_t> tied;  // The tensors whose equal values matter.
};

}  // namespace layoutfuzz
