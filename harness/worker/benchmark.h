// The worker's side of `bench`: checks one problem in one layout class, and only then times it.
#pragma once

#include <memory>

#include "harness/worker/worker_context.h"

namespace layoutfuzz {

class Benchmark {
 public:
  virtual ~Benchmark() = default;
  // A row of bench.json; empty when the problem cannot have the class. Meanwhile the board's
  // case number is 0 for the candidate and 1 for its baseline.
  virtual Json measure(const std::string& layout_class) = 0;
};

// `plan` has the operator's "definition", and "shape", "dtype", "set", "against" and "repeats".
std::unique_ptr<Benchmark> make_benchmark(WorkerContext& context, const Json& plan);

}  // namespace layoutfuzz
