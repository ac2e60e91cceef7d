#include "reports/formats/verdict_json.h"

#include <gtest/gtest.h>

#include <cmath>
#include <csignal>
#include <set>

#include "reports/formats/verdict_text.h"
#include "support/json.h"

namespace layoutfuzz::verdict_json_test {
namespace {

struct Example {
  Kind kind;
  Evidence evidence;
  std::string summary;
};

std::vector<Example> examples() {
  using Cause = Crash::Cause;
  using Place = StrayWrite::Place;
  const Mismatch reals{DType::kFloat64, {0.1}, {NAN}};
  const Mismatch integers{DType::kInt64, {2.0, 2}, {0x1p62, (std::int64_t{1} << 62) + 1}};
  const Mismatch complexes{DType::kComplex128, {Number(1, -2)}, {Number(-0.0, INFINITY)}};
  const auto wrong = [](const Mismatch& first) {
    return WrongElements{1, {2, 3}, {4, 5}, 2, first};
  };
  return {
      {Kind::kCrash, Crash{Cause::kSignal, SIGSEGV},
       "the kernel was killed by signal 11 (Segmentation fault)"},
      {Kind::kCrash, Crash{Cause::kExit, 3}, "the kernel exited with status 3"},
      {Kind::kCrash, Crash{Cause::kMemoryLimit, 512},
       "the kernel exceeded the memory limit of 512 MiB"},
      {Kind::kCrash, Crash{Cause::kParentDied}, "the kernel ended the process that starts workers"},
      {Kind::kCrash, Crash{Cause::kUnknown}, "the kernel was lost"},
      {Kind::kCrash, DeviceFault{"CUDA error: misaligned address"},
       "CUDA error: misaligned address"},
      {Kind::kTimeout, Timeout{0.5}, "the kernel did not return within 0.5 s"},
      {Kind::kError, KernelError{"KeyError: 1"}, "KeyError: 1"},
      {Kind::kStrayWrite, StrayWrite{"xs[1]", -2, Place::kBeforeStart, reals},
       "wrote nan to element -2 of the storage of xs[1], before its start"},
      {Kind::kStrayWrite, StrayWrite{"out", 9, Place::kPastEnd, reals},
       "wrote nan to element 9 of the storage of out, past its end"},
      {Kind::kStrayWrite, AllocationOverrun{8, 12},
       "wrote to byte 12 of a tensor of 8 bytes that the kernel itself allocated"},
      {Kind::kStrayWrite, AllocationOverrun{8},
       "wrote before a tensor of 8 bytes that the kernel itself allocated"},
      {Kind::kInputMutated, InputChanged{"xs[1]", {0, 2}, reals},
       "the input xs[1][0, 2] changed from 0.1 to nan"},
      {Kind::kInputMutated, InputChanged{"x", {}, reals}, "the input x[] changed from 0.1 to nan"},
      {Kind::kInputMutated, InputReshaped{"x", {6}, {1}},
       "the input x now has sizes (6,) and strides (1,)"},
      {Kind::kWrongMetadata, WrongResultCount{2, 1}, "gave 1 results, expected 2"},
      {Kind::kWrongMetadata, MissingResult{"output1"}, "output1 is None, expected a tensor"},
      {Kind::kWrongMetadata, WrongDims{"output", WrongDims::Part::kSizes, {2, 3}, {}},
       "output has shape (), expected (2, 3)"},
      {Kind::kWrongMetadata, WrongDims{"output", WrongDims::Part::kStrides, {1}, {2}},
       "output has strides (2,), but the spec promises (1,)"},
      {Kind::kWrongMetadata, WrongDType{"output", DType::kInt64, DType::kBool},
       "output has dtype bool, expected int64"},
      {Kind::kStrayRead, WrongValues{"out", wrong(complexes)},
       "out[1, 1] is (-0+infj), expected (1-2j) (2 of 6 wrong)"},
      {Kind::kIndexOutOfRange, WrongValues{"output1", wrong(integers), 3},
       "output1[1, 1] is 4611686018427387905, expected 2; valid indices lie in [0, 3) (2 of 6 "
       "wrong)"},
      {Kind::kWrongValue, WrongValues{"output1", wrong(integers), {}, true},
       "output1[1, 1] is 4611686018427387905, expected 2 or the index of an equal element (2 of 6 "
       "wrong)"},
      {Kind::kUnexpectedAlias, UnexpectedAlias{"self"},
       "the result shares memory with self, which the schema does not allow"},
      {Kind::kWrongValue,
       WrongDescriptor{"0x1", "the swizzle mode 3 is reserved", {}, {.breach = "a hole"}},
       "accepted but misencoded as 0x1\nthe swizzle mode 3 is reserved\nno descriptor can hold it, "
       "so it should be refused: a hole"},
      {Kind::kWrongValue, WrongDescriptor{"0x1", "", wrong(integers), {"0x2"}},
       "accepted but misencoded as 0x1\n2 of 6 elements are read from the wrong address; (1,1) "
       "lies at byte 2, not 4611686018427387905\nit should be 0x2"},
      {Kind::kError, CanonicalTileRefused{"no\nway", {"0x2"}},
       "a canonical layout was refused: no\nway\nit should be 0x2"},
      {Kind::kWrongMetadata, NotADescriptor{},
       "an encoder must return one 64-bit integer, or raise to refuse"},
      {Kind::kWrongValue, FreeText{"looks odd", "a", "b"}, "looks odd"},
  };
}

// No file holds one of these without its fields.
std::vector<Example> later_examples() {
  return {
      {Kind::kWrongMetadata, FakeMismatch{"my.op", 1, {"float16", {2}, {1}}, {"uint16", {3}, {2}}},
       "result 1 of my.op is uint16 with sizes (3,) and strides (2,), but its fake kernel promises "
       "float16 with sizes (2,) and strides (1,)"},
      {Kind::kStrayRead, WrappedOffset{2147483648, -2147483648, 14},
       "32-bit arithmetic on line 14 turns 2147483648 into -2147483648, which reaches an address"},
      {Kind::kWrongValue, WrongAtScale{1.5, INFINITY},
       "past 2^31 elements a result is inf, where the same values give 1.5 in a small call"},
      {Kind::kUnwrittenOutput, UnsteadyResult{"output1", 1, {2, 0}},
       "output1[2, 0] changes with memory that is no part of the input"}};
}

// As it was stored before evidence had types.
Json only_sentences(Json verdict) {
  for (const char* key : {"why", "detail", "launch"}) verdict.erase(key);
  if (verdict.contains("symptoms")) {
    for (Json& symptom : verdict["symptoms"]) symptom.erase("evidence");
  }
  return verdict;
}

TEST(VerdictJson, GivesBackEachTypeOfEvidenceWithOrWithoutItsFields) {
  std::set<std::size_t> types;
  const auto stored = [&](const Example& example) {
    types.insert(example.evidence.index());
    Json json = to_json(Verdict::failure({example.kind, example.evidence}));
    EXPECT_EQ(json["symptoms"][0]["summary"], example.summary);
    EXPECT_TRUE(verdict_from_json(json).symptoms.at(0).evidence == example.evidence)
        << example.summary;
    return json;
  };
  for (const Example& example : later_examples()) stored(example);
  for (const Example& example : examples()) {
    SCOPED_TRACE(example.summary);
    const Json json = stored(example);
    EXPECT_TRUE(verdict_from_json(only_sentences(json)).symptoms.at(0).evidence ==
                example.evidence);
  }
  EXPECT_EQ(types.size(), std::variant_size_v<Evidence>);
}

TEST(VerdictJson, KeepsWhatNoSentenceTells) {
  const InputChanged changed{"x", {0}, {DType::kFloat16, {1.0}, {2.0}}};
  const KernelError lookalike{"a canonical layout was refused: x\nit should be y"};
  Verdict verdict = Verdict::failure({Kind::kInputMutated, changed});
  verdict.add({.kind = Kind::kError, .evidence = lookalike, .site = Site{"kernel.py", 12, "load"}});
  verdict.launch.is_autotuned = true;
  const Json json = to_json(verdict);
  const Verdict read = verdict_from_json(json);
  EXPECT_TRUE(read.symptoms.at(0).evidence == Evidence(lookalike));
  EXPECT_TRUE(read.symptoms.at(1).evidence == Evidence(changed));
  EXPECT_EQ(read.symptoms[0].site, verdict.symptoms[0].site);
  EXPECT_FALSE(json["symptoms"][1].contains("site"));
  EXPECT_EQ(read.launch, verdict.launch);
}

TEST(VerdictJson, GivesBackEachReason) {
  ASSERT_EQ(reason_wordings().size(), static_cast<std::size_t>(Reason::kWrapNotRuledOut) + 1);
  for (const ReasonWording& wording : reason_wordings()) {
    if (wording.reason == Reason::kNone || wording.reason == Reason::kOther) continue;
    const Json json = to_json(Verdict::because(wording.reason, "x"));
    EXPECT_EQ(verdict_from_json(json).why, wording.reason) << wording.name;
    const Verdict old = verdict_from_json(only_sentences(json));
    EXPECT_EQ(old.why, wording.before.empty() ? Reason::kOther : wording.reason) << wording.name;
    EXPECT_EQ(reason_of(old), json["reason"].get<std::string>());
  }
}

TEST(VerdictJson, ShowsASentenceThatWasEdited) {
  const WrongValues values{"output", {1, {2}, {0}, 1, {DType::kFloat32, {1.0}, {1.5}}, 0.25}};
  Json json = to_json(Verdict::failure({Kind::kWrongValue, values}));
  json["symptoms"][0]["summary"] = "see the ticket";
  json["symptoms"][0]["sizes"] = {0};
  const Symptom symptom = verdict_from_json(json).symptoms.at(0);
  EXPECT_EQ(summary_of(symptom), "see the ticket");
  ASSERT_NE(symptom.elements(), nullptr);
  EXPECT_EQ(symptom.elements()->tolerance, 0.25);
  EXPECT_EQ(symptom.elements()->first_error(), 0.5);
}

TEST(VerdictJson, RefusesMalformedEvidence) {
  Json json = to_json(Verdict::failure({Kind::kTimeout, Timeout{1}}));
  json["symptoms"][0]["evidence"]["seconds"] = "one";
  EXPECT_THROW(verdict_from_json(json), InputError);
  json["symptoms"][0]["evidence"] = {{"type", "hunch"}};
  EXPECT_THROW(verdict_from_json(json), InputError);
}

TEST(VerdictJson, RecoversTheEvidenceOfFormat1AndWritesTheSameWords) {
  const auto folder =
      std::filesystem::path(__FILE__).parent_path() / "../fixtures/format1/reproducers";
  int verdicts = 0;
  int autotuned = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    if (entry.path().extension() != ".json") continue;
    const Json file = read_json_file(entry.path());
    SCOPED_TRACE(entry.path().string());
    const Json stored = only_sentences(file["verdict"]);
    const Verdict verdict = verdict_from_json(stored);
    for (const Symptom& symptom : verdict.symptoms)
      EXPECT_EQ(symptom.as<FreeText>(), nullptr) << summary_of(symptom);
    const Json written = to_json(verdict);
    EXPECT_EQ(only_sentences(written), stored);
    EXPECT_EQ(to_json(verdict_from_json(written)), written);
    ++verdicts;
    autotuned += verdict.launch.is_autotuned ? 1 : 0;
  }
  EXPECT_GT(verdicts, 30);
  EXPECT_GT(autotuned, 0);
}

}  // namespace
}  // namespace layoutfuzz::verdict_json_test
