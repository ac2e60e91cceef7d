// The line of a kernel's source that made a bad access or raised.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "generators/case/layout.h"

namespace layoutfuzz {

// A load or a store that went astray. Addresses count elements from the start of the storage.
struct StrayAccess {
  bool is_store = false;
  std::string tensor;  // A label, a parameter of the kernel, or empty far from every tensor.
  std::int64_t used = 0;
  // Where the same access on packed copies says that it belongs. Absent if it belongs nowhere.
  std::optional<std::int64_t> intended;
  Dims index;  // Of that element.

  bool operator==(const StrayAccess&) const = default;
};

struct Site {
  std::string file;
  std::int64_t line = 0;
  std::string function;
  std::optional<StrayAccess> access;
  // The lines around it, so that a report needs no source.
  std::int64_t excerpt_line = 0;
  std::vector<std::string> excerpt;

  bool operator==(const Site&) const = default;
};

// What running a case again under a watch showed.
struct Location {
  std::optional<Site> site;
  std::vector<std::string> kernels;  // That the call launched.
  bool was_watched = false;          // Their accesses were seen.
};

// Code that is inlined from there belongs to the line that calls it.
bool is_library_header(std::string_view file);
// "ns::copy" for "void ns::copy<float>(float*, int)".
std::string bare_function_name(const std::string& demangled);

}  // namespace layoutfuzz
