// What the supervisor needs to know about a kind of case. It handles cases only as JSON, so tensors
// and anything else share one campaign, shrink driver, reproducer and set of reports.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "generators/case/dtype.h"
#include "generators/shrink/probe.h"
#include "generators/trigger/trigger.h"
#include "support/json.h"

namespace layoutfuzz {

class ProblemSource;
struct Operator;

enum class DomainKind : std::uint8_t { kTensor, kTile };

struct Diagnosis {
  Json minimal;
  Trigger trigger;
  Json undone;  // A neighbour without the trigger, or null.
  // The probe ran out. What it could not test stays in the trigger, which may so be too narrow.
  bool is_cut_short = false;
};

// Made once from an operator's definition. It never changes, so it can be shared.
class Domain {
 public:
  virtual ~Domain() = default;

  virtual DomainKind kind() const = 0;
  // Both are null unless the cases are tensors.
  virtual const ProblemSource* source() const = 0;
  const Operator* tensor_operator() const;
  // The same domain, where shrinking and explaining keep to these dtypes. Empty allows all.
  virtual std::unique_ptr<Domain> with_dtypes(const std::vector<DType>& dtypes) const = 0;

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
  virtual bool may_meet(const Json& given, const Trigger& trigger) const = 0;
  virtual std::int64_t size(const Json& given) const = 0;
};

// Both take a definition from the Catalog or a reproducer, and throw an InputError.
DomainKind domain_kind_of(const Json& definition);
std::unique_ptr<Domain> make_domain(const Json& definition);

}  // namespace layoutfuzz
