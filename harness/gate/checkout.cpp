#include "harness/gate/checkout.h"

#include <algorithm>

#include "harness/gate/git.h"
#include "harness/gate/source_graph.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

namespace fs = std::filesystem;
using Files = WorkingTree::Files;

std::vector<std::string> names_in(const std::string& listing) {
  return split(listing, std::string_view("\0", 1));
}

bool passes_through(const fs::path& file, std::string_view folders) {
  return std::ranges::any_of(split(folders), [&](const std::string& folder) {
    return std::find(file.begin(), file.end(), folder) != file.end();
  });
}

bool is_installed(const fs::path& file) {
  return passes_through(file, "site-packages dist-packages");
}

// Without the thousands of files that Python keeps for itself.
Files own_files(const std::string& listing) {
  Files files;
  std::vector<fs::path> environments;
  for (std::string& name : names_in(listing)) {
    if (name.ends_with('/')) name.pop_back();  // A checkout within the checkout.
    const fs::path file = name;
    if (name.ends_with("/pyvenv.cfg")) environments.push_back(file.parent_path());
    if (!is_installed(file) && !passes_through(file, "__pycache__")) files.insert(file);
  }
  for (const fs::path& environment : environments)
    std::erase_if(files, [&](const fs::path& file) { return is_inside(file, environment); });
  return files;
}

// A package's folder, or else the file.
fs::path unit_of(const fs::path& file) {
  return is_package_source(file) ? file.parent_path() : file;
}

// Extensions and libraries carry tags and versions after the first dot.
std::string name_of_unit(const fs::path& file) {
  const std::string name = unit_of(file).filename().string();
  return name.substr(0, name.find('.'));
}

bool is_library(const fs::path& file) {
  return file.extension() == ".so" || file.filename().string().find(".so.") != std::string::npos;
}

// Whether `file`, which has the name of the loaded code, is the same thing and no mere namesake.
bool is_copy(const fs::path& root, const fs::path& file, const fs::path& loaded, bool is_target) {
  if (is_library(file)) return is_library(loaded);
  if (file.extension() != ".py" || (is_target && is_library(loaded))) return false;
  const fs::path home = unit_of(file).parent_path();
  if (fs::exists(root / home / "__init__.py")) return false;
  if (home.empty() || home == "src" || home == "python") return true;
  if (is_package_source(file) != is_package_source(loaded)) return false;
  return is_target ||
         (is_package_source(file) &&
          !passes_through(home, "test tests docs examples third_party 3rdparty vendor external"));
}

}  // namespace

std::string WorkingTree::earlier_text(const fs::path& file) const {
  return git(root, {"cat-file", "blob", commit + ":" + file.string()}).value_or("");
}

std::optional<fs::path> checkout_root(const fs::path& folder) {
  return git_line(folder, {"rev-parse", "--show-toplevel"});
}

bool is_submodule(const fs::path& root) {
  return git_line(root, {"rev-parse", "--show-superproject-working-tree"}).has_value();
}

std::optional<WorkingTree> compare_checkout(const fs::path& root, const std::string& revision) {
  // Given a range, diff would leave the working tree out.
  const auto commit = git_line(root, {"rev-parse", "--verify", revision + "^{commit}"});
  if (!commit || commit->starts_with('^')) return std::nullopt;
  const auto changed = git(root, {"diff", "--name-only", "--no-renames", "--ignore-submodules=none",
                                  "-z", *commit, "--"});
  const auto tracked = git(root, {"ls-files", "-z", "-v"});
  const auto untracked = git(root, {"ls-files", "-z", "--others", "--exclude-standard"});
  const auto ignored = git(root, {"ls-files", "-z", "--others", "--exclude-standard", "--ignored"});
  if (!changed || !tracked || !untracked || !ignored) return std::nullopt;

  WorkingTree tree{.root = root,
                   .commit = *commit,
                   .untracked = own_files(*untracked),
                   .ignored = own_files(*ignored)};
  for (const std::string& name : names_in(*changed)) tree.changed.insert(name);
  for (const std::string& entry : names_in(*tracked)) {  // A status letter, a space and the name.
    tree.tracked.insert(entry.substr(2));
    if (entry[0] != 'H') tree.unwatched.insert(entry.substr(2));
  }
  return tree;
}

bool is_inside(const fs::path& file, const fs::path& folder) {
  return std::mismatch(folder.begin(), folder.end(), file.begin(), file.end()).first ==
         folder.end();
}

std::vector<OtherCopy> other_copies(const fs::path& folder, const LoadedCode& loaded) {
  const std::optional<fs::path> root = checkout_root(folder);
  if (!root) return {};
  Files outside;
  for (const auto& [name, file] : loaded.packages) outside.insert(file);
  const auto holds_target = [&](const fs::path& file) {
    return is_inside(loaded.target, unit_of(file));
  };
  if (!loaded.target.empty() && std::ranges::none_of(outside, holds_target))
    outside.insert(loaded.target);
  std::erase_if(outside, [&](const fs::path& file) {
    return is_inside(file, *root) && !is_installed(file.lexically_relative(*root));
  });
  if (outside.empty()) return {};

  std::vector<OtherCopy> copies;
  for (const std::string& file :
       names_in(git(*root, {"ls-files", "-z", "--recurse-submodules"}).value_or(""))) {
    const std::string name = name_of_unit(file);
    std::erase_if(outside, [&](const fs::path& code) {
      if (name_of_unit(code) != name || !is_copy(*root, file, code, holds_target(code)))
        return false;
      std::error_code missing;
      if (fs::canonical(*root / file, missing) == code || missing) return false;
      copies.push_back({code, *root / file});
      return true;
    });
  }
  return copies;
}

}  // namespace layoutfuzz
