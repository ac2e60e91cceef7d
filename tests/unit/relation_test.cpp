#include "harness/triage/relation.h"

#include <gtest/gtest.h>

#include <set>

#include "tests/unit/unary_operator.h"

namespace layoutfuzz::unary {
namespace {

using Relations = std::vector<Relation>;

Relations all_relations(const Reproducer& known, const Reproducer& other) {
  const Subject own(other.op, other.definition);
  Relations held;
  for (int index = 0; index < static_cast<int>(Relation::kDistinct); ++index) {
    const std::array one{static_cast<Relation>(index)};
    if (accounts_for(Fault::of(known), Fault::of(other), own, one)) held.push_back(one[0]);
  }
  return held;
}

Reproducer flaky(Reproducer steady) {
  steady.runs = 10;
  return steady;
}
Reproducer cut_short(Reproducer whole) {
  whole.is_cut_short = true;
  return whole;
}
Reproducer after(const Json& earlier, Reproducer alone) {
  alone.input = with_earlier_calls(alone.input, std::vector<Json>(1, earlier));
  return alone;
}

TEST(Relation, HoldsExactlyWhereTheTableSays) {
  using enum Relation;
  const Reproducer wrong = finding(Kind::kWrongValue, "x: offset", offset());
  const Reproducer stray = finding(Kind::kStrayWrite, "x: offset", offset());
  const Reproducer both = finding(Kind::kWrongValue, "x: zero_stride", broadcast_at_offset());
  const Reproducer general = finding(Kind::kWrongValue, "x: non_contiguous", broadcast());
  const Reproducer narrow = finding(Kind::kWrongValue, "x: stepped", stepped());
  const Reproducer crash = finding(Kind::kCrash, "call: after_earlier_call");
  Reproducer elsewhere = wrong;
  elsewhere.op = "aten::g";
  Reproducer also_raises = wrong;
  also_raises.also = {Kind::kError};
  const Reproducer raises = finding(Kind::kError, "x: offset", offset());
  const struct {
    const char* name;
    Reproducer known;
    Reproducer other;
    Relations expected;
  } rows[] = {
      {"itself", wrong, wrong, {kSame, kMeetsTrigger}},
      {"another operator", wrong, elsewhere, {}},
      {"another family", wrong, raises, {}},
      {"a family that it also shows", also_raises, raises, {kOtherKind, kMeetsTrigger}},
      {"another kind of its family",
       wrong,
       finding(Kind::kStrayRead, "x: offset", offset()),
       {kOtherKind, kMeetsTrigger}},
      {"another trigger", wrong, narrow, {}},
      {"another trigger on a case with both", wrong, both, {kMeetsTrigger}},
      {"narrower strides", general, narrow, {kNarrower, kMeetsTrigger}},
      {"wider strides", narrow, general, {}},
      {"narrower than a flaky one", flaky(general), narrow, {kMeetsTrigger}},
      {"a store that hit another element", stray, wrong, {kNarrower}},
      {"both flaky", flaky(narrow), flaky(general), {kUnsteady}},
      {"both flaky, with nothing in common", flaky(narrow), flaky(wrong), {}},
      {"a guessed trigger", cut_short(narrow), general, {kUnsteady}},
      {"stale state", after(packed(), wrong), after(packed(), crash), {kStaleState}},
      {"a crash after a stray write", stray, after(offset(), crash), {kAftermath}},
      {"a crash after a harmless call", stray, after(packed(), crash), {}},
      {"a crash in its layout",
       general,
       finding(Kind::kCrash, "x: stepped", stepped()),
       {kFatalForm}},
      {"a crash in another layout", wrong, finding(Kind::kCrash, "x: stepped", stepped()), {}},
  };
  for (const auto& row : rows)
    EXPECT_EQ(all_relations(row.known, row.other), row.expected) << row.name;
}

TEST(Relation, NeverLetsAGateTakeANarrowerOrAWiderBugForAKnownOne) {
  const Reproducer general = finding(Kind::kWrongValue, "x: non_contiguous", stepped());
  const Reproducer narrow = finding(Kind::kWrongValue, "x: stepped", stepped());
  EXPECT_FALSE(accounts_for(Fault::of(general), Fault::of(narrow), subject(), kAcceptedByGate));
  EXPECT_FALSE(accounts_for(Fault::of(narrow), Fault::of(general), subject(), kAcceptedByGate));
}

TEST(Relation, TellsTheCorpusApartByIdAndFindsEachCaseUnderItsOwnTrigger) {
  std::vector<Reproducer> corpus;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(LAYOUTFUZZ_CORPUS)) {
    if (entry.path().extension() != ".json") continue;
    const Json file = read_json_file(entry.path());
    if (!file.contains("id")) continue;
    corpus.push_back(reproducer_from_json(file));
    EXPECT_EQ(corpus.back().id(), file["id"].get<std::string>());
  }
  ASSERT_GT(corpus.size(), 200U);
  std::set<std::string> unmet;
  for (const Reproducer& other : corpus) {
    const Subject own(other.op, other.definition);
    const Fault fault = Fault::of(other);
    if (!accounts_for(fault, fault, own, kExplained)) unmet.insert(other.op);
    for (const Reproducer& known : corpus) {
      if (known.op != other.op) continue;
      EXPECT_EQ(relate(Fault::of(known), fault, own, kDuplicate) == Relation::kSame,
                known.id() == other.id());
    }
  }
  // Their strides are named on a widened case, and shrinking then left only one dim that steps.
  EXPECT_EQ(unmet, (std::set<std::string>{"aten::linalg_lu.out", "aten::triu.out"}));
}

}  // namespace
}  // namespace layoutfuzz::unary
