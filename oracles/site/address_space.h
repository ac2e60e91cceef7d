// The memory that one launch may touch: the elements of the call's arguments, and the whole storage
// of any other tensor that it is handed.
#pragma once

#include <map>
#include <optional>
#include <unordered_map>

#include "oracles/site/trace.h"

namespace layoutfuzz {

class AddressSpace {
 public:
  // Both outlive it.
  AddressSpace(const Trace& trace, const TracedLaunch& launch) : trace_(trace), launch_(launch) {}

  const std::vector<TracedTensor>& arguments() const { return trace_.arguments; }
  const TracedLaunch& launch() const { return launch_; }

  bool allows(Address address) const;
  // The row-major position of the element that holds an address.
  std::optional<std::int64_t> position_in(const TracedTensor& tensor, Address address) const;
  // The tensor that an address misses by least, preferring an argument. Null beyond `reach` bytes.
  const TracedTensor* nearest(Address address, std::int64_t reach) const;
  // The position of a tensor among the arguments, if it is one.
  std::optional<std::size_t> as_argument(const TracedTensor* tensor) const;

 private:
  const Trace& trace_;
  const TracedLaunch& launch_;
  mutable std::map<const TracedTensor*, std::unordered_map<std::int64_t, std::int64_t>> positions_;
};

bool is_in_storage(const TracedTensor& tensor, Address address);
// From the start of the storage, and negative before it.
std::int64_t element_at(const TracedTensor& tensor, Address address);

}  // namespace layoutfuzz
