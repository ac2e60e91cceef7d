#include "reports/formats/severity.h"

#include <algorithm>
#include <array>

#include "generators/tile/conditions.h"
#include "support/enum_names.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

constexpr std::array<std::string_view, 3> kSeverityNames{"high", "medium", "low"};

// By Python's convention. ATen also has names for what lies beneath a public function.
bool is_internal_operator(const std::string& op) {
  const std::string name = op.substr(op.rfind(':') + 1);
  const std::string base = name.substr(0, name.find('.'));
  if (base.starts_with('_') && !base.ends_with("__")) return true;
  const auto has = [&](const char* word) { return base.find(word) != std::string::npos; };
  return op.starts_with("aten::") && (base.starts_with("native_") || has("_backward") ||
                                      has("_forward") || has("_with_indices"));
}

bool is_exotic(const Condition& condition) {
  using enum Property;
  constexpr std::array kExotic{kOverlapping, kHugeStride, kHugeSpan, kAtGuardPage,  kConj, kNeg,
                               kEmpty,       kRankZero,   kNaN,      kNegativeZero, kTiny};
  return std::ranges::count(kExotic, condition.property) != 0 || tile::is_broken_rule(condition);
}

}  // namespace

Severity Mitigations::severity() const {
  const int count = int{is_loud} + int{is_internal} + int{is_exotic};
  return static_cast<Severity>(std::min(count, static_cast<int>(Severity::kLow)));
}

Mitigations mitigations_of(const Reproducer& finding) {
  const auto is_loud = [](Kind kind) {
    return kind == Kind::kError || ends_worker(family_of(kind));
  };
  return {is_loud(finding.kind) && std::ranges::all_of(finding.also, is_loud),
          is_internal_operator(finding.op),
          finding.verdict.why == Reason::kOnlyReferenceRefused ||
              std::ranges::any_of(finding.trigger.conditions(), is_exotic)};
}

std::string name_of(Severity severity) { return enum_name(kSeverityNames, severity); }

Severity parse_severity(std::string_view name) {
  return parse_enum<Severity>(kSeverityNames, lowercase(name));
}

}  // namespace layoutfuzz
