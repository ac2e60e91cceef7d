// An option as a command declared it, so that a config file can stand in for typing it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>

#include "support/json_fwd.h"

namespace layoutfuzz {

// Where a value was written.
struct ConfigPlace {
  std::string label;  // For messages: "suite.json: targets[1]: time".
  std::filesystem::path folder;
};

struct DeclaredOption {
  enum class Arity : std::uint8_t { kFlag, kOne, kMany };
  using ObjectHandler = std::function<void(const Json&, const ConfigPlace&)>;

  std::string name;         // With its dashes, unless it is positional.
  std::string placeholder;  // FILE and DIR are paths; T and MODULE may hold one.
  Arity arity = Arity::kOne;
  std::function<void(const std::string&)> handle;
  ObjectHandler handle_object;
};

}  // namespace layoutfuzz
