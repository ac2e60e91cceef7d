// What the supervisor needs to know about a kind of case. It handles cases only as JSON, so tensors
// and anything else share one campaign, shrink driver, reproducer and set of reports.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "support/json.h"

namespace layoutfuzz {

inline constexpr std::string_view kAnyInput = "any input";

// Runs cases on behalf of a shrinker.
class Probe {
 public:
  virtual ~Probe() = default;
  // Whether the case fails in the way being studied. Answers are remembered, so asking twice is
  // free. Once the budget is spent, no new case fails.
  virtual bool fails(const Json& candidate) = 0;
  virtual bool exhausted() const = 0;
  // Has a worker fill in the parts that only it can compute; nothing if the case is invalid.
  virtual std::optional<Json> complete(const Json& candidate) = 0;
};

struct Diagnosis {
  Json minimal;
  std::string trigger;  // Conditions as "subject: property", joined by ", "; or kAnyInput.
  Json undone;          // A neighbour without the trigger, or null.
};

class Domain {
 public:
  virtual ~Domain() = default;

  // Validates a case from a file and adds what it leaves out. Throws an InputError.
  virtual Json normalise(const Json& given) const = 0;
  virtual Json shrink(const Json& failing, Probe& probe) const = 0;
  // Names what matters in a shrunk case, and may trade it for the canonical one of its trigger.
  virtual Diagnosis explain(const Json& minimal, Probe& probe) const = 0;
  // The same problem without any oddity, if that is another case.
  virtual std::optional<Json> plainest(const Json& given) const = 0;
  // The same input amid other surroundings, which may show a fault more sharply. The mildest is
  // last.
  virtual std::vector<Json> surroundings(const Json& given) const = 0;
  // The same case with other contents, for one written by hand that happens to pass.
  virtual std::vector<Json> refillings(const Json& given) const = 0;
  // Lines that construct the input, for a person to read.
  virtual std::vector<std::string> describe(const Json& given) const = 0;
  virtual bool may_meet(const Json& given, const std::string& trigger) const = 0;
  virtual std::int64_t size(const Json& given) const = 0;
};

// For a definition from the Catalog or a reproducer.
std::unique_ptr<Domain> make_domain(const Json& definition);

}  // namespace layoutfuzz
