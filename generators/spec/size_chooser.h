// Chooses the free sizes and shapes of one draw, so that together they keep within its limits.
#pragma once

#include "generators/case/choice_source.h"
#include "generators/case/value.h"
#include "generators/spec/draw_limits.h"

namespace layoutfuzz {

class SizeChooser {
 public:
  SizeChooser(ChoiceSource& choices, DrawLimits limits);

  const DrawLimits& limits() const { return limits_; }

  // Each gives the legal value nearest to a hint, and draws one only without a hint.
  std::int64_t size(std::int64_t low, std::int64_t high, std::int64_t multiple, const Value* hint);
  Value shape(std::int64_t low_rank, std::int64_t high_rank, std::int64_t low_size,
              const Value* hint);

  // The elements left for the shape being built. Each size divides them.
  std::int64_t tensor_budget() const { return tensor_budget_; }
  void set_tensor_budget(std::int64_t elements) { tensor_budget_ = elements; }

 private:
  std::int64_t outsize_count(std::int64_t least, std::int64_t most, std::int64_t multiple);

  ChoiceSource& choices_;
  DrawLimits limits_;
  std::int64_t tensor_budget_;
  std::int64_t total_budget_;  // The same over all free sizes: it bounds results and work.
  std::int64_t last_size_ = 0;
};

}  // namespace layoutfuzz
