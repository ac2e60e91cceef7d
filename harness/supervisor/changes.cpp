#include "harness/supervisor/changes.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <fstream>
#include <map>
#include <optional>
#include <set>

#include "generators/errors.h"
#include "generators/text.h"
#include "reports/text_report.h"

namespace layoutfuzz {
namespace {

namespace fs = std::filesystem;
using Words = std::set<std::string>;

constexpr std::string_view kPunctuation = " \t\r.,/\\\"'<>()#:;=*&";

bool has_extension(const fs::path& file, std::string_view extensions) {
  return std::ranges::count(split(extensions), lowercase(file.extension().string())) != 0;
}

bool is_source(const fs::path& file) {
  return has_extension(file, ".py .c .cc .cpp .cxx .cu .hip .h .hh .hpp .cuh .inl");
}

bool is_prose(const fs::path& file) {
  return has_extension(file, ".md .rst .png .jpg .svg .pdf") || file.stem() == "LICENSE";
}

std::optional<std::string> git(const fs::path& folder, const std::string& arguments) {
  const std::string command =
      concat("git -C ", shell_word(folder.string()), " ", arguments, " 2>/dev/null");
  std::FILE* pipe = popen(command.c_str(), "r");  // NOLINT(bugprone-command-processor): quoted.
  if (pipe == nullptr) return std::nullopt;
  std::string output;
  std::array<char, 4096> block{};
  while (std::feof(pipe) == 0 && std::ferror(pipe) == 0)
    output.append(block.data(), std::fread(block.data(), 1, block.size(), pipe));
  if (pclose(pipe) != 0) return std::nullopt;
  return output;
}

std::vector<std::string> names_in(const std::string& listing) {
  return split(listing, std::string_view("\0", 1));
}

// "aten::_softmax.out", "softmax_", "SoftMaxKernel" and "softmax_kernel" are all "softmax".
std::string key_of(std::string name) {
  if (const std::size_t colon = name.rfind(':'); colon != std::string::npos)
    name.erase(0, colon + 1);
  const std::vector<std::string> words = split(lowercase(name.substr(0, name.find('.'))), "_");
  std::string key = join(words, "");
  for (const std::string_view suffix : {"kernels", "kernel"}) {
    if (key.size() > suffix.size() && key.ends_with(suffix)) key.erase(key.size() - suffix.size());
  }
  return key;
}

std::string key_of_file(const fs::path& file) { return key_of(file.stem().string()); }

struct Source {
  Words imported;  // The keys of all words in its import and include statements.
  Words defined;   // The keys of its Python functions.
};

Source read_source(const fs::path& file) {
  Source source;
  std::ifstream stream(file);
  bool continues = false;
  for (std::string line; std::getline(stream, line);) {
    const std::vector<std::string> words = split(line, kPunctuation);
    const std::string first = words.empty() ? "" : words[0];
    if (first == "def" && words.size() > 1) source.defined.insert(key_of(words[1]));
    if (!continues && first != "import" && first != "from" && first != "include") continue;
    for (const std::string& word : words) source.imported.insert(key_of(word));
    continues = line.ends_with('\\') || ((continues || line.find('(') != std::string::npos) &&
                                         line.find(')') == std::string::npos);
  }
  return source;
}

// The keys of the changed files, of the functions in them, and of every file that imports one.
Words affected_by(const std::vector<std::string>& changed,
                  const std::map<std::string, Source>& sources) {
  Words affected;
  for (const std::string& file : changed) {
    affected.insert(key_of_file(file));
    if (const auto source = sources.find(file); source != sources.end())
      affected.insert(source->second.defined.begin(), source->second.defined.end());
  }
  const auto is_affected = [&](const std::string& key) { return affected.contains(key); };
  for (std::size_t before = 0; before != affected.size();) {
    before = affected.size();
    for (const auto& [file, source] : sources) {
      if (std::ranges::any_of(source.imported, is_affected)) affected.insert(key_of_file(file));
    }
  }
  return affected;
}

}  // namespace

Selection changed_operators(const fs::path& folder, const std::string& revision,
                            const std::vector<std::string>& operators) {
  if (revision.empty() || revision.starts_with('-'))
    throw InputError("--changed-since: '" + revision + "' is no revision");
  const std::optional<std::string> top = git(folder, "rev-parse --show-toplevel");
  if (!top) return {operators, "git finds no checkout at " + folder.string()};
  const fs::path root = top->substr(0, top->size() - 1);
  const auto diff = git(root, "diff --name-only --no-renames -z " + shell_word(revision) + " --");
  const auto tracked = git(root, "ls-files -z");
  const auto untracked = git(root, "ls-files -z --others --exclude-standard");
  if (!diff || !tracked || !untracked)
    return {operators, "git cannot compare with " + revision + "; is the clone shallow?"};

  std::vector<std::string> changed = names_in(*diff);
  std::erase_if(changed, is_prose);
  std::ranges::copy_if(names_in(*untracked), std::back_inserter(changed), is_source);
  if (changed.empty()) return {};
  Words operator_keys;
  for (const std::string& op : operators) operator_keys.insert(key_of(op));
  for (const std::string& file : changed) {
    if (!is_source(file) || !operator_keys.contains(key_of_file(file)))
      return {operators, file + " changed, and is not one operator's own source"};
  }

  std::map<std::string, Source> sources;
  Words file_keys;
  for (const std::string& file : names_in(*tracked + *untracked)) {
    if (!is_source(file)) continue;
    sources[file] = read_source(root / file);
    file_keys.insert(key_of_file(file));
  }
  const Words affected = affected_by(changed, sources);
  Selection selection;
  // An operator without a file of its own could be implemented anywhere.
  std::ranges::copy_if(operators, std::back_inserter(selection.operators),
                       [&](const std::string& op) {
                         return affected.contains(key_of(op)) || !file_keys.contains(key_of(op));
                       });
  return selection;
}

}  // namespace layoutfuzz
