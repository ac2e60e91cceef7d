// How much harm a finding can do. docs/reports.md has the rule.
#pragma once

#include "reports/formats/reproducer.h"

namespace layoutfuzz {

// The worst first.
enum class Severity : std::uint8_t { kHigh, kMedium, kLow };

// Each makes a finding less urgent.
struct Mitigations {
  bool is_loud = false;      // The caller learns that something went wrong.
  bool is_internal = false;  // Users do not call the operator themselves.
  bool is_exotic = false;    // Ordinary code does not produce the input.

  Severity severity() const;
};

Mitigations mitigations_of(const Reproducer& finding);
inline Severity severity_of(const Reproducer& finding) {
  return mitigations_of(finding).severity();
}

std::string name_of(Severity severity);
// Throws an InputError.
Severity parse_severity(std::string_view name);

}  // namespace layoutfuzz
