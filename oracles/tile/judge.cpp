#include "oracles/tile/judge.h"

#include <algorithm>

#include "generators/tile/rules.h"
#include "oracles/tile/descriptor.h"
#include "support/text.h"

namespace layoutfuzz::tile {
namespace {

constexpr std::size_t kListedElements = 256;

Verdict failure(Symptom symptom) {
  Verdict verdict;
  verdict.add(std::move(symptom));
  return verdict;
}

std::string remedy(const Tile& tile, Isa isa) {
  if (const auto right = encode(tile, isa)) return "it should be " + format_descriptor(*right, isa);
  const std::vector<Breach> breaches = breaches_of(tile, isa);
  return fmt::format("no descriptor can hold it, so it should be refused: {}",
                     breaches.at(0).detail);
}

}  // namespace

Verdict judge_descriptor(const Tile& tile, Isa isa, std::uint64_t bits) {
  // The ISA gives such a tile no addresses to compare, and the encoder's caller may never pass one.
  if (is_illegal_combination(tile, isa)) {
    return Verdict::noted(Outcome::kNotExercised,
                          "accepted an illegal combination of major, swizzle and type, which the "
                          "caller must then rule out\n" +
                              breaches_of(tile, isa).at(0).detail);
  }
  const Descriptor descriptor = decode(bits, isa);
  const auto misencoded = [&](const std::string& evidence) {
    return Symptom{.summary =
                       fmt::format("accepted but misencoded as {}\n{}\n{}",
                                   format_descriptor(bits, isa), evidence, remedy(tile, isa))};
  };
  if (!descriptor.defect.empty()) return failure(misencoded(descriptor.defect));
  if (!descriptor.unmodelled.empty()) {
    return Verdict::noted(Outcome::kNotExercised,
                          "the decoder does not model " + descriptor.unmodelled);
  }
  const std::vector<std::int64_t> wanted = tile.addresses();
  const std::vector<std::int64_t> read = addresses_read(descriptor, tile);
  if (read == wanted) return {};
  const auto wraps_onto = [](std::int64_t actual, std::int64_t expected) {
    return expected >= 0 && actual % kAddressSpace == expected;
  };
  if (std::ranges::equal(read, wanted, wraps_onto))
    return Verdict::noted(Outcome::kNotExercised, "it is right only if addresses wrap around");

  std::vector<std::int64_t> wrong;
  for (std::int64_t i = 0; i < std::ssize(wanted); ++i) {
    if (read[i] != wanted[i]) wrong.push_back(i);
  }
  const std::int64_t first = wrong[0];
  const std::int64_t depth = tile.modes[kModeK].size();
  Symptom symptom = misencoded(fmt::format(
      "{} of {} elements are read from the wrong address; ({},{}) lies at byte {}, not {}",
      wrong.size(), wanted.size(), first / depth, first % depth, wanted[first], read[first]));
  wrong.resize(std::min(wrong.size(), kListedElements));
  symptom.result = 0;
  symptom.sizes = {tile.modes[kModeMN].size(), depth};
  symptom.wrong_elements = std::move(wrong);
  symptom.expected = std::to_string(wanted[first]);
  symptom.actual = std::to_string(read[first]);
  return failure(std::move(symptom));
}

Verdict judge_refusal(const Tile& tile, Isa isa, const Ending& refusal) {
  if (!must_be_accepted(tile, isa)) {
    const char* ground = encode(tile, isa) ? "refused, as a tile of unusual form may be"
                                           : "rightly refused, since no descriptor holds the tile";
    return Verdict::noted(Outcome::kPassed,
                          fmt::format("{}\n{}", ground, refusal.message.substr(0, 1000)));
  }
  return failure({.kind = Kind::kError,
                  .summary = fmt::format("a canonical layout was refused: {}\n{}",
                                         refusal.message.substr(0, 1000), remedy(tile, isa)),
                  .log = refusal.log});
}

}  // namespace layoutfuzz::tile
