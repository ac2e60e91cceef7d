// What one job of the libFuzzer engine remembers across its workers' deaths, in shared memory.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

namespace layoutfuzz {

// One file of a corpus. The first half draws the problem and the second its layouts, so that a
// change to one leaves the other's meaning alone.
inline constexpr std::size_t kFuzzerHalf = 128;
using FuzzerInput = std::array<std::uint8_t, 2 * kFuzzerHalf>;

struct FuzzerJournal {
  // A barred input has killed a worker or shown a new fault. Every new worker replays the corpus,
  // and would never get past it. `key` is never 0; a later one may take an earlier one's place.
  void bar(std::uint64_t key) { barred[key % barred.size()] = key; }
  void pardon(std::uint64_t key) { barred[key % barred.size()] = 0; }
  bool is_barred(std::uint64_t key) const { return barred[key % barred.size()] == key; }

  std::uint64_t last_case;  // A hash of its operator and number.
  FuzzerInput last_input;
  std::size_t imported;  // While a corpus is minimised: how many of its files have been drawn.
  std::array<std::uint64_t, 1 << 16> barred;
};

std::uint64_t key_of(const std::string& op, const FuzzerInput& input);
std::shared_ptr<FuzzerJournal> map_journal(const std::string& path);

// The files of an input's size, in a fixed order.
std::vector<std::filesystem::path> corpus_files(const std::filesystem::path& folder);
FuzzerInput read_fuzzer_input(const std::filesystem::path& file);

}  // namespace layoutfuzz
