#include "harness/bisect/worktree.h"

#include <sys/wait.h>
#include <unistd.h>

#include "harness/gate/checkout.h"
#include "harness/gate/git.h"
#include "support/errors.h"
#include "support/subprocess.h"
#include "support/text.h"

namespace layoutfuzz {

namespace fs = std::filesystem;

Repository::Repository(const fs::path& folder) {
  const std::optional<fs::path> root = checkout_root(folder);
  if (!root) throw InputError(fmt::format("--repo: {} is no git checkout", folder.string()));
  root_ = fs::canonical(*root);
}

std::string Repository::commit_of(const std::string& revision) const {
  const auto hash =
      git_line(root_, {"rev-parse", "--verify", "--end-of-options", revision + "^{commit}"});
  if (!hash) throw InputError(fmt::format("{} has no commit '{}'", root_.string(), revision));
  return *hash;
}

std::string Repository::describe(const std::string& commit) const {
  return git_line(root_, {"show", "--no-patch", "--no-show-signature", "--format=%h %s", commit})
      .value_or(commit);
}

bool Repository::is_ancestor(const std::string& commit, const std::string& descendant) const {
  return git(root_, {"merge-base", "--is-ancestor", commit, descendant}).has_value();
}

bool Repository::tracks(const fs::path& file) const {
  return git(root_, {"ls-files", "--error-unmatch", "--", file.string()}).has_value();
}

std::vector<std::string> Repository::names_of(const fs::path& file) const {
  const std::optional<std::string> listed =
      git(root_, {"-c", "core.quotePath=false", "log", "--follow", "--diff-filter=AR",
                  "--name-only", "--format=", "--", file.string()});
  return split(listed.value_or(""), "\n");
}

std::vector<std::string> Repository::suspects(const std::string& bad,
                                              const std::vector<std::string>& good) const {
  std::vector<std::string> words{"rev-list", "--bisect-all", bad, "--not"};
  words.insert(words.end(), good.begin(), good.end());
  const std::optional<std::string> listed = git(root_, std::move(words));
  if (!listed) throw InputError("git cannot list the commits before " + bad);
  std::vector<std::string> commits = split(*listed, "\n");
  for (std::string& line : commits) line.resize(bad.size());
  return commits;
}

Worktree::Worktree(const Repository& repository, const std::string& commit)
    : repository_(repository.root()) {
  std::string folder = fs::temp_directory_path() / "layoutfuzz-bisect-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr) throw CannotTest("cannot create " + folder);
  root_ = fs::canonical(folder);
  if (git(repository_, {"worktree", "add", "--detach", "--no-checkout", root_, commit})) return;
  fs::remove_all(root_);
  throw InputError("git cannot add a worktree to " + repository_.string());
}

Worktree::~Worktree() {
  std::error_code ignored;
  git(repository_, {"worktree", "remove", "--force", "--force", root_});
  fs::remove_all(root_, ignored);
}

void Worktree::check_out(const std::string& commit) const {
  if (!git(root_, {"checkout", "--force", "--detach", commit}))
    throw InputError("git cannot check out " + commit);
}

bool Worktree::run(const std::string& command) const {
  const int pid = spawn_process(
      {"sh", "-c", R"(cd "$0" && eval "$1")", root_, command},
      {.descriptors = {{STDOUT_FILENO, STDERR_FILENO}, {STDERR_FILENO, STDERR_FILENO}}});
  int status = -1;
  while (waitpid(pid, &status, 0) < 0 && errno == EINTR) {
  }
  return status == 0;
}

}  // namespace layoutfuzz
