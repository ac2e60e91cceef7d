// Findings, grouped by what one fix is likely to mend. It is a view: no finding changes.
#pragma once

#include "reports/formats/severity.h"

namespace layoutfuzz {

using Findings = std::vector<const Reproducer*>;

struct Cause {
  std::string id;
  Findings findings;  // Never empty. The worst first, and of those the best one to file.

  const Reproducer& lead() const { return *findings.front(); }
  Severity severity() const { return severity_of(lead()); }
  // The lead's, and how many more operators have it.
  std::string title() const;
  // Their labels, the lead's first.
  std::vector<std::string> operators() const;
};

// Worst first. Each finding is in exactly one, which points to it.
std::vector<Cause> causes_of(const Findings& findings);
std::vector<Cause> causes_of(const std::vector<Reproducer>& findings);

}  // namespace layoutfuzz
