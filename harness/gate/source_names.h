// The names that a Python, C or CUDA source offers and uses. It is read as tokens and never parsed,
// so each set errs towards too many.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace layoutfuzz {

// "aten::_softmax.out", "softmax_", "SoftMaxKernel" and "softmax_kernel" all have the key
// "softmax".
std::string name_key(std::string name);

using NameKeys = std::set<std::string>;

struct SourceNames {
  // An import, an include, or a row of a table such as ("negative", neg).
  struct Link {
    std::string module;  // The b of "from a.b import c".
    NameKeys takes;
    NameKeys gives;

    bool operator==(const Link&) const = default;
  };

  std::vector<Link> links;
  NameKeys imported;  // Every word of its imports and includes.
  NameKeys defined;   // What other files could import from it, or link to.
  NameKeys quoted;    // The words of strings without spaces, which may name files or functions.
  NameKeys words;     // Every identifier.
  bool has_functions = false;  // Python only.
  bool is_dynamic = false;     // It loads code whose name is known only when it runs.
};

// `package` is the name of the folder that holds the file.
SourceNames python_names(std::string_view text, const std::string& package);
// For C, C++, CUDA and HIP.
SourceNames c_names(std::string_view text);

}  // namespace layoutfuzz
