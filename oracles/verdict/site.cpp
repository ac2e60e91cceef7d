#include "oracles/verdict/site.h"

#include <algorithm>
#include <array>

#include "support/escape.h"

namespace layoutfuzz {

bool is_library_header(std::string_view file) {
  constexpr std::array<std::string_view, 7> kFolders{
      "/usr/include/",   "/usr/lib/",      "/include/c++/",       "/torch/include/",
      "-linux/include/", "/cuda/include/", "/include/layoutfuzz/"};
  return std::ranges::any_of(kFolders, [&](auto folder) { return file.find(folder) != file.npos; });
}

std::string bare_function_name(const std::string& demangled) {
  std::string name = replace_all(demangled, "(anonymous namespace)::", "");
  name = replace_all(name, "<unnamed>::", "");
  name.resize(std::min(name.size(), name.find_first_of("(<")));
  return name.substr(name.rfind(' ') + 1);
}

}  // namespace layoutfuzz
