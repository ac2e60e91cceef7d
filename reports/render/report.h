// What `layoutfuzz report` renders: a campaign by its causes, and how they differ from an earlier
// campaign's.
#pragma once

#include "reports/formats/cause.h"
#include "reports/formats/summary.h"

namespace layoutfuzz {

enum class Change : std::uint8_t {
  kNotCompared,
  kNew,
  kSpread,  // It was there, but in fewer operators.
  kStillThere,
  kFixed,
  kNotRetested,  // It was not found, but no case like its own passed either.
};

// "new", "still there" and so on; empty for kNotCompared.
std::string name_of(Change change);

struct ReportedCause : Cause {
  Change change = Change::kNotCompared;
};

// It points into the summaries.
struct Report {
  // `place` is where the campaign lies, as the replay commands should name it.
  explicit Report(const Summary& campaign, std::filesystem::path place = {},
                  const Summary* earlier = nullptr);

  std::filesystem::path path_of(const Reproducer& finding) const {
    return folder / file_of(finding);
  }
  // In the order of their causes.
  Findings findings() const;
  // "3 causes: 2 high, 1 low", and for a comparison "; 1 new, 2 still there, 1 fixed".
  std::string count_causes() const;

  const Summary& summary;
  std::filesystem::path folder;
  std::vector<ReportedCause> causes;  // Worst first; in a comparison, the new ones first.
  std::vector<ReportedCause> gone;    // The earlier campaign's, with the findings that are no more.
};

}  // namespace layoutfuzz
