// Replays a reproducer on the code of one commit.
#pragma once

#include <map>
#include <set>

#include "harness/bisect/worktree.h"
#include "harness/replay/stored_case.h"

namespace layoutfuzz {

struct CommitVerdict {
  enum class Standing : std::uint8_t { kGood, kBad, kSkipped };
  Standing standing = Standing::kSkipped;
  std::string reason;  // For people.
};

// The kernel comes from the worktree. Its reference and builders stay as they are today, where the
// reproducer names them by file. While this lives, the worktree is the working directory.
class CommitTest {
 public:
  CommitTest(StoredCase stored, const TargetOptions& options, const Repository& repository,
             const Worktree& worktree, std::string build);
  ~CommitTest();
  CommitTest(const CommitTest&) = delete;
  CommitTest& operator=(const CommitTest&) = delete;

  CommitVerdict run(const std::string& commit);

 private:
  std::filesystem::path in_worktree(const std::filesystem::path& path) const;
  std::string moved(const std::string& code, bool is_under_test);
  void move_search_path();
  std::optional<std::string> foreign_code(const LoadedCode& loaded);
  void check_out(const std::string& commit) const;
  CommitVerdict replay();

  StoredCase stored_;
  const TargetOptions& options_;
  const Repository& repository_;
  const Worktree& worktree_;
  std::string build_;
  std::filesystem::path directory_;                                  // The user's.
  std::vector<std::filesystem::path> untracked_;                     // Wrappers that no commit has.
  std::map<std::filesystem::path, std::vector<std::string>> names_;  // Of files in the worktree.
  std::set<std::string> own_packages_;  // Those that some commit was seen to provide.
};

}  // namespace layoutfuzz
