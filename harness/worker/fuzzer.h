// libFuzzer as a source of inputs. tools/libfuzzer builds it as a library of its own, since its
// coverage hooks must be loaded before an instrumented target, and a machine may lack it.
#pragma once

#include <functional>
#include <optional>

#include "harness/protocol/fuzzer_journal.h"

namespace layoutfuzz {

struct FuzzerOptions {
  std::string corpus;  // Read first, then added to.
  std::uint32_t seed;
  // When set, these take the place of mutations.
  std::function<std::optional<FuzzerInput>()> next_import;
};

class Fuzzer {
 public:
  virtual ~Fuzzer() = default;

  virtual const FuzzerInput& input() const = 0;
  // Counts like an edge of the target.
  virtual void note_feature(std::uint64_t hash) = 0;
  // Credits the input with the coverage since it came, and fetches the next.
  virtual void advance() = 0;
};

// Once in a process. The result lives as long as the process.
extern "C" Fuzzer* layoutfuzz_start_fuzzer(FuzzerOptions options);

}  // namespace layoutfuzz
