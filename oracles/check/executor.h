// Runs one call on one device amid guarded, poisoned memory, and reports what it left behind.
#pragma once

#include <deque>

#include "oracles/check/kernel.h"
#include "oracles/memory/fresh_allocations.h"
#include "oracles/memory/guarded_storage.h"

namespace layoutfuzz {

class Executor {
 public:
  explicit Executor(c10::Device device) : device_(device), fresh_(device) {}

  c10::Device device() const { return device_; }
  // Reuses the buffers of `observation`.
  void run(const Operator& op, const Call& call, Kernel& kernel, Observation& observation);
  Observation run(const Operator& op, const Call& call, Kernel& kernel);

 private:
  void build(const Call& call);
  void fetch(const Call& call);
  void collect(const Operator& op, const Call& call, Observation& observation);
  void read_returned(const at::Tensor& tensor, Result& result) const;
  void check_views(const Operator& op, const Call& call, std::vector<Symptom>& found) const;
  void check_alias(const Operator& op, const Call& call, std::size_t index,
                   std::vector<Symptom>& found) const;

  c10::Device device_;
  std::deque<GuardedStorage> storages_;
  FreshAllocations fresh_;
  Tensors views_;
  Tensors returned_;
};

}  // namespace layoutfuzz
