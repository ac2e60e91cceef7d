#include "harness/bisect/commit_test.h"

#include <algorithm>

#include "generators/spec/binding.h"
#include "generators/spec/target_name.h"
#include "harness/gate/checkout.h"
#include "reports/formats/verdict_text.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

namespace fs = std::filesystem;
using Standing = CommitVerdict::Standing;

CommitVerdict standing_of(const Verdict& verdict, const Reproducer& finding) {
  // Whether a stray access crashes or corrupts depends on what lies there.
  const auto is_alike = [&](const Symptom& symptom) { return finding.shows(symptom.family()); };
  if (const auto own = std::ranges::find_if(verdict.symptoms, is_alike);
      own != verdict.symptoms.end())
    return {Standing::kBad, name_of(own->kind)};
  if (!verdict.symptoms.empty())
    return {Standing::kSkipped, "it fails in another way: " + summary_of(verdict.symptoms[0])};
  if (!verdict.has_reached_kernel()) return {Standing::kSkipped, reason_with_origin(verdict)};
  return {Standing::kGood, name_of(verdict.outcome)};
}

}  // namespace

CommitTest::CommitTest(StoredCase stored, const TargetOptions& options,
                       const Repository& repository, const Worktree& worktree, std::string build)
    : stored_(std::move(stored)),
      options_(options),
      repository_(repository),
      worktree_(worktree),
      build_(std::move(build)),
      directory_(fs::current_path()) {
  Settings& settings = stored_.reproducer.settings;
  settings.target = moved(settings.target, true);
  for (std::string& module : settings.imports) module = moved(module, true);
  if (Json& definition = stored_.reproducer.definition; definition.contains("spec")) {
    Json& spec = definition["spec"];
    const auto callable = optional_as<std::string>(spec, "callable", "");
    for_each_named_code(spec,
                        [&](const std::string& code) { return moved(code, code == callable); });
    if (is_collection(settings.target)) settings.preloads = modules_of(spec);
  }
  move_search_path();
  // Python takes a cached file for current if its size and its second are the same.
  settings.env["PYTHONDONTWRITEBYTECODE"] = "1";
  fs::current_path(worktree.root());
}

CommitTest::~CommitTest() {
  std::error_code ignored;
  fs::current_path(directory_, ignored);
}

fs::path CommitTest::in_worktree(const fs::path& path) const {
  fs::path whole = fs::weakly_canonical(directory_ / path);
  if (!is_inside(whole, repository_.root())) return whole;
  return (worktree_.root() / whole.lexically_relative(repository_.root())).lexically_normal();
}

std::string CommitTest::moved(const std::string& code, bool is_under_test) {
  TargetName name = parse_target_name(code);
  const bool is_library = name.scheme == Scheme::kLibrary;
  if (!is_library && (name.scheme == Scheme::kRecorded || !is_python_file(name.source)))
    return code;
  const fs::path today = fs::weakly_canonical(directory_ / expand_home(name.source));
  name.source = is_under_test ? in_worktree(today) : today;
  if (name.source == today || is_library) return name.text();
  if (repository_.tracks(today)) {
    names_[name.source] = repository_.names_of(today);
  } else {
    untracked_.push_back(today);
  }
  return name.text();
}

// An installed copy of the repository's packages must come after the worktree's.
void CommitTest::move_search_path() {
  std::string& path = stored_.reproducer.settings.env["PYTHONPATH"];
  const char* inherited = std::getenv("PYTHONPATH");
  std::vector<std::string> folders;
  for (const char* usual : {"src", "python"}) folders.push_back(worktree_.root() / usual);
  for (const std::string& folder :
       split(fmt::format(".:{}:{}", path, inherited ? inherited : ""), ":"))
    folders.push_back(in_worktree(folder));
  path = join(folders, ":");
}

// Python falls back on another copy of whatever a commit lacks, and that would be tested instead.
std::optional<std::string> CommitTest::foreign_code(const LoadedCode& loaded) {
  for (const auto& [name, file] : loaded.packages) {
    if (is_inside(file, worktree_.root())) {
      own_packages_.insert(name);
    } else if (own_packages_.contains(name) && (loaded.target.empty() || file == loaded.target ||
                                                !is_inside(file, repository_.root()))) {
      return fmt::format("{} would come from {}", name, file.string());
    }
  }
  const auto is_own = [&](const fs::path& file) { return is_inside(file, worktree_.root()); };
  if (std::ranges::any_of(loaded.files, is_own) ||
      is_own(parse_target_name(stored_.reproducer.settings.target).file()))
    return std::nullopt;
  return "the target loads nothing from this repository";
}

CommitVerdict CommitTest::replay() {
  StoredCase stored = stored_;
  const Reproducer& finding = stored.reproducer;
  Replayer replayer(options_, [](const std::string&) {});
  const Survey& survey = replayer.start(finding.settings).survey;
  if (const auto reason = foreign_code(survey.loaded)) return {Standing::kSkipped, *reason};
  if (survey.offered && !is_collection(finding.settings.target) &&
      std::ranges::count(*survey.offered, finding.op) == 0)
    return {Standing::kGood, "it has no such operator"};
  return standing_of(replayer.replay(stored), finding);
}

// A file that has been renamed since is linked to under today's name.
void CommitTest::check_out(const std::string& commit) const {
  for (const auto& [file, names] : names_) fs::remove(file);
  worktree_.check_out(commit);
  for (const fs::path& file : untracked_) {
    fs::create_directories(in_worktree(file).parent_path());
    fs::copy_file(file, in_worktree(file), fs::copy_options::overwrite_existing);
  }
  for (const auto& [file, names] : names_) {
    for (const std::string& name : names) {
      if (fs::exists(file) || !fs::exists(worktree_.root() / name)) continue;
      fs::create_directories(file.parent_path());
      fs::create_symlink(worktree_.root() / name, file);
    }
  }
}

CommitVerdict CommitTest::run(const std::string& commit) {
  check_out(commit);
  if (!build_.empty() && !worktree_.run(build_)) return {Standing::kSkipped, "it does not build"};
  try {
    return replay();
  } catch (const std::runtime_error& error) {
    return {Standing::kSkipped, fmt::format("it does not load: {}", error.what())};
  }
}

}  // namespace layoutfuzz
