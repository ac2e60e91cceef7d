// One finding with all that is needed to run it again. docs/formats.md describes the file.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "generators/domain/earlier_calls.h"
#include "generators/trigger/trigger.h"
#include "oracles/verdict/verdict.h"
#include "reports/formats/script_plan.h"
#include "reports/formats/settings.h"
#include "support/json.h"

namespace layoutfuzz {

inline constexpr int kReproducerVersion = 1;
inline constexpr std::int64_t kMostConfirmationRuns = 10'000;

// What a report calls an operator: two targets of a suite may have the same one.
inline std::string label_within(const std::string& part, const std::string& op) {
  return part.empty() ? op : part + ": " + op;
}

struct Reproducer {
  std::string op;
  Kind kind = Kind::kWrongValue;
  Trigger trigger;
  std::vector<Kind> also;  // Other kinds that the same bug shows.
  Settings settings;
  Json input;       // The case; only its Domain looks inside.
  Json definition;  // Of the operator, as the Catalog gives it. Null in a file written by hand.
  Verdict verdict;
  std::optional<ScriptPlan> script;  // Absent unless a short one was seen to show the fault.
  Json environment;
  std::map<std::string, std::string> sanitizer;  // compute-sanitizer's reports, by its tool.
  std::int64_t size = 0;                         // As its Domain measures it.
  std::int64_t runs = 1;  // In fresh confirmation; fewer failures than runs means flaky.
  std::int64_t failures = 1;
  std::int64_t shrink_calls = 0;
  std::int64_t explain_calls = 0;
  bool is_minimal = true;  // False when the shrink budget or the time ran out.
  // Time ran out, and it was saved as it stood: its trigger is only a guess.
  bool is_cut_short = false;
  int trigger_rules = kTriggerRules;  // Those by which its trigger was named.
  // These two are not stored.
  std::string part;                  // The target's name, where a suite is read as one campaign.
  std::filesystem::path loose_file;  // Where it lies in a folder that has no summary.

  // Findings that agree in these are one finding.
  auto identity() const { return std::tie(op, kind, trigger); }
  // A readable hash of the identity. It is safe as a file name.
  std::string id() const;
  std::string label() const { return label_within(part, op); }
  // Whether it is of this family, or shows that as part of the same bug.
  bool shows(Family family) const;
  bool is_flaky() const { return failures < runs; }
  bool needs_earlier_call() const { return has_earlier_calls(input); }
  const Symptom* symptom() const { return verdict.in_family(family_of(kind)); }
  // Null where it is not known.
  const Site* site() const { return symptom() && symptom()->site ? &*symptom()->site : nullptr; }
};

Json to_json(const Reproducer& reproducer);
// Only "op" and "case" are required. The case is checked by its Domain, not here.
Reproducer reproducer_from_json(const Json& json);
Reproducer load_reproducer(const std::filesystem::path& path);

}  // namespace layoutfuzz
