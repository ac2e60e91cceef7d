// What a target offers: asked of its first worker, and joined with the specs.
#pragma once

#include <optional>

#include "generators/domain/catalog.h"
#include "harness/process/loaded_code.h"
#include "harness/process/runner.h"
#include "reports/formats/summary.h"

namespace layoutfuzz {

struct Survey {
  // The specs are resolved here. `schemas` also gets those of `other_names`.
  Survey(Runner& runner, Catalog specs, const std::vector<std::string>& other_names = {});

  // Those that match the patterns; without any, all that the target has and a spec describes.
  std::vector<Subject> select(const std::vector<std::string>& patterns,
                              const std::string& target) const;
  // The operator of a reproducer: by today's spec where that is bundled, else by the recorded one.
  Subject subject_of(const Reproducer& reproducer) const;

  Catalog catalog;
  std::vector<Schema> schemas;
  std::optional<std::vector<std::string>> offered;  // Absent when the user must name the operator.
  Json environment;
  LoadedCode loaded;                // As far as the worker knows it.
  std::vector<std::string> limits;  // For people: what this PyTorch or Triton does not allow.
  bool has_guard_pages = true;
  ModeSet call_modes = 0;
  bool is_interpreted = false;
  bool compiles = false;
};

}  // namespace layoutfuzz
