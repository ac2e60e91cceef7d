// Has a worker check and time one operator's problem, one layout class at a time.
#pragma once

#include "harness/process/launcher.h"

namespace layoutfuzz {

// Keeps its worker until that dies or is left unusable.
class LayoutTimer {
 public:
  LayoutTimer(Launcher& launcher, Json plan) : launcher_(launcher), plan_(std::move(plan)) {}

  // A row of bench.json. Empty when the problem cannot have the layout.
  Json measure(const std::string& layout);

 private:
  LayoutTimer without_baseline() const;

  Launcher& launcher_;
  Json plan_;
  std::unique_ptr<WorkerProcess> worker_;
};

}  // namespace layoutfuzz
