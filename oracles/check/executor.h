// Runs one call on one device amid guarded, poisoned memory, and reports what it left behind.
#pragma once

#include <deque>

#include "oracles/check/kernel.h"
#include "oracles/memory/fresh_allocations.h"
#include "oracles/memory/guarded_storage.h"

namespace layoutfuzz {

class Executor {
 public:
  Executor(Framework& framework, Device device)
      : framework_(&framework), device_(device), fresh_(framework, device) {}

  Device device() const { return device_; }
  Framework& framework() const { return *framework_; }
  // What serves a kernel's own allocations during a run.
  FreshAllocations& allocator() { return fresh_; }
  // Reuses the buffers of `observation`.
  void run(const Operator& op, const Call& call, Kernel& kernel, Observation& observation);
  Observation run(const Operator& op, const Call& call, Kernel& kernel);

 private:
  void build(const Call& call);
  void fetch(const Call& call);
  void fetch_returned();
  const std::byte* on_host(const TensorHandle& tensor) const;
  void collect(const Operator& op, const Call& call, Observation& observation);
  void read_written(const Call& call, std::size_t index, Role role, Result& result) const;
  void read_returned(const TensorHandle& tensor, Result& result) const;
  void excuse_results_in_place(const Call& call, std::vector<Symptom>& found) const;
  void check_views(const Operator& op, const Call& call, std::vector<Symptom>& found) const;
  void check_alias(const Operator& op, const Call& call, std::size_t index,
                   std::vector<Symptom>& found) const;

  Framework* framework_;
  Device device_;
  std::deque<GuardedStorage> storages_;
  FreshAllocations fresh_;
  Tensors views_;
  Tensors returned_;
  std::vector<const std::byte*> fetched_;  // For each of those, its bytes on the host, or null.
};

}  // namespace layoutfuzz
