// Runs cases on behalf of shrinking and explaining, within a budget.
#pragma once

#include <cstdint>
#include <optional>

#include "support/json_fwd.h"

namespace layoutfuzz {

enum class ProbeResult : std::uint8_t {
  kFails,  // In the same way as the case being shrunk.
  kPasses,
  kUnknown,  // The budget or the time ran out before the case had an answer.
};

class Probe {
 public:
  virtual ~Probe() = default;
  // Answers are remembered, so asking twice is free, even once the probe is exhausted.
  virtual ProbeResult run(const Json& candidate) = 0;
  // Whether the budget or the time has run out.
  virtual bool exhausted() const = 0;
  virtual bool is_out_of_time() const = 0;
  // Has a worker fill in the parts that only it can compute. Nothing if the case is invalid, or if
  // time runs out.
  virtual std::optional<Json> complete(const Json& candidate) = 0;
};

}  // namespace layoutfuzz
