// The imports and the fragments that a script needs. A fragment is a module of
// python/layoutfuzz/_standalone, and manifest.json there lists what each one needs in turn.
#pragma once

#include <map>
#include <set>
#include <string>

namespace layoutfuzz {

class Dependencies {
 public:
  struct Code {
    std::string imports;
    std::string fragments;  // Each after those that it needs, and followed by two blank lines.
  };

  // Adds the fragment that defines the function of this name, and returns the name.
  std::string use(const std::string& fragment);
  // "MODULE" stands for `import MODULE`, and "MODULE:NAME" for `from MODULE import NAME`.
  void add_import(const std::string& entry);

  // What has been added since the last call.
  Code take();

 private:
  void append(const std::string& fragment, std::string& code);

  std::set<std::string> used_fragments_;
  std::set<std::string> written_fragments_;
  std::set<std::string> known_imports_;
  // The imports that are not yet written.
  std::set<std::string> modules_;
  std::map<std::string, std::set<std::string>> names_by_module_;
};

}  // namespace layoutfuzz
