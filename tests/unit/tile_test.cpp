#include <gtest/gtest.h>

#include <set>

#include "generators/tile/draw.h"
#include "generators/tile/explain.h"
#include "generators/tile/notation.h"
#include "generators/tile/rules.h"
#include "generators/tile/shrink.h"
#include "oracles/tile/descriptor.h"
#include "oracles/tile/judge.h"
#include "reports/formats/verdict_text.h"
#include "support/errors.h"
#include "support/text.h"

namespace layoutfuzz::tile {
namespace {

constexpr std::uint64_t kUmmaVersion = std::uint64_t{1} << 46U;
constexpr std::uint64_t kSwizzled128 = 0x4000404000010040;  // Of (64,16):(64,1) at 1024.

Tile make(const char* layout, Swizzle swizzle = {3}, Major major = Major::kK,
          DType dtype = DType::kBFloat16) {
  return {parse_layout(layout).modes, swizzle, major, dtype, 1024};
}

std::string broken(const Tile& tile, Isa isa = Isa::kUmma) {
  std::vector<std::string> conditions;
  for (const Breach& breach : breaches_of(tile, isa)) conditions.push_back(breach.condition.text());
  return join(conditions);
}

// The smallest tile of every major, swizzle and element size, legal or not.
std::vector<Tile> every_form() {
  std::vector<Tile> tiles;
  for (const Major major : {Major::kK, Major::kMN}) {
    for (const Swizzle& swizzle : swizzles_of(Isa::kUmma, Major::kMN)) {
      for (const DType dtype : {DType::kFloat8E4M3, DType::kBFloat16, DType::kFloat32})
        tiles.push_back(smallest({{}, swizzle, major, dtype}));
    }
  }
  return tiles;
}

// The descriptors are what CUTLASS's make_umma_desc gives.
TEST(TileDescriptor, DecodesKnownVectors) {
  const std::vector<std::pair<Tile, std::uint64_t>> vectors{
      {make("((8,8),(8,2)):((8,64),(1,512))", {0}), 0x0000400800400040},
      {make("(64,16):(16,1)", {1}), 0xc000401000010040},
      {make("(64,16):(64,1)"), kSwizzled128},
      {make("((8,2),(8,2)):((1,64),(8,128))", {0}, Major::kMN), 0x0000400800100040},
      {make("((32,2),(8,2)):((1,256),(32,512))", {2}, Major::kMN), 0x8000404000200040},
      {make("((64,2),(8,2)):((1,512),(64,1024))", {3}, Major::kMN), 0x4000408000400040},
      {make("((32,2),(4,2)):((1,128),(32,256))", kWideChunkSwizzle, Major::kMN, DType::kFloat32),
       0x2000404000200040}};
  for (const auto& [tile, bits] : vectors) {
    SCOPED_TRACE(format_tile(tile));
    EXPECT_EQ(addresses_read(decode(bits, Isa::kUmma), tile), tile.addresses());
    EXPECT_EQ(encode(tile, Isa::kUmma), bits);
    EXPECT_TRUE(must_be_accepted(tile, Isa::kUmma));
    const bool is_hoppers = tile.swizzle != kWideChunkSwizzle;
    EXPECT_EQ(encode(tile, Isa::kGmma),
              is_hoppers ? std::optional(bits & ~kUmmaVersion) : std::nullopt);
  }
}

TEST(TileDescriptor, RoundTripsEveryCanonicalForm) {
  std::set<std::string> forms;
  for (std::uint64_t seed = 0; seed < 2000; ++seed) {
    const Isa isa = seed % 2 == 0 ? Isa::kGmma : Isa::kUmma;
    ChoiceSource choices(seed);
    const Tile tile = draw_canonical(choices, isa);
    SCOPED_TRACE(format_tile(tile));
    ASSERT_TRUE(must_be_accepted(tile, isa)) << broken(tile, isa);
    ASSERT_FALSE(tile.overlaps());
    ASSERT_EQ(parse_layout(format_layout(tile.modes)).modes, tile.modes);
    ASSERT_EQ(addresses_read(decode(encode(tile, isa).value(), isa), tile), tile.addresses());
    forms.insert(fmt::format("{}{}{}/{}", seed % 2, format_major(tile.major),
                             format_swizzle(tile.swizzle), element_bytes(tile.dtype)));
  }
  // GMMA: 4 swizzles, K-major in 3 sizes and MN-major in one. UMMA: MN-major in two, and
  // one form of 32 bits.
  EXPECT_EQ(forms.size(), 4 * (3 + 1) + 4 * (3 + 2) + 1);
}

// The rules and the decoder share no formula, so each checks the other.
TEST(TileRules, AgreeWithTheDecoderOnNearMisses) {
  const std::set<std::string> unencodable{
      "broken_chunk", "chunk_stride",      "row_stride",  "uneven_atoms",       "stride_overflow",
      "misaligned",   "misaligned_stride", "unsupported", "illegal_combination"};
  std::set<std::string> seen;
  for (std::uint64_t seed = 0; seed < 2000; ++seed) {
    const Isa isa = seed % 2 == 0 ? Isa::kGmma : Isa::kUmma;
    ChoiceSource choices(seed);
    const Tile tile = draw_tile(choices, isa);
    SCOPED_TRACE(format_tile(tile));
    const std::vector<Breach> breaches = breaches_of(tile, isa);
    const bool is_encodable = encode(tile, isa).has_value();
    ASSERT_TRUE(is_encodable || !breaches.empty());
    if (breaches.size() == 1) {
      ASSERT_FALSE(is_encodable && unencodable.contains(breaches[0].condition.property_text()))
          << breaches[0].condition.property_text();
    }
    for (const Breach& breach : breaches) seen.insert(breach.condition.property_text());
    ASSERT_EQ(broken(nearest_canonical(tile, isa), isa), "");
  }
  for (const std::string& rule : unencodable) EXPECT_TRUE(seen.contains(rule)) << rule;
  EXPECT_TRUE(seen.contains("remainder"));
}

// `explain` takes whatever a user types, which is wilder than the generator's near misses.
TEST(TileRules, RepairAnyLayout) {
  for (std::uint64_t seed = 0; seed < 1500; ++seed) {
    const Isa isa = seed % 2 == 0 ? Isa::kGmma : Isa::kUmma;
    ChoiceSource choices(seed);
    Tile tile{
        .swizzle = choices.pick<Swizzle>({{0}, {1}, {2}, {3}, {3, 3, 3}, {5, 2, 7}, {2, 5, 2}}),
        .major = choices.pick({Major::kK, Major::kMN}),
        .dtype = choices.pick(operand_dtypes()),
        .base = choices.pick({0, 0, 6, 1024, 1056, 262128, 1 << 30})};
    for (Mode& mode : tile.modes) {
      Leaves leaves(choices.between(1, 2));
      for (Leaf& leaf : leaves)
        leaf = {choices.pick({1, 2, 3, 4, 8, 16}),
                choices.pick({0, 1, 1, 8, 16, 32, 64, 72, 512, -64, -512, 1 << 16, 1 << 30})};
      mode = Mode::flat(leaves);
    }
    SCOPED_TRACE(format_tile(tile));
    const Tile nearest = nearest_canonical(tile, isa);
    ASSERT_EQ(broken(nearest, isa), "");
    ASSERT_TRUE(encode(nearest, isa).has_value());
    ASSERT_TRUE(encode(tile, isa) || !breaches_of(tile, isa).empty());
  }
}

TEST(TileRules, NameTheRuleAndTheMode) {
  EXPECT_EQ(broken(make("(12,16):(64,1)")), "MN: remainder");
  EXPECT_EQ(broken(make("(64,16):(72,1)")), "MN: row_stride");
  EXPECT_EQ(broken(make("(64,16):(64,1)", {2})), "MN: row_stride");
  EXPECT_EQ(broken(make("((64,2,2),(8,2)):((1,512,4096),(64,1024))", {3}, Major::kMN)),
            "MN: uneven_atoms");
  EXPECT_EQ(broken(make("((8,8),16):((64,516),1)")), "MN: misaligned_stride");
  EXPECT_EQ(broken(make("((8,2),16):((64,131072),1)")), "MN: stride_overflow");
  EXPECT_EQ(broken(make("((8,2),16):((64,-512),1)")), "MN: negative_stride");
  EXPECT_EQ(broken(make("(64,16):(64,2)")), "K: broken_chunk");
  EXPECT_EQ(broken(make("(64,(2,4,2)):(64,(4,1,8))")), "K: broken_chunk");
  EXPECT_EQ(broken(make("(64,(16,2)):(64,(1,32))")), "K: chunk_stride");
  EXPECT_EQ(broken(make("(64,(64,2)):(64,(1,4096))")), "K: wider_than_swizzle");
  EXPECT_EQ(broken(make("(4096,16):(64,1)")), "base: out_of_range");
  EXPECT_EQ(broken(make("(64,8):(32,1)", kWideChunkSwizzle)), "swizzle: unsupported");
  EXPECT_EQ(broken(make("(128,32):(1,128)", {3}, Major::kMN, DType::kInt8), Isa::kGmma),
            "major: unsupported");
  EXPECT_EQ(broken(make("((2,4,8),(4,4)):((64,128,512),(1,4))")), "");
  EXPECT_EQ(broken(make("((8,8),16):((64,1024),1)")), "");
}

// The PTX ISA's "Valid Combinations of Type-Size, Major-ness and Swizzling", less the K-major
// <2,5,2> that it gives no atom; and wgmma's limits.
TEST(TileRules, FollowTheTableOfLegalCombinations) {
  const Ending refusal{Ending::How::kDeclined, "no"};
  for (const Isa isa : {Isa::kGmma, Isa::kUmma}) {
    for (const Tile& tile : every_form()) {
      SCOPED_TRACE(explain_command(tile, isa));
      const bool is_wide = tile.swizzle == kWideChunkSwizzle;
      const bool is_transposed = tile.major == Major::kMN;
      const std::int64_t bytes = element_bytes(tile.dtype);
      const bool is_legal = isa == Isa::kUmma ? is_wide == (is_transposed && bytes == 4)
                                              : !is_wide && (!is_transposed || bytes == 2);
      EXPECT_EQ(must_be_accepted(tile, isa), is_legal);
      EXPECT_EQ(encode(tile, isa).has_value(), is_legal);
      EXPECT_EQ(judge_refusal(tile, isa, refusal).outcome,
                is_legal ? Outcome::kFailed : Outcome::kPassed);
      // A GMMA descriptor cannot even name <2,5,2>, so to accept that is the encoder's own fault.
      const bool is_judged = is_legal || (isa == Isa::kGmma && is_wide);
      EXPECT_EQ(judge_descriptor(tile, isa, kSwizzled128).outcome,
                is_judged ? Outcome::kFailed : Outcome::kNotExercised);
      for (const Tile& proposed : {repaired(tile, isa), nearest_canonical(tile, isa)}) {
        EXPECT_EQ(broken(proposed, isa), "");
        EXPECT_EQ(proposed.dtype, tile.dtype);
      }
    }
  }
}

TEST(TileRules, RepairAnIllegalCombinationByItsSwizzle) {
  const Tile tf32 = make("((32,2),8):((1,256),32)", {3}, Major::kMN, DType::kFloat32);
  const Tile bf16 = make("(64,16):(1,64)", kWideChunkSwizzle, Major::kMN);
  for (auto [tile, swizzle] : {std::pair(tf32, kWideChunkSwizzle), std::pair(bf16, Swizzle{3})}) {
    EXPECT_EQ(broken(tile), "swizzle: illegal_combination");
    const Tile nearest = nearest_canonical(tile, Isa::kUmma);
    tile.swizzle = swizzle;
    EXPECT_EQ(nearest, tile);
  }
}

TEST(TileJudge, TellsTheFourOutcomesApart) {
  const Tile canonical = make("(64,16):(64,1)");
  const Tile holed = make("(64,16):(64,2)");
  const Ending refusal{Ending::How::kDeclined, "no"};
  EXPECT_EQ(judge_descriptor(canonical, Isa::kUmma, kSwizzled128).outcome, Outcome::kPassed);
  EXPECT_EQ(judge_refusal(holed, Isa::kUmma, refusal).outcome, Outcome::kPassed);
  EXPECT_EQ(judge_refusal(canonical, Isa::kUmma, refusal).symptoms.at(0).kind, Kind::kError);
  const Symptom misencoded = judge_descriptor(holed, Isa::kUmma, kSwizzled128).symptoms.at(0);
  EXPECT_EQ(misencoded.kind, Kind::kWrongValue);
  EXPECT_NE(summary_of(misencoded).find("960 of 1024"), std::string::npos);
}

TEST(TileJudge, IgnoresUnusedFieldsAndAdmitsWhatItCannotTell) {
  const auto outcome = [](std::uint64_t bits) {
    return judge_descriptor(make("(64,16):(64,1)"), Isa::kUmma, bits).outcome;
  };
  EXPECT_EQ(outcome(kSwizzled128 | 0x1230000U), Outcome::kPassed);
  EXPECT_EQ(outcome(kSwizzled128 & ~kUmmaVersion), Outcome::kFailed);
  EXPECT_EQ(outcome(kSwizzled128 | std::uint64_t{1} << 49U), Outcome::kNotExercised);
}

TEST(TileShrinker, KeepsOnlyTheRuleThatMatters) {
  const TileTest has_hole = [](const Tile& tile) { return tile.modes[kModeK].offsets()[1] != 1; };
  const Tile minimal =
      shrink_tile(make("((2,4,9),(4,4)):((64,128,1028),(2,8))"), Isa::kUmma, has_hole);
  EXPECT_EQ(format_tile(minimal), "Sw<3,4,3> o (8,16):(64,2), K-major bfloat16");
  EXPECT_EQ(Trigger(explain_tile(minimal, Isa::kUmma, has_hole)).text(), "K: broken_chunk");
  EXPECT_TRUE(
      meets(make("(64,(2,4,2)):(64,(4,1,8))"), Isa::kUmma, Trigger::parse("K: broken_chunk")));
  EXPECT_FALSE(meets(make("(64,16):(72,1)"), Isa::kUmma, Trigger::parse("K: broken_chunk")));
}

// A finding's id comes from its trigger, so that must not depend on which tile failed first.
TEST(TileShrinker, NamesAFaultAlikeFromEveryLegalForm) {
  for (const char* trigger :
       {"any input", "major: K", "major: MN", "swizzle: none", "swizzle: 128B",
        "swizzle: 128B_base32B", "swizzle: any_but_none", "dtype: 8_bit", "dtype: 16_bit",
        "dtype: 32_bit", "major: MN, swizzle: none", "major: MN, swizzle: any_but_none",
        "major: MN, dtype: 16_bit", "major: K, dtype: 32_bit",
        "swizzle: any_but_none, dtype: 32_bit"}) {
    const TileTest fails = [&](const Tile& tile) {
      EXPECT_TRUE(can_read(tile, Isa::kUmma)) << format_tile(tile);
      return meets(tile, Isa::kUmma, Trigger::parse(trigger));
    };
    for (const Tile& tile : every_form()) {
      if (!can_read(tile, Isa::kUmma) || !fails(tile)) continue;
      const Tile minimal = shrink_tile(tile, Isa::kUmma, fails);
      EXPECT_EQ(Trigger(explain_tile(minimal, Isa::kUmma, fails)).text(), trigger)
          << format_tile(tile);
    }
  }
}

TEST(TileShrinker, TakesSwizzlesWhoseAtomsAreTinyOrHuge) {
  for (const Swizzle& swizzle : {Swizzle{1, 0, 3}, Swizzle{1, 0, 31}}) {
    const TileTest keeps_swizzle = [&](const Tile& tile) { return tile.swizzle == swizzle; };
    const Tile given = make("(64,8):(8,1)", swizzle, Major::kK, DType::kFloat32);
    EXPECT_EQ(shrink_tile(given, Isa::kUmma, keeps_swizzle).elements(), 64);
  }
}

TEST(TileNotation, ReadsWhatCuTePrints) {
  for (const char* text :
       {"Sw<3,4,3> o smem_ptr[16b](unset) o (_64,_16):(_64,_1)",
        "Sw<3,4,3>_smem_ptr[16b](0x7f2b00000400) o (_64,_16):(_64,_1)",
        "Sw<3,4,3> o _0 o (_64,_16):(_64,_1)", "S<3,4,3> o 0 o (64,16):(64,1)",
        "Sw<3,4,3> o ... o (_64,_16):(_64,_1)", " Swizzle<3, 4, 3> o (64, 16) : (64, 1)\r\n"}) {
    const PrintedLayout printed = parse_layout(text);
    EXPECT_EQ(format_layout(printed.modes), "(64,16):(64,1)") << text;
    EXPECT_EQ(printed.swizzle, Swizzle{3}) << text;
  }
  EXPECT_EQ(parse_layout("smem_ptr[16b](0x7f2b00000400) o (8,8):(8,1)").address, 1024);
}

TEST(TileNotation, PointsAtTheColumn) {
  const std::vector<std::pair<std::string, int>> faults{{"", 1},
                                                        {"(64,16)", 8},
                                                        {"(64,16:(64,1)", 7},
                                                        {"(64,x):(64,1)", 5},
                                                        {"(64,16):(64,(1,2))", 13},
                                                        {"(64,0):(64,1)", 5},
                                                        {"(64,16):(64,1) junk", 16},
                                                        {"(64,16):(99999999999999999999,1)", 10},
                                                        {"(4096,4096):(1,1)", 7},
                                                        {"(64,16,2):(64,1,0)", 1},
                                                        {"Sw<4,4,3> o (8,8):(8,1)", 4},
                                                        {std::string(100000, '('), 17}};
  for (const auto& [text, column] : faults) {
    try {
      parse_layout(text);
      ADD_FAILURE() << "accepted " << text;
    } catch (const InputError& error) {
      EXPECT_TRUE(std::string(error.what()).starts_with(fmt::format("column {}:", column)))
          << error.what();
    }
  }
}

}  // namespace
}  // namespace layoutfuzz::tile
