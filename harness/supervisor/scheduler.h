// Decides which cases of which operator a job runs next. It is not thread-safe.
//
// With a fixed number of cases it only deals them out. Under a time limit it goes breadth-first,
// and gives more time to operators that still show something new.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

namespace layoutfuzz {

struct Budget {
  std::optional<double> seconds;      // For the whole search.
  std::optional<std::int64_t> cases;  // For each operator.
  int jobs = 1;
};

struct Slice {
  std::size_t op = 0;
  std::int64_t first = 0;
  std::int64_t last = 0;  // Exclusive.
  double seconds = 0;
};

class Scheduler {
 public:
  Scheduler(std::size_t operators, Budget budget);

  // Nothing when the budget is spent, or all that is left is in other jobs' hands.
  // `recent` is the job's last operator, whose kernels its worker has already compiled.
  std::optional<Slice> take(std::optional<std::size_t> recent);
  // The slice's cases before `next` have run; the others are dealt again.
  void give_back(const Slice& slice, std::int64_t next, double seconds);
  void reward(std::size_t op) { ++operators_[op].discoveries; }
  // No more of it: every case would fail as a known one did.
  void close(std::size_t op) { operators_[op].open.clear(); }

  bool has_slices_out() const { return slices_out_ > 0; }
  // Time spent searching, as if all jobs had searched at once.
  double search_seconds() const { return spent_ / budget_.jobs; }
  // From 0 to 1.
  double progress() const;

 private:
  struct Progress {
    std::map<std::int64_t, std::int64_t> open;  // Ranges of cases still to run.
    std::int64_t done = 0;
    double seconds = 0;
    int discoveries = 0;
    int jobs = 0;
  };

  double claim_of(std::size_t op, bool is_recent) const;
  double slice_seconds() const;

  Budget budget_;
  std::vector<Progress> operators_;
  double spent_ = 0;
  double promised_ = 0;  // To the slices that are out.
  int slices_out_ = 0;
};

}  // namespace layoutfuzz
