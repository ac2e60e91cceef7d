#include "reports/formats/note.h"

#include <algorithm>

#include "reports/formats/verdict_migration.h"
#include "reports/formats/verdict_text.h"
#include "support/json.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

constexpr std::int64_t kMaxNoteCount = std::int64_t{1} << 42;

struct NoteKindRow {
  NoteKind kind;
  std::string_view name;
  std::optional<Outcome> outcome;
};

constexpr auto kNoteKinds = std::to_array<NoteKindRow>({
    {NoteKind::kPassed, "passed", Outcome::kPassed},
    {NoteKind::kDeclined, "declined", Outcome::kDeclined},
    {NoteKind::kPlatformDifference, "platform_difference", Outcome::kPlatformDifference},
    {NoteKind::kReferenceInconsistent, "reference_inconsistent", Outcome::kReferenceInconsistent},
    {NoteKind::kNumerics, "numerics", Outcome::kNumerics},
    {NoteKind::kInvalid, "invalid", Outcome::kInvalid},
    {NoteKind::kNotExercised, "not_exercised", Outcome::kNotExercised},
    {NoteKind::kBroken, "broken"},
    {NoteKind::kCouldNotTest, "could_not_test"},
    {NoteKind::kExampleRefused, "example_refused"},
    {NoteKind::kUnstudied, "unstudied"},
    {NoteKind::kUnconfirmed, "unconfirmed"},
    {NoteKind::kSlow, "slow"},
    {NoteKind::kLeak, "leak"},
    {NoteKind::kSpecialCase, "special_case"},
    {NoteKind::kSharedPrimitive, "shared_primitive"},
    {NoteKind::kCheckOff, "check_off"},
    {NoteKind::kUnrecordedShape, "unrecorded_shape"},
});

struct IncidentRow {
  Incident incident;
  NoteKind kind;
  std::string_view pattern;
};

constexpr auto kIncidents = std::to_array<IncidentRow>({
    {Incident::kNoValidDraw, NoteKind::kInvalid, "no draw met the spec within --max-elements"},
    {Incident::kLeak, NoteKind::kLeak, "a worker outgrew the memory limit and was replaced"},
    {Incident::kBreakdown, NoteKind::kUnconfirmed, "a worker broke down: {}"},
    {Incident::kHarnessError, NoteKind::kCouldNotTest, "{}"},
    {Incident::kDiedBetweenCalls, NoteKind::kUnconfirmed,
     "a worker {} between calls, and was replaced"},
    {Incident::kCallOpenAtDeadline, NoteKind::kSlow, "a call had not returned by the deadline"},
    {Incident::kCompilingCutShort, NoteKind::kSlow, "compiling was cut short to keep to time"},
    {Incident::kSlowOnce, NoteKind::kSlow,
     "a call outlasted --timeout, but a small or a second one does not"},
    {Incident::kNotInFreshWorker, NoteKind::kUnconfirmed,
     "a seeming {} did not happen again in a fresh worker"},
    {Incident::kOnlyGeneric, NoteKind::kUnconfirmed,
     "a seeming {} in a generic kernel did not happen in the real one"},
    {Incident::kNotRepeatable, NoteKind::kUnconfirmed,
     "a seeming {} could not be repeated at will"},
    {Incident::kPassedOver, NoteKind::kNotExercised,
     "a seeming {} was passed over, as earlier ones led to no finding"},
    {Incident::kNoTimeForTriage, NoteKind::kUnstudied,
     "--shrink-time ran out, so a further {} was not studied"},
    {Incident::kVendorRouteAlike, NoteKind::kPlatformDifference,
     "the vendor's native route differs from the CPU in the same way"},
    {Incident::kSharedPrimitive, NoteKind::kSharedPrimitive,
     "fails on inputs that this backend's own {} gets wrong"},
    {Incident::kSpecialCase, NoteKind::kSpecialCase, "{} ({}) is a special case of {} ({})"},
    {Incident::kCommonError, NoteKind::kBroken, "several operators never pass, and end alike: {}"},
    {Incident::kGuardOff, NoteKind::kCheckOff,
     "--guard is off on {}: guard pages need the CPU, or NVIDIA's driver, "
     "so an over-read that is masked afterwards is not seen"},
    {Incident::kAutotuneOff, NoteKind::kCheckOff,
     "--autotune native is off under Triton's interpreter, which times nothing"},
    {Incident::kInterpretedDTypesOff, NoteKind::kCheckOff,
     "bfloat16 and float8 are not drawn: Triton's interpreter miscomputes them"},
    {Incident::kCallModesOff, NoteKind::kCheckOff,
     "streams, graphs and 32-bit offsets are not checked on {}: that needs CUDA, and a layoutfuzz "
     "built with Python"},
    {Incident::kWrappedOffsetsOff, NoteKind::kCheckOff,
     "32-bit offsets are not checked on {}: that needs guard pages"},
    {Incident::kFeatureOff, NoteKind::kCheckOff, "{}"},
});

}  // namespace

