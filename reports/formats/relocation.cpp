#include "reports/formats/relocation.h"

#include <algorithm>

#include "generators/spec/binding.h"
#include "generators/spec/target_name.h"
#include "reports/formats/environment.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

namespace fs = std::filesystem;

bool is_there(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

class Locator {
 public:
  Locator(const Reproducer& reproducer, const fs::path& file) {
    const Json directory = reproducer.environment.value("directory", Json());
    if (directory.is_string()) recorded_ = with_own_names(directory.get<std::string>());
    for (fs::path folder = fs::weakly_canonical(fs::absolute(file)); folder.has_relative_path();)
      around_.push_back(folder = folder.parent_path());
    if (const auto path = reproducer.settings.env.find("PYTHONPATH");
        path != reproducer.settings.env.end())
      search_path_ = split(path->second, ":");
  }

  // A target, a reference or an import, with its file's path made to hold.
  std::string located(const std::string& code) {
    TargetName name = parse_target_name(code);
    if (name.scheme == Scheme::kLibrary || is_python_file(name.source)) {
      name.source = located_file(name.source);
    } else {
      find_root_of_module(name.source);
    }
    return name.text();
  }

  // The run's working directory was on its search path too. Empty when nothing has moved.
  std::string search_path() const {
    if (root_.empty()) return "";
    std::vector<std::string> folders{root_.string()};
    for (const std::string& folder : search_path_) {
      const fs::path inside = relative_to_run(folder);
      folders.push_back(inside.empty() ? folder : (root_ / inside).lexically_normal().string());
    }
    return join(folders, ":");
  }

  std::vector<std::string> relative_search_path() const {
    std::vector<std::string> folders;
    for (const fs::path folder : search_path_) {
      const fs::path inside = relative_to_run(folder);
      if (!folder.is_relative() && !inside.empty()) folders.push_back(inside.string());
    }
    return folders;
  }

 private:
  // Empty for a path that lay outside the run's working directory.
  fs::path relative_to_run(const fs::path& path) const {
    if (path.is_relative()) return path;
    const fs::path inside = path.lexically_relative(recorded_);
    return inside.empty() || *inside.begin() == ".." ? fs::path() : inside;
  }

  // Where the run's working directory may be now. The repository around the reproducer comes first.
  std::vector<fs::path> roots() const {
    std::vector<fs::path> roots = around_;
    if (!recorded_.empty()) roots.push_back(recorded_);
    return roots;
  }

  std::string located_file(const std::string& written) {
    const fs::path path = expand_home(written);
    if (path.is_relative() && is_there(path)) return written;
    const fs::path inside = relative_to_run(path);
    const bool is_in_place = path.is_absolute() && is_there(path);
    for (const fs::path& root : inside.empty() ? std::vector<fs::path>() : roots()) {
      // A copy of the repository holds a copy of the whole run, the reproducer included.
      if (!is_there(root / inside) || (is_in_place && is_inside_run(root))) continue;
      if (root_.empty()) root_ = root;
      return (root / inside).lexically_normal().string();
    }
    if (is_in_place) return written;
    // The repository may have moved, and the run have started above or beside the file.
    const fs::path whole = (recorded_ / path).lexically_normal().relative_path();
    for (auto start = whole.begin(); start != whole.end(); ++start) {
      fs::path tail;
      for (auto part = start; part != whole.end(); ++part) tail /= *part;
      for (const fs::path& folder : around_) {
        if (is_there(folder / tail)) return (folder / tail).string();
      }
    }
    return written;
  }

  bool is_inside_run(const fs::path& folder) const { return !relative_to_run(folder).empty(); }

  bool holds_module(const fs::path& root, const std::string& module) const {
    const fs::path stem = join(split(module, "."), "/");
    const auto is_under = [&](const fs::path& inside) {
      return !inside.empty() && (is_there(root / inside / stem / "__init__.py") ||
                                 is_there((root / inside / stem) += ".py"));
    };
    return is_under(".") || std::ranges::any_of(search_path_, [&](const std::string& folder) {
             return is_under(relative_to_run(folder));
           });
  }

  void find_root_of_module(const std::string& module) {
    const bool was_installed = is_there(recorded_) && !holds_module(recorded_, module);
    if (!root_.empty() || was_installed || holds_module(".", module)) return;
    for (const fs::path& root : roots()) {
      if (root_.empty() && holds_module(root, module)) root_ = root;
    }
  }

  fs::path recorded_;
  std::vector<fs::path> around_;  // The reproducer's folder, then each one above it.
  std::vector<std::string> search_path_;
  fs::path root_;  // What stands for the run's working directory, unless that is this one.
};

bool names_code(const std::string& target) {
  return target.starts_with("py:") || target.starts_with("lib:");
}

}  // namespace

void record_directory(const Settings& settings, Json& environment) {
  if (names_code(settings.target) || is_collection(settings.target) || !settings.imports.empty() ||
      !settings.vendor_route.empty())
    environment["directory"] = anonymous((fs::current_path() / "").string());
}

void relocate(Reproducer& reproducer, const fs::path& file) {
  Locator locator(reproducer, file);
  Settings& settings = reproducer.settings;
  if (names_code(settings.target)) settings.target = locator.located(settings.target);
  for (auto* imports : {&settings.imports, &settings.vendor_route.imports}) {
    for (std::string& module : *imports) module = locator.located(module);
  }
  if (reproducer.definition.contains("spec")) {
    for_each_named_code(reproducer.definition["spec"], [&](const std::string& code) {
      return names_code(code) ? locator.located(code) : code;
    });
  }
  if (std::string path = locator.search_path(); !path.empty())
    settings.env["PYTHONPATH"] = std::move(path);
}

std::vector<std::string> relative_search_path(const Reproducer& reproducer) {
  return Locator(reproducer, ".").relative_search_path();
}

}  // namespace layoutfuzz
