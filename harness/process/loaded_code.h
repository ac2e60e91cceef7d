// The code that a worker holds once it has loaded the target.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace layoutfuzz {

// All paths are absolute, with symbolic links resolved.
struct LoadedCode {
  // A py: target's module, flag_gems/__init__.py or a lib: target's library. Empty for aten and
  // cutlass.
  std::filesystem::path target;
  // Each top-level Python module or package, with its .py file or __init__.py. The standard
  // library, and what torch and layoutfuzz themselves import, are left out.
  std::map<std::string, std::filesystem::path> packages;
  // The target, the --import, --spec and --ops-from files, the references' files, and each Python
  // module or extension outside site-packages, the standard library and layoutfuzz.
  std::vector<std::filesystem::path> files;
};

}  // namespace layoutfuzz
