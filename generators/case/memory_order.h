// A layout's dims from the smallest stride to the largest, without allocating.
#pragma once

#include <array>

#include "generators/case/layout.h"

namespace layoutfuzz {

class MemoryOrder {
 public:
  // A dim of size 0 or 1 never steps, so its stride usually says nothing.
  enum Scope : bool { kSteppingDims, kEveryDim };

  explicit MemoryOrder(const Layout& layout, Scope scope = kSteppingDims) {
    const auto goes_after = [&](int placed, int dim) {
      if (layout.strides[placed] != layout.strides[dim]) {
        return layout.strides[placed] > layout.strides[dim];
      }
      return layout.sizes[placed] > layout.sizes[dim];  // As PyTorch breaks the tie.
    };
    for (int dim = layout.rank() - 1; dim >= 0; --dim) {
      if (scope == kSteppingDims && layout.sizes[dim] <= 1) continue;
      int place = count_++;
      for (; place > 0 && goes_after(dims_[place - 1], dim); --place)
        dims_[place] = dims_[place - 1];
      dims_[place] = dim;
    }
  }

  const int* begin() const { return dims_.data(); }
  const int* end() const { return dims_.data() + count_; }
  int size() const { return count_; }

 private:
  std::array<int, kMaxRank> dims_{};
  int count_ = 0;
};

}  // namespace layoutfuzz
