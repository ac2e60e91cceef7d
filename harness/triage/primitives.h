// Nearly every operator copies its inputs now and then, to pack them or to resolve a lazy bit.
// Where the backend's own copy is wrong, that is one fault, and not one in each operator.
#pragma once

#include <mutex>

#include "generators/domain/catalog.h"
#include "harness/process/case_runner.h"
#include "harness/triage/known_faults.h"

namespace layoutfuzz {

class Primitives {
 public:
  struct Primitive {
    Subject subject;
    KnownFaults known;
  };
  struct Culprit {
    Primitive& primitive;
    Failure failure;
  };

  // For a target other than aten, they are still PyTorch's own.
  Primitives(const Catalog& catalog, const std::string& target);

  // The primitive that fails on one of the finding's own tensors, if one does.
  std::optional<Culprit> culprit_of(CaseRunner& runner, const Subject& subject,
                                    const Reproducer& finding);
  bool are_under_test() const { return are_under_test_; }

  std::mutex mutex;  // For their known faults, which all jobs share.

 private:
  bool are_under_test_;
  std::vector<Primitive> primitives_;  // Each may be built on those before it.
};

}  // namespace layoutfuzz
