#include "oracles/tile/judge.h"

#include <algorithm>

#include "generators/text.h"
#include "generators/tile/rules.h"
#include "oracles/tile/descriptor.h"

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
  return concat("no descriptor can hold it, so it should be refused: ", breaches.at(0).detail);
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
    return Symptom{.summary = concat("accepted but misencoded as ", format_descriptor(bits, isa),
                                     "\n", evidence, "\n", remedy(tile, isa))};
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
  Symptom symptom = misencoded(concat(
      wrong.size(), " of ", wanted.size(), " elements are read from the wrong address; (",
      first / depth, ",", first % depth, ") lies at byte ", wanted[first], ", not ", read[first]));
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
    return Verdict::noted(Outcome::kPassed, concat(ground, "\n", refusal.message.substr(0, 1000)));
  }
  return failure({.kind = Kind::kError,
                  .summary = concat("a canonical layout was refused: ",
                                    refusal.message.substr(0, 1000), "\n", remedy(tile, isa)),
                  .log = refusal.log});
}

}  // namespace layoutfuzz::tile
