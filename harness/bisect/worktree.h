// A git worktree of our own, so that the user's files and branch stay as they are.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace layoutfuzz {

// Each function throws an InputError that names what git refused.
class Repository {
 public:
  // Any folder inside it will do.
  explicit Repository(const std::filesystem::path& folder);

  const std::filesystem::path& root() const { return root_; }
  // The full hash.
  std::string commit_of(const std::string& revision) const;
  // Its short hash and subject.
  std::string describe(const std::string& commit) const;
  bool is_ancestor(const std::string& commit, const std::string& descendant) const;
  bool tracks(const std::filesystem::path& file) const;
  // The paths that a file has had, from the root, and the latest first.
  std::vector<std::string> names_of(const std::filesystem::path& file) const;
  // Those that `bad` contains and no good one does. The first halves them best.
  std::vector<std::string> suspects(const std::string& bad,
                                    const std::vector<std::string>& good) const;

 private:
  std::filesystem::path root_;
};

class Worktree {
 public:
  Worktree(const Repository& repository, const std::string& commit);
  ~Worktree();
  Worktree(const Worktree&) = delete;
  Worktree& operator=(const Worktree&) = delete;

  const std::filesystem::path& root() const { return root_; }
  // Untracked files stay, so that a build can be incremental.
  void check_out(const std::string& commit) const;
  // Runs a shell command in the root, with its output on our standard error.
  bool run(const std::string& command) const;

 private:
  std::filesystem::path repository_;
  std::filesystem::path root_;
};

}  // namespace layoutfuzz
