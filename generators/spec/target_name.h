// The parts of a --target or of a spec's reference, which both the supervisor and a worker need.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

namespace layoutfuzz {

inline constexpr const char* kTargetForms =
    "recorded:DIR, py:FILE.py:NAME, py:module:NAME, ops:NAMESPACE, lib:FILE.so, specs, aten, "
    "flaggems or cutlass";

enum class Scheme : std::uint8_t {
  kNone,       // One word, such as aten.
  kPython,     // py:SOURCE:MEMBER
  kLibrary,    // lib:SOURCE[:MEMBER]
  kRecorded,   // recorded:SOURCE, a folder
  kOperators,  // ops:SOURCE, a torch.library namespace
};

struct TargetName {
  Scheme scheme = Scheme::kNone;
  std::string source;  // The word, module or file, as it was written.
  std::string member;  // The callable, or the library's variant.

  // Ready to open. Empty unless the source is a file.
  std::filesystem::path file() const;
  std::string text() const;
};

// Throws an InputError when a part is missing.
TargetName parse_target_name(const std::string& target);

// Whether each operator of the target is reached as its own spec says.
bool is_collection(const std::string& target);

// As opposed to the name of a module.
bool is_python_file(const std::string& source);
// Reproducers write the home folder as "~", and no shell expands one that follows a scheme.
std::filesystem::path expand_home(const std::string& path);

}  // namespace layoutfuzz
