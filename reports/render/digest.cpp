#include "reports/render/digest.h"

#include <algorithm>
#include <tuple>

#include "support/text.h"

namespace layoutfuzz {
namespace {

constexpr std::int64_t kCasesPerRoutineNote = 10;

bool proves_nothing(NoteKind kind) {
  return kind == NoteKind::kDeclined || kind == NoteKind::kNumerics || kind == NoteKind::kInvalid ||
         kind == NoteKind::kNotExercised;
}

bool is_trouble(NoteKind kind) {
  return !proves_nothing(kind) && kind != NoteKind::kPlatformDifference &&
         kind != NoteKind::kReferenceInconsistent;
}

}  // namespace

bool OperatorDigest::is_tested() const {
  if (!findings.empty()) return true;
  return record != nullptr && record->tally.has_real_pass() &&
         std::ranges::count(notes, NoteKind::kBroken, &Note::kind) == 0;
}

bool OperatorDigest::has_few_cases() const {
  return is_tested() && record != nullptr && record->tally.cases_drawn() < kFewCases;
}

std::string OperatorDigest::standing() const {
  if (is_tested()) return findings.empty() ? "passed" : "failed";
  if (record == nullptr || record->tally.outcomes == OutcomeCounts{}) return "never tried";
  return record->tally.of(Outcome::kDeclined) > 0 ? "declined" : "inconclusive";
}

std::string OperatorDigest::obstacle() const {
  if (record == nullptr || record->tally.outcomes == OutcomeCounts{}) return "no case of it ran";
  const auto broken = std::ranges::find(notes, NoteKind::kBroken, &Note::kind);
  if (broken != notes.end()) return (*broken)->reason;
  if (notes.empty()) return "the kernel had nothing to compute in any case";
  return fmt::format("{}: {}{}", notes[0]->kind_name(), notes[0]->reason,
                     notes[0]->kind == NoteKind::kNumerics ? "; --tolerance accepts that" : "");
}

std::map<std::string, OperatorDigest> digest_operators(const Summary& summary) {
  std::map<std::string, OperatorDigest> digests;
  for (const auto& [name, record] : summary.operators) digests[name].record = &record;
  for (const Reproducer& finding : summary.findings)
    digests[finding.label()].findings.push_back(&finding);
  for (const Note& note : summary.notes) {
    const auto digest = digests.find(note.op);
    if (digest == digests.end()) continue;
    std::vector<const Note*>& notes = digest->second.notes;
    notes.insert(std::ranges::upper_bound(notes, note.count, std::greater(), &Note::count), &note);
  }
  return digests;
}

void CellCounts::add(const OutcomeCounts& counts) {
  for (int index = 0; index < kOutcomeCount; ++index) {
    const auto outcome = static_cast<Outcome>(index);
    std::int64_t& sum = outcome == Outcome::kPassed     ? passed
                        : outcome == Outcome::kFailed   ? failed
                        : outcome == Outcome::kDeclined ? declined
                                                        : other;
    sum += counts[index];
  }
}

std::string NoteGroup::place() const {
  return operators.size() == 1 ? operators[0] : plural(std::ssize(operators), "operator");
}

std::vector<NoteGroup> group_notes(const Summary& summary) {
  const std::map<std::string, OperatorDigest> digests = digest_operators(summary);
  std::map<std::pair<std::string, std::string>, NoteGroup> by_reason;
  for (const Note& note : summary.notes) {
    const NoteGroup fresh{note.kind,   note.kind_name(),
                          note.reason, 0,
                          {},          proves_nothing(note.kind) && !note.is_death};
    NoteGroup& group = by_reason.try_emplace({fresh.kind_name, note.reason}, fresh).first->second;
    group.count += note.count;
    group.operators.push_back(note.op);
    const auto digest = digests.find(note.op);
    if (digest != digests.end() && !digest->second.is_tested() && digest->second.notes[0] == &note)
      group.is_routine = false;
  }
  const std::int64_t cases = summary.total().cases;
  std::vector<NoteGroup> groups;
  for (auto& [key, group] : by_reason) {
    group.is_routine = group.is_routine && group.count < cases / kCasesPerRoutineNote;
    groups.push_back(std::move(group));
  }
  std::ranges::stable_sort(groups, std::greater(), [](const NoteGroup& group) {
    return std::tuple(is_trouble(group.kind), !group.is_routine, group.count);
  });
  return groups;
}

}  // namespace layoutfuzz
