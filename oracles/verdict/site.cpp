#include "oracles/verdict/site.h"

#include <algorithm>

#include "support/escape.h"
#include "support/text.h"

namespace layoutfuzz {

bool is_library_header(std::string_view file) {
  return contains_any(file, {"/usr/include/", "/usr/lib/", "/include/c++/", "/torch/include/",
                             "-linux/include/", "/cuda/include/", "/include/layoutfuzz/"});
}

std::string bare_function_name(const std::string& demangled) {
  std::string name = replace_all(demangled, "(anonymous namespace)::", "");
  name = replace_all(name, "<unnamed>::", "");
  name.resize(std::min(name.size(), name.find_first_of("(<")));
  return name.substr(name.rfind(' ') + 1);
}

}  // namespace layoutfuzz
