// The shrink driver. A pass only proposes; the driver accepts what is simpler and still fails.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

namespace layoutfuzz {

// Compared lexicographically; smaller is simpler.
using Complexity = std::vector<double>;

template <class Candidate>
class Shrinker {
 public:
  using Measure = std::function<Complexity(const Candidate&)>;
  using Test = std::function<bool(const Candidate&)>;

  Shrinker(Candidate failing, Measure measure, Test fails)
      : best_(std::move(failing)),
        measure_(std::move(measure)),
        fails_(std::move(fails)),
        complexity_(measure_(best_)) {}

  const Candidate& best() const { return best_; }
  bool is_simpler(const Candidate& candidate) const { return measure_(candidate) < complexity_; }

  bool consider(std::optional<Candidate> candidate) {
    if (!candidate || !is_simpler(*candidate) || !fails_(*candidate)) return false;
    best_ = std::move(*candidate);
    complexity_ = measure_(best_);
    return true;
  }

  // Repeats `passes` until they gain nothing.
  template <class Passes>
  void repeat_until_stable(Passes passes) {
    for (Complexity before; before != complexity_;) {
      before = complexity_;
      passes();
    }
  }

 private:
  Candidate best_;
  Measure measure_;
  Test fails_;
  Complexity complexity_;
};

}  // namespace layoutfuzz
