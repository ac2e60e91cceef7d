#include "generators/spec/target_name.h"

#include <array>
#include <cstdlib>

#include "support/errors.h"

namespace layoutfuzz {
namespace {

TargetName parse_python(const std::string& rest) {
  const std::size_t colon = rest.rfind(':');
  if (colon == std::string::npos || colon == 0 || colon + 1 == rest.size())
    throw InputError("the target 'py:" + rest + "' should read py:FILE.py:NAME or py:module:NAME");
  return {Scheme::kPython, rest.substr(0, colon), rest.substr(colon + 1)};
}

// The variant is optional, so a colon may also be part of the path.
TargetName parse_library(const std::string& rest) {
  if (rest.empty()) throw InputError("'lib:' needs a file, as in lib:build/libkernels.so");
  const std::size_t colon = rest.find_last_of(":/");
  std::error_code ignored;
  if (colon == std::string::npos || rest[colon] == '/' ||
      std::filesystem::exists(expand_home(rest), ignored))
    return {Scheme::kLibrary, rest, ""};
  return {Scheme::kLibrary, rest.substr(0, colon), rest.substr(colon + 1)};
}

}  // namespace

std::filesystem::path TargetName::file() const {
  const bool is_file =
      scheme == Scheme::kLibrary || (scheme == Scheme::kPython && is_python_file(source));
  return is_file ? expand_home(source) : "";
}

std::string TargetName::text() const {
  constexpr std::array kPrefixes{"", "py:", "lib:", "recorded:", "ops:"};
  return kPrefixes[static_cast<std::size_t>(scheme)] + source + (member.empty() ? "" : ":") +
         member;
}

TargetName parse_target_name(const std::string& target) {
  const std::string rest = target.substr(target.find(':') + 1);
  if (target.starts_with("py:")) return parse_python(rest);
  if (target.starts_with("lib:")) return parse_library(rest);
  if (target == "recorded:") throw InputError("'recorded:' needs a folder, as in recorded:calls");
  if (target == "ops:") throw InputError("'ops:' needs a namespace, as in ops:torchvision");
  if (target.starts_with("recorded:")) return {Scheme::kRecorded, rest};
  if (target.starts_with("ops:")) return {Scheme::kOperators, rest};
  return {.source = target};
}

bool is_collection(const std::string& target) {
  return target == "specs" || target.starts_with("recorded:");
}

bool is_python_file(const std::string& source) {
  return source.ends_with(".py") || source.find('/') != std::string::npos;
}

std::filesystem::path expand_home(const std::string& path) {
  const char* home = path.starts_with("~/") ? std::getenv("HOME") : nullptr;
  return home == nullptr ? path : home + path.substr(1);
}

}  // namespace layoutfuzz
