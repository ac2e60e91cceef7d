// One storage of a call, built in its own region between poisoned margins, and inspected
// afterwards. It is reused from call to call, so the same argument comes back at the same address.
#pragma once

#include <ATen/core/Tensor.h>

#include <span>

#include "generators/draw/problem.h"
#include "oracles/memory/region.h"
#include "oracles/verdict/observation.h"

namespace layoutfuzz {

class GuardedStorage {
 public:
  explicit GuardedStorage(c10::Device device) : device_(device) {}

  // Lays out the bytes on the host and copies the whole storage to the device: moving a view would
  // erase the very layout under test.
  void build(const Call& call, std::size_t storage);
  at::Tensor view(const Tensor& tensor) const;

  // Queues the copy back. The rest may be asked after wait().
  void fetch(const Call& call, std::size_t storage);
  void wait() { region_->wait(); }
  void read(const Tensor& tensor, Bytes& values) const;
  // Changes to anything but the tensors that the operator may write.
  void find_trespasses(const Operator& op, const Call& call, std::size_t storage,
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

  c10::Device device_;
  std::shared_ptr<Region> region_;
  c10::Storage storage_;
  Storage shape_;
  std::int64_t start_ = 0;         // Of the storage, within the region.
  std::span<std::byte> snapshot_;  // Of the margins and the storage.
  Bytes snapshot_memory_;
};

// A storage over memory that `owner` keeps alive. It can be resized, which moves it elsewhere.
c10::Storage borrow_storage(std::shared_ptr<void> owner, std::byte* address, std::int64_t bytes,
                            c10::Device device);
at::Tensor make_view(c10::Storage storage, c10::ScalarType type, c10::IntArrayRef sizes,
                     c10::IntArrayRef strides, std::int64_t offset);

}  // namespace layoutfuzz
