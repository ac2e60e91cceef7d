#include "reports/formats/note.h"

#include <gtest/gtest.h>

#include "support/json.h"

namespace layoutfuzz {
namespace {

Json stored_note(const char* kind, const char* reason) {
  return {{"op", "aten::neg"}, {"kind", kind}, {"reason", reason}, {"count", 2}};
}

TEST(Note, KeepsAKindThatAnotherVersionWrote) {
  const Json stored = stored_note("from_the_future", "who knows");
  EXPECT_EQ(note_from_json(stored).kind, NoteKind::kUnknown);
  EXPECT_EQ(to_json(note_from_json(stored)), stored);
}

TEST(Note, TellsADeathInAFileThatHasOnlyItsSentence) {
  EXPECT_TRUE(
      note_from_json(stored_note("invalid", "the reference exited with status 1")).is_death);
  EXPECT_FALSE(note_from_json(stored_note("invalid", "dim out of range")).is_death);
}

TEST(Note, TakesNoRefusalForADeathWhateverItSays) {
  const Note note =
      note_of("f", Verdict::because(Reason::kReferenceRefused, "the reference is 3-d"));
  EXPECT_FALSE(note_from_json(to_json(note)).is_death);
}

TEST(Note, KeepsBracesInADetailAsText) {
  EXPECT_EQ(note_of("f", Incident::kHarnessError, {"{} and {0}"}).reason, "{} and {0}");
}

}  // namespace
}  // namespace layoutfuzz
