// What a short script was seen to need to show a finding. With it, `export` needs no device.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>

#include "support/json_fwd.h"

namespace layoutfuzz {

// Each is something beyond plain PyTorch and the kernel's public call.
enum class Aid : std::uint8_t {
  kValues,              // The case's own values even in a large tensor, in place of random ones.
  kMargins,             // Known values after a storage.
  kPoison,              // The case's own poison in the gaps, in place of a plain number.
  kFreshMemory,         // Known values in what the kernel allocates.
  kOneConfig,           // No autotuning.
  kLoopBounds,          // The one repair that Triton's interpreter needs for most kernels.
  kInterpreterRepairs,  // All of them.
  kNoDefaults,          // The kernel lacks some of its operator's parameters.
  kDefaultDevice,       // It allocates without naming a device.
  kOtherNesting,  // Its first result is alone in a tuple, or in none beside written arguments.
  kHarnessCall,   // The kernel is loaded and called just as a worker does it.
};

struct ScriptPlan {
  // Dotted Python names, as in "flag_gems.topk" and "torch.topk". Empty where there is none.
  std::string call;
  std::string native_call;
  std::set<Aid> needs;
  // What the script compared, as Python prints it.
  std::string actual;
  std::string expected;
};

Json to_json(const ScriptPlan& plan);
// Nothing if it needs an aid of a later version.
std::optional<ScriptPlan> script_plan_from_json(const Json& json);

}  // namespace layoutfuzz
