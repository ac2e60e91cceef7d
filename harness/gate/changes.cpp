#include "harness/gate/changes.h"

#include <algorithm>
#include <fstream>

#include "harness/gate/checkout.h"
#include "harness/gate/source_graph.h"
#include "support/errors.h"
#include "support/text.h"
#include "support/text_file.h"

namespace layoutfuzz {
namespace {

namespace fs = std::filesystem;
using Files = WorkingTree::Files;
using Obstacle = std::optional<std::string>;  // To narrowing: why every operator is tested.

bool has_extension(const fs::path& file, std::string_view extensions) {
  return std::ranges::count(split(extensions), lowercase(file.extension().string())) != 0;
}

bool is_source(const fs::path& file) {
  return has_extension(file, ".py .c .cc .cpp .cxx .cu .hip .h .hh .hpp .cuh .inl .inc");
}

bool is_prose(const fs::path& file) {
  return has_extension(file, ".md .rst .png .jpg .svg .pdf") ||
         (file.stem() == "LICENSE" && !is_source(file));
}

SourceNames scan(const fs::path& file, const std::string& bytes) {
  const std::string text = decode_text(bytes);
  return is_python_source(file) ? python_names(text, file.parent_path().filename().string())
                                : c_names(text);
}

// A name also changes when its definition is removed, or when it is imported from elsewhere.
void add_rebound_names(SourceNames& now, SourceNames before) {
  now.defined.merge(before.defined);
  for (const auto& [some, others] : {std::pair(&now, &before), std::pair(&before, &now)}) {
    for (const SourceNames::Link& link : some->links) {
      if (std::ranges::count(others->links, link) == 0)
        now.defined.insert(link.gives.begin(), link.gives.end());
    }
  }
}

// Each check that gives an Obstacle may assume that those before it in select() gave none.
class ChangeAnalysis {
 public:
  ChangeAnalysis(WorkingTree tree, const std::vector<std::string>& operators,
                 const LoadedCode& loaded)
      : tree_(std::move(tree)), changed_(tree_.changed) {
    for (const std::string& op : operators) operators_.insert(name_key(op));
    for (const fs::path& file : loaded.files) loaded_.insert(relative(file));
    if (!loaded.target.empty()) loaded_.insert(target_ = relative(loaded.target));
    for (const auto& [name, file] : loaded.packages) {
      if (is_package_source(file)) packages_.insert(relative(file.parent_path()));
    }
    if (is_package_source(target_)) packages_.insert(target_.parent_path());
    std::erase_if(changed_,
                  [&](const fs::path& file) { return is_prose(file) && !loaded_.contains(file); });
    std::ranges::copy_if(tree_.untracked, std::inserter(changed_, changed_.end()), is_source);
  }

  Selection select(const std::vector<std::string>& operators) {
    if (const Obstacle reason = untracked_code()) return {operators, *reason};
    if (const Obstacle reason = shared_change()) return {operators, *reason};
    const Sources sources = read_sources();
    if (const Obstacle reason = unseen_file(sources)) return {operators, *reason};
    if (changed_.empty() && !target_.empty()) return {};
    const Impact impact = changed_.empty() ? Impact{} : impact_of(changed_, sources);
    if (const Obstacle reason = wide_impact(impact, sources)) return {operators, *reason};

    NameKeys affected = impact.names;
    NameKeys with_a_file;
    for (const auto& [file, names] : sources) {
      if (is_inside(file, target_.parent_path())) with_a_file.insert(module_key(file));
      // It may register its code under another operator's name.
      if (impact.files.contains(file) && !is_package_source(file))
        affected.insert(names.quoted.begin(), names.quoted.end());
    }
    Selection selection;
    // An operator without a file of its own could be implemented anywhere.
    std::ranges::copy_if(
        operators, std::back_inserter(selection.operators), [&](const std::string& op) {
          return affected.contains(name_key(op)) || !with_a_file.contains(name_key(op));
        });
    return selection;
  }

 private:
  // A file outside the checkout stays absolute.
  fs::path relative(const fs::path& file) const {
    return is_inside(file, tree_.root) ? file.lexically_relative(tree_.root) : file;
  }

  bool is_an_operators(const fs::path& file) const {
    return is_source(file) && !is_package_source(file) && operators_.contains(module_key(file));
  }

  Obstacle untracked_code() const {
    for (const fs::path& file : loaded_) {
      if (file.is_absolute()) return file.string() + " is loaded from outside the checkout";
      if (!tree_.tracked.contains(file))
        return file.string() + " is loaded, and the checkout does not track it";
    }
    for (const fs::path& file : tree_.unwatched) {
      if (!is_prose(file))
        return file.string() + " is unmerged, or marked assume-unchanged or skip-worktree";
    }
    return std::nullopt;
  }

  Obstacle shared_change() const {
    for (const fs::path& file : changed_) {
      if (!is_an_operators(file))
        return file.string() + " changed, and is not one operator's own source";
      if (!fs::is_regular_file(tree_.root / file)) return file.string() + " was removed or renamed";
    }
    if (!changed_.empty() && !target_.empty() && !is_source(target_))
      return "nothing says which sources " + target_.string() + " is built from";
    return std::nullopt;
  }

  // Those that the target or an operator may run.
  Sources read_sources() const {
    Sources sources;
    Files roots = loaded_;
    for (const Files* files : {&tree_.tracked, &changed_}) {
      for (const fs::path& file : *files) {
        if (!is_source(file) || !fs::is_regular_file(tree_.root / file)) continue;
        std::ifstream source(tree_.root / file);
        sources[file] = scan(file, std::string(std::istreambuf_iterator<char>(source), {}));
        if (is_an_operators(file)) roots.insert(file);
      }
    }
    for (const fs::path& file : changed_)
      add_rebound_names(sources[file], scan(file, tree_.earlier_text(file)));
    return reachable_from(roots, std::move(sources));
  }

