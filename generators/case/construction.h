// A call as the Python that builds it, in the form that a person would have written.
#pragma once

#include <string>
#include <vector>

#include "generators/case/call.h"

namespace layoutfuzz {

// A layout as a view of a dense buffer, such as shape (7, 35) and suffix "[:, 1::2]".
struct Idiom {
  Dims buffer;
  std::string suffix;
};
// By slicing, permuting and expanding where that gives the exact layout, else by as_strided.
// The buffer holds at least `capacity` elements.
Idiom find_idiom(const Layout& layout, std::int64_t capacity = 0);
std::string as_strided_suffix(const Layout& layout);

// One line for each tensor, and one for the other arguments.
std::vector<std::string> describe_call(const Call& call);

}  // namespace layoutfuzz
