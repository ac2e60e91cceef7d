// Which oracles work on a device. Each is shown a planted fault, and must find it.
#pragma once

#include "harness/target/open_target.h"

namespace layoutfuzz {

struct OracleStatus {
  // kOff is a known limit of the device. kBroken should have worked, and did not.
  enum class State : std::uint8_t { kWorks, kOff, kBroken };

  std::string name;
  State state = State::kWorks;
  std::string reason;
};

std::vector<OracleStatus> self_check(OpenTarget& target);

}  // namespace layoutfuzz