  // Code may load a file long after the target was loaded, so it is enough that it names one.
  Obstacle unseen_file(const Sources& sources) const {
    NameKeys imported = operators_;
    NameKeys quoted;
    bool any_dynamic = false;
    for (const auto& [file, names] : sources) {
      imported.insert(names.imported.begin(), names.imported.end());
      quoted.insert(names.quoted.begin(), names.quoted.end());
      any_dynamic |= names.is_dynamic;
    }
    const auto may_be_loaded = [&](const fs::path& file) {
      const auto holds_it = [&](const fs::path& package) { return is_inside(file, package); };
      const std::string extension = file.extension().string();
      const bool is_code =
          is_source(file) || has_extension(file, ".so .pyc") || fs::is_directory(tree_.root / file);
      if (std::ranges::any_of(packages_, holds_it) || (is_code && any_dynamic)) return true;
      if (is_code && imported.contains(module_key(file))) return true;
      return share_a_key({module_key(file), module_key(file.parent_path()),
                          name_key(join(split(extension, "."), ""))},
                         quoted);
    };
    for (const Files* files : {&tree_.ignored, &tree_.untracked}) {
      for (const fs::path& file : *files) {
        if (is_prose(file) || changed_.contains(file)) continue;
        // The path of loaded code does not show the links that led to it.
        if (may_be_loaded(file) || leads_to_loaded_code(file))
          return file.string() + " may be loaded, and the checkout does not track it";
      }
    }
    for (const fs::path& file : tree_.tracked) {
      const fs::file_status status = fs::symlink_status(tree_.root / file);
      if (fs::is_directory(status) && may_be_loaded(file))
        return "the submodule " + file.string() + " may be loaded";
      if (!fs::is_symlink(status)) continue;
      // A link gives code a second name, or leads to what git does not compare.
      const bool is_sure = changed_.empty() && tree_.tracked.contains(resolved(file));
      if (!is_prose(file) && !is_sure &&
          (may_be_loaded(file) || fs::is_directory(tree_.root / file)))
        return file.string() + " may be loaded, and is a symbolic link";
    }
    return std::nullopt;
  }

  // Empty for a broken link.
  fs::path resolved(const fs::path& file) const {
    std::error_code broken;
    return relative(fs::canonical(tree_.root / file, broken));
  }

  bool leads_to_loaded_code(const fs::path& file) const {
    if (!fs::is_symlink(tree_.root / file)) return false;
    const fs::path end = resolved(file);
    return !end.empty() &&
           std::ranges::any_of(loaded_, [&](const fs::path& code) { return is_inside(code, end); });
  }

  Obstacle wide_impact(const Impact& impact, const Sources& sources) const {
    NameKeys imported;
    for (const auto& [file, names] : sources) {
      if (loaded_.contains(file)) imported.insert(names.imported.begin(), names.imported.end());
    }
    for (const fs::path& file : impact.files) {
      const SourceNames& names = sources.at(file);
      if (is_package_source(file) && names.is_dynamic)
        return file.string() + " finds code by name as it runs, so it could export anything";
      // A py: target is one callable for all operators; FlagGems has a function for each.
      const bool only_exports =
          is_package_source(file) && (!names.has_functions || module_key(file) == "flaggems");
      if (file == target_ && !only_exports)
        return "the target, " + file.string() + ", changed or can reach the change";
      if (is_an_operators(file) || only_exports) continue;
      // What no loaded code imports was asked for by itself: a reference, or an --import.
      if (!is_python_source(file) ||
          (file != target_ && loaded_.contains(file) && !imported.contains(module_key(file))))
        return file.string() + " can reach the change, and is not one operator's own source";
    }
    return std::nullopt;
  }

  WorkingTree tree_;
  Files changed_;  // Without prose, and with untracked sources.
  NameKeys operators_;
  fs::path target_;
  Files loaded_;
  Files packages_;  // Their folders.
};

}  // namespace

Selection changed_operators(const fs::path& folder, const std::string& revision,
                            const std::vector<std::string>& operators, const LoadedCode& loaded) {
  if (revision.empty() || revision.starts_with('-'))
    throw InputError("--changed-since: '" + revision + "' is no revision");
  const std::optional<fs::path> root = checkout_root(folder);
  if (!root) return {operators, "git finds no checkout at " + folder.string()};
  for (const fs::path& place : {*root, fs::current_path()}) {
    if (const std::vector<OtherCopy> copies = other_copies(place, loaded); !copies.empty()) {
      return {operators, fmt::format("{} is loaded instead of {}", copies[0].loaded.string(),
                                     copies[0].in_checkout.string())};
    }
  }
  if (is_submodule(*root) && checkout_root(fs::current_path()) != root)
    return {operators, fmt::format("{} is a submodule, with its own {}", root->string(), revision)};
  std::optional<WorkingTree> tree = compare_checkout(*root, revision);
  if (!tree) {
    return {operators,
            "git cannot compare with " + revision + "; is it one commit, or is the clone shallow?"};
  }
  try {
    return ChangeAnalysis(std::move(*tree), operators, loaded).select(operators);
  } catch (const fs::filesystem_error& error) {
    return {operators,
            fmt::format("cannot read {}: {}", error.path1().string(), error.code().message())};
  }
}

}  // namespace layoutfuzz
