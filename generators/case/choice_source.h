// The one source of every random decision: a seeded generator, or a fuzzer's bytes.
//
// Zero is always the simplest choice, so a source with no bytes draws the simplest case.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <utility>
#include <vector>

namespace layoutfuzz {

// The SplitMix64 finaliser.
constexpr std::uint64_t scramble(std::uint64_t bits) {
  bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9ULL;
  bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111ebULL;
  return bits ^ (bits >> 31U);
}

constexpr std::uint64_t combine_seeds(std::uint64_t first, std::uint64_t second) {
  return scramble(scramble(first + 0x9e3779b97f4a7c15ULL) ^ second);
}

class ChoiceSource {
 public:
  explicit ChoiceSource(std::uint64_t seed) : state_(seed), seeded_(true) {}
  explicit ChoiceSource(std::span<const std::uint8_t> bytes) : bytes_(bytes) {}
  static ChoiceSource simplest() { return ChoiceSource(std::span<const std::uint8_t>()); }

  // A number in [0, count). A count below 2 consumes nothing.
  std::int64_t below(std::int64_t count) {
    if (count < 2) return 0;
    const auto limit = static_cast<std::uint64_t>(count);
    if (seeded_) {
      state_ += 0x9e3779b97f4a7c15ULL;
      return static_cast<std::int64_t>((static_cast<__uint128_t>(scramble(state_)) * limit) >> 64U);
    }
    std::uint64_t number = 0;
    for (unsigned shift = 0; shift < 64 && ((limit - 1) >> shift) != 0 && !bytes_.empty();
         shift += 8) {
      number |= std::uint64_t{bytes_.front()} << shift;
      bytes_ = bytes_.subspan(1);
    }
    return static_cast<std::int64_t>(number % limit);
  }

  // The same, but a fuzzer's next two or four bytes are the number itself, so that a constant
  // which it saw the kernel compare with can be pasted in.
  std::int64_t verbatim(std::int64_t count) {
    return seeded_ ? below(count)
                   : below(count <= 1 << 16 ? 1 << 16 : std::int64_t{1} << 32) % count;
  }

  std::int64_t between(std::int64_t low, std::int64_t high) { return low + below(high - low + 1); }
  bool percent(int chance) { return below(100) >= 100 - chance; }
  std::uint64_t seed() { return static_cast<std::uint64_t>(below(INT32_MAX)); }

  // An index, with probability proportional to its weight.
  int weighted(std::initializer_list<int> weights) {
    std::int64_t total = 0;
    for (const int weight : weights) total += weight;
    std::int64_t ticket = below(total);
    int index = 0;
    for (const int weight : weights) {
      ticket -= weight;
      if (ticket < 0) break;
      ++index;
    }
    return index;
  }

  template <class T>
  T pick(std::initializer_list<T> options) {
    return options.begin()[below(std::ssize(options))];
  }

  template <class T>
  const T& pick(const std::vector<T>& options) {
    return options[below(std::ssize(options))];
  }

  template <class T>
  void shuffle(std::vector<T>& items) {
    for (std::int64_t i = 0; i + 1 < std::ssize(items); ++i) {
      std::swap(items[i], items[between(i, std::ssize(items) - 1)]);
    }
  }

 private:
  std::span<const std::uint8_t> bytes_;
  std::uint64_t state_ = 0;
  bool seeded_ = false;
};

}  // namespace layoutfuzz
