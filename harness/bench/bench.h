// `bench`: times operators in each layout class that they get right, and saves the figures.
#pragma once

#include "generators/case/layout_class.h"
#include "harness/target/target_options.h"
#include "support/notify.h"

namespace layoutfuzz {

struct BenchOptions {
  std::vector<std::string> patterns;
  std::optional<Dims> shape;
  DType dtype = DType::kFloat32;
  std::map<std::string, std::string> arguments;  // Spec expressions, by the argument's name.
  std::optional<std::string> against;
  std::vector<LayoutClass> layouts;  // Empty for all that can be timed.
  std::int64_t repeats = 30;
  std::filesystem::path out = "layoutfuzz-bench";
  std::string command;  // As typed, for the record.
};

struct BenchEvents {
  Notify notify;
  std::function<void(const std::string& op, const std::string& layout)> started;
  std::function<void(const Json& benchmark)> measured;  // One operator's entry in bench.json.
};

struct BenchResult {
  bool any_failed = false;
  bool any_timed = false;
};

// Saves after each operator.
BenchResult run_bench(const TargetOptions& target_options, const BenchOptions& options,
                      const BenchEvents& events);

}  // namespace layoutfuzz