std::string Note::kind_name() const {
  const auto* row = std::ranges::find(kNoteKinds, kind, &NoteKindRow::kind);
  return row == kNoteKinds.end() ? unknown_kind : std::string(row->name);
}

Note note_of(std::string op, Incident incident, const std::array<std::string, 4>& details) {
  const IncidentRow& row = *std::ranges::find(kIncidents, incident, &IncidentRow::incident);
  return {std::move(op), row.kind,
          fmt::format(fmt::runtime(row.pattern), details[0], details[1], details[2], details[3])};
}

Note note_of(std::string op, const Verdict& verdict) {
  const auto* row =
      std::ranges::find(kNoteKinds, std::optional(verdict.outcome), &NoteKindRow::outcome);
  if (row == kNoteKinds.end()) throw std::logic_error("a failure is no note");
  // One cause has one text, whatever sizes a kernel's message names. A death keeps its signal.
  const bool died = is_death(verdict.why) || verdict.why == Reason::kCompilerDied ||
                    verdict.why == Reason::kGuessDied || verdict.why == Reason::kDiedAtRisk;
  const bool is_of_wrap = verdict.why == Reason::kWrapNotRuledOut;
  const std::string reason = reason_of(verdict);
  const bool is_of_guess = verdict.why == Reason::kGuessStrays || verdict.why == Reason::kGuessDied;
  return {.op = std::move(op),
          .kind = verdict.is_broken ? NoteKind::kBroken
                  : is_of_guess     ? NoteKind::kUnrecordedShape
                  : is_of_wrap      ? NoteKind::kUnconfirmed
                                    : row->kind,
          .reason = with_origin(
              died         ? reason
              : is_of_wrap ? std::string(wording_of(verdict.why).before) + gist_of(verdict.detail)
                           : gist_of(reason),
              verdict.origin),
          .is_death = is_death(verdict.why)};
}

Json to_json(const Note& note) {
  Json json{
      {"op", note.op}, {"kind", note.kind_name()}, {"reason", note.reason}, {"count", note.count}};
  if (note.kind == NoteKind::kInvalid) json["death"] = note.is_death;
  return json;
}

Note note_from_json(const Json& json) {
  Note note{.op = required_as<std::string>(json, "op"),
            .reason = required_as<std::string>(json, "reason")};
  note.count =
      within("count", [&] { return integer_between(required(json, "count"), 0, kMaxNoteCount); });
  const auto name = required_as<std::string>(json, "kind");
  const auto* row = std::ranges::find(kNoteKinds, name, &NoteKindRow::name);
  if (row == kNoteKinds.end()) {
    note.unknown_kind = name;
  } else {
    note.kind = row->kind;
  }
  if (note.kind != NoteKind::kInvalid) return note;
  note.is_death = json.contains("death")
                      ? required_as<bool>(json, "death")
                      : is_death(migrate_reason(Outcome::kInvalid, note.reason).why);
  return note;
}

}  // namespace layoutfuzz
