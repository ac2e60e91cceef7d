// Finds the accesses of a failing call that went astray, by holding them against the call's tensors
// and against the same call on packed copies. It runs nothing.
#pragma once

#include <optional>

#include "oracles/site/trace.h"
#include "oracles/verdict/site.h"

namespace layoutfuzz {

struct Stray {
  // The most telling first.
  enum class Sign : std::uint8_t {
    kLeavesTensor,  // On packed copies, this place keeps to its tensors.
    kWrongElement,  // On packed copies, this very lane has another element.
    // Nothing shows that it should not. It may be an over-read that is masked afterwards.
    kOutside,
  };
  AccessPoint place = 0;
  Sign sign = Sign::kOutside;
  StrayAccess access;
  std::optional<std::size_t> argument;  // The call's tensor that it belongs to.
};

// The first for each place, sign and tensor; by sign, then in the order of execution. `twin` has no
// launches where the call is packed itself.
std::vector<Stray> find_strays(const Trace& failing, const Trace& twin);

// The first store to an element of that argument.
std::optional<Stray> find_store_to(const Trace& trace, std::size_t argument);

// The access that lies farthest from every tensor, of those that may not be made.
std::optional<Stray> find_wildest(const Trace& trace);

}  // namespace layoutfuzz
