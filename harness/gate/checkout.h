// What git knows of a working tree, and whether loaded code came from it.
#pragma once

#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "harness/process/loaded_code.h"

namespace layoutfuzz {

// A working tree beside one commit. All paths but the root are relative to the root.
struct WorkingTree {
  using Files = std::set<std::filesystem::path>;

  std::filesystem::path root;
  std::string commit;
  Files tracked;    // A submodule is one entry.
  Files changed;    // Tracked now or then. A renamed file is here under both names.
  Files unwatched;  // Marked assume-unchanged or skip-worktree, so never listed as changed.
  Files untracked;  // This and the next leave out Python's environments and bytecode caches.
  Files ignored;

  // Empty when the commit has no such file.
  std::string earlier_text(const std::filesystem::path& file) const;
};

// Of the git checkout around `folder`.
std::optional<std::filesystem::path> checkout_root(const std::filesystem::path& folder);
bool is_submodule(const std::filesystem::path& root);
// Nothing unless `revision` names one commit that the checkout has.
std::optional<WorkingTree> compare_checkout(const std::filesystem::path& root,
                                            const std::string& revision);

// By their spelling alone. A folder is inside itself.
bool is_inside(const std::filesystem::path& file, const std::filesystem::path& folder);

struct OtherCopy {
  std::filesystem::path loaded;
  std::filesystem::path in_checkout;
};

// Code that was loaded from outside the git checkout around `folder`, or from a site-packages
// inside it, although the checkout tracks a package, module or library of the same name. Both
// paths are absolute. Empty without a checkout.
std::vector<OtherCopy> other_copies(const std::filesystem::path& folder, const LoadedCode& loaded);

}  // namespace layoutfuzz
