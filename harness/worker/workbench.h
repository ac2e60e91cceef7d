// What all operators in one worker share: the target, the device and the guarded memory.
#pragma once

#include <map>
#include <memory>

#include "harness/protocol/board.h"
#include "harness/worker/tester.h"
#include "oracles/check/executor.h"
#include "reports/formats/settings.h"
#include "targets/target.h"

namespace layoutfuzz {

struct Workbench {
  // Opens the device and loads the target. Throws CannotTest or InputError.
  Workbench(Host& own_host, Settings own_settings, Board& own_board);

  // Loads each target once: the candidate, or one that a spec names as its reference.
  Target& target_named(const std::string& name);
  std::unique_ptr<Tester> make_tester(const Json& definition);

  Host& host;
  Settings settings;
  Board& board;
  Executor on_device;
  Executor on_host{c10::kCPU};
  std::map<std::string, std::unique_ptr<Target>> targets;
  TargetTraits traits;
};

}  // namespace layoutfuzz
