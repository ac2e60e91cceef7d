// What every report derives from a campaign: how each operator stands, and which notes matter.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "reports/formats/summary.h"

namespace layoutfuzz {

// Fewer cases than this hold most layout classes once at best, and in one shape.
inline constexpr std::int64_t kFewCases = 32;

struct OperatorDigest {
  const OperatorRecord* record = nullptr;  // Null when only its findings are known.
  std::vector<const Reproducer*> findings;
  std::vector<const Note*> notes;  // The most frequent first.

  // "failed", "passed", "declined", "inconclusive" or "never tried".
  std::string standing() const;
  bool is_tested() const;
  // Tested, but in too few cases for a pass to mean much.
  bool has_few_cases() const;
  // The main reason why it was not.
  std::string obstacle() const;
};

// It points into the summary.
std::map<std::string, OperatorDigest> digest_operators(const Summary& summary);

// The outcomes as a coverage table tells them apart.
struct CellCounts {
  std::int64_t passed = 0;
  std::int64_t failed = 0;
  std::int64_t declined = 0;
  std::int64_t other = 0;

  void add(const OutcomeCounts& counts);
};

// The notes of one kind and reason, over all operators.
struct NoteGroup {
  NoteKind kind;
  std::string kind_name;
  std::string reason;
  std::int64_t count = 0;
  std::vector<std::string> operators;
  // Every campaign has a few cases that prove nothing. They are routine unless they are many, or
  // are all that an operator had.
  bool is_routine = false;

  // The operator's name, or "12 operators".
  std::string place() const;
};

// Trouble first, then by count; the routine ones last.
std::vector<NoteGroup> group_notes(const Summary& summary);

}  // namespace layoutfuzz
