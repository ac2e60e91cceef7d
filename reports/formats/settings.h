// Everything besides the case that decides a verdict. A worker starts from it, and a reproducer
// records it.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "oracles/compare/comparison.h"
#include "support/json_fwd.h"

namespace layoutfuzz {

struct OperatorTolerance {
  std::string op = "*";  // A pattern, as for --op.
  Tolerance tolerance;
};

// How a worker's process is set up before it imports PyTorch.
struct Route {
  std::vector<std::string> imports;
  std::map<std::string, std::string> env;

  bool empty() const { return imports.empty() && env.empty(); }
};

struct Settings {
  std::string target;
  std::string device = "cpu";
  double timeout = 10;  // Seconds for one call.
  int threads = 1;
  bool strict = false;  // A refusal is a finding.
  bool tunes_itself = false;
  std::vector<std::string> imports;           // Python modules, imported in order before torch.
  std::vector<OperatorTolerance> tolerances;  // The last that matches holds.
  std::map<std::string, std::string> env;     // Set in workers; "" unsets one.
  Route vendor_route;  // What differs in the process that runs a vendor's native kernels.
  // The modules of a collection's operators. It only saves time to import them early, so they are
  // not recorded.
  std::vector<std::string> preloads;
};

// "cuda" for "cuda:1".
inline std::string device_type_of(const std::string& device) {
  return device.substr(0, device.find(':'));
}

Json to_json(const Settings& settings);
Settings settings_from_json(const Json& json);

// {"op", "dtype", "rtol", "atol"}
OperatorTolerance tolerance_from_json(const Json& json);
// "[OP[:DTYPE]=]RTOL[,ATOL]"
OperatorTolerance parse_tolerance(const std::string& text);
// "30s", "500ms", "10m", "8h", or plain seconds.
double parse_duration(const std::string& text);

}  // namespace layoutfuzz
