// One storage of a call, built in its own region between poisoned margins, and inspected
// afterwards. It is reused from call to call, so the same argument comes back at the same address.
#pragma once

#include <span>

#include "generators/spec/operator.h"
#include "oracles/memory/region.h"
#include "oracles/verdict/evidence.h"

namespace layoutfuzz {

class GuardedStorage {
 public:
  GuardedStorage(Framework& framework, Device device) : framework_(&framework), device_(device) {}

  // Lays out the bytes on the host and copies the whole storage to the device: moving a view would
  // erase the very layout under test.
  void build(const Call& call, std::size_t storage);
  TensorHandle view(const Tensor& tensor) const { return framework_->make_view(storage_, tensor); }

  // Queues the copy back. The rest may be asked after wait().
  void fetch(const Call& call, std::size_t storage);
  void wait() { region_->wait(); }
  void read(const Tensor& tensor, Bytes& values) const;
  // Changes to anything but the tensors that the operator may write.
  void find_violations(const Operator& op, const Call& call, std::size_t storage,
                       std::vector<Symptom>& found);
  bool holds(const void* address) const;
  // Whether a resize has given the storage, and so all its views, other memory.
  bool has_moved() const;

 private:
  std::byte* data() const { return region_->host() + start_; }
  template <class Copy>
  void for_each_sparse_element(const Call& call, std::size_t storage, Copy copy) const;
  void take_snapshot(std::int64_t bytes);
  void report_changes(const Call& call, std::size_t storage, std::vector<Symptom>& found);

  Framework* framework_;
  Device device_;
  std::shared_ptr<Region> region_;
  StorageHandle storage_;
  Storage shape_;
  std::int64_t start_ = 0;         // Of the storage, within the region.
  std::span<std::byte> snapshot_;  // Of the margins and the storage.
  Bytes snapshot_memory_;
};

}  // namespace layoutfuzz
