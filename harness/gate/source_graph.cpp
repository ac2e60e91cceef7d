#include "harness/gate/source_graph.h"

#include <algorithm>

namespace layoutfuzz {
namespace {

namespace fs = std::filesystem;

void add(NameKeys& keys, const NameKeys& more) { keys.insert(more.begin(), more.end()); }

NameKeys folder_keys(const fs::path& file) {
  NameKeys keys;
  for (const fs::path& folder : file.parent_path()) keys.insert(name_key(folder.string()));
  return keys;
}

}  // namespace

bool is_python_source(const fs::path& file) { return file.extension() == ".py"; }

bool is_package_source(const fs::path& file) { return file.filename() == "__init__.py"; }

std::string module_key(const fs::path& file) {
  return name_key((is_package_source(file) ? file.parent_path() : file).filename().string());
}

bool share_a_key(const NameKeys& some, const NameKeys& others) {
  return std::ranges::any_of(some, [&](const std::string& key) { return others.contains(key); });
}

Sources reachable_from(const std::set<fs::path>& roots, Sources sources) {
  Sources reached;
  NameKeys named;
  bool any_dynamic = false;
  bool any_compiled = false;
  for (bool grew = true; grew;) {
    grew = std::erase_if(sources, [&](const auto& entry) {
             const auto& [file, names] = entry;
             if (!roots.contains(file) && !named.contains(module_key(file)) && !any_dynamic &&
                 (is_python_source(file) || !any_compiled))
               return false;
             for (const NameKeys& keys : {names.imported, names.quoted, folder_keys(file)})
               add(named, keys);
             any_dynamic |= names.is_dynamic;
             any_compiled |= !is_python_source(file);
             return reached.insert(entry).second;
           }) != 0;
  }
  return reached;
}

Impact impact_of(const std::set<fs::path>& changed, const Sources& sources) {
  // A package hands on each name by itself, so taking one from it does not reach the others.
  NameKeys plain_modules;
  for (const auto& [file, names] : sources) {
    if (!is_package_source(file)) plain_modules.insert(module_key(file));
  }
  Impact impact{.files = changed};
  NameKeys linked;  // Compiled code is called without any import of its file.
  const auto size = [&] { return impact.files.size() + impact.names.size() + linked.size(); };
  for (std::size_t before = 0; before != size();) {
    before = size();
    for (const auto& [file, names] : sources) {
      bool is_reached = impact.files.contains(file) || names.is_dynamic ||
                        share_a_key(names.quoted, impact.names) || share_a_key(names.words, linked);
      for (const SourceNames::Link& link : names.links) {
        if (share_a_key(link.takes, impact.names) ||
            (plain_modules.contains(link.module) && impact.names.contains(link.module))) {
          add(impact.names, link.gives);
          is_reached = true;
        }
      }
      if (!is_reached) continue;
      impact.files.insert(file);
      impact.names.insert(module_key(file));
      add(impact.names, names.defined);
      if (is_python_source(file)) {
        add(impact.names, folder_keys(file));  // Whoever holds a package holds all its modules.
      } else {
        add(linked, names.defined);
      }
    }
  }
  return impact;
}

}  // namespace layoutfuzz
