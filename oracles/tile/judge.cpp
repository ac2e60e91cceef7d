#include "oracles/tile/judge.h"

#include <algorithm>

#include "generators/tile/rules.h"
#include "oracles/tile/descriptor.h"
#include "oracles/verdict/decision.h"

namespace layoutfuzz::tile {
namespace {

constexpr std::size_t kListedElements = 256;

RightEncoding right_encoding(const Tile& tile, Isa isa) {
  if (const auto right = encode(tile, isa)) return {.descriptor = format_descriptor(*right, isa)};
  return {.breach = breaches_of(tile, isa).at(0).detail};
}

WrongElements misread_elements(const Tile& tile, const Dims& wanted, const Dims& read) {
  Dims wrong;
  for (std::int64_t i = 0; i < std::ssize(wanted); ++i) {
    if (read[i] != wanted[i]) wrong.push_back(i);
  }
  const auto address = [&](const Dims& addresses) {
    return Scalar{static_cast<double>(addresses[wrong[0]]), addresses[wrong[0]]};
  };
  return {.sizes = {tile.modes[kModeMN].size(), tile.modes[kModeK].size()},
          .positions = Dims(wrong.begin(), wrong.begin() + std::min(wrong.size(), kListedElements)),
          .count = std::ssize(wrong),
          .first = {DType::kInt64, address(wanted), address(read)}};
}

}  // namespace

Verdict judge_descriptor(const Tile& tile, Isa isa, std::uint64_t bits) {
  // The ISA gives such a tile no addresses to compare, and the encoder's caller may never pass one.
  if (is_illegal_combination(tile, isa))
    return Verdict::because(Reason::kIllegalTileAccepted, breaches_of(tile, isa).at(0).detail);
  const Descriptor descriptor = decode(bits, isa);
  const auto misencoded = [&](std::optional<WrongElements> addresses) {
    return Verdict::failure(
        {Kind::kWrongValue, WrongDescriptor{format_descriptor(bits, isa), descriptor.defect,
                                            std::move(addresses), right_encoding(tile, isa)}});
  };
  if (!descriptor.defect.empty()) return misencoded(std::nullopt);
  if (!descriptor.unmodelled.empty())
    return Verdict::because(Reason::kUnmodelledDescriptor, descriptor.unmodelled);
  const std::vector<std::int64_t> wanted = tile.addresses();
  const std::vector<std::int64_t> read = addresses_read(descriptor, tile);
  if (read == wanted) return {};
  const auto wraps_onto = [](std::int64_t actual, std::int64_t expected) {
    return expected >= 0 && actual % kAddressSpace == expected;
  };
  if (std::ranges::equal(read, wanted, wraps_onto))
    return Verdict::because(Reason::kAddressesWrapAround);
  return misencoded(misread_elements(tile, wanted, read));
}

Verdict judge_refusal(const Tile& tile, Isa isa, const Ending& refusal) {
  const std::string message = refusal.message.substr(0, kMaxMessageBytes);
  if (!must_be_accepted(tile, isa))
    return Verdict::because(
        encode(tile, isa) ? Reason::kUnusualTileRefused : Reason::kUnencodableTileRefused, message);
  return Verdict::failure({.kind = Kind::kError,
                           .evidence = CanonicalTileRefused{message, right_encoding(tile, isa)},
                           .log = refusal.log});
}

}  // namespace layoutfuzz::tile
