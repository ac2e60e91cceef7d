#include "harness/bisect/bisect.h"

#include <array>

#include "harness/bisect/commit_test.h"
#include "harness/process/interruption.h"
#include "support/escape.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

using Standing = CommitVerdict::Standing;

// Skipped commits are spread over all suspects, so after this many the rest are unlikely to load.
constexpr int kMostSkipsInARow = 24;

class Bisection {
 public:
  Bisection(const Repository& repository, CommitTest& test, const Notify& notify)
      : repository_(repository), test_(test), notify_(notify) {}

  // The ends are tested too: were either mistaken, the answer would be its neighbour.
  std::vector<Commit> run(const std::string& first_good, std::string bad) {
    require_bad(bad);
    const CommitVerdict oldest = judge(first_good);
    if (oldest.standing == Standing::kBad)
      throw InputError("--good: the reproducer fails there too; name an earlier commit");
    std::vector<std::string> good{first_good};
    std::set<std::string> skipped;
    // The neighbours of a commit that does not load mostly do not either, so each skip in a row
    // looks twice as far from the middle.
    int skips = 0;
    for (std::size_t distance = 0;;) {
      std::vector<std::string> open = repository_.suspects(bad, good);
      const std::vector<std::string> suspects = open;
      std::erase_if(open,
                    [&](const std::string& each) { return each == bad || skipped.contains(each); });
      if (open.empty() || skips == kMostSkipsInARow) {
        if (oldest.standing == Standing::kSkipped && good.size() == 1)
          throw CannotTest("no commit was seen to pass, and --good was skipped: " + oldest.reason);
        return described(suspects);
      }
      const std::string& commit = open[distance % open.size()];
      const Standing standing = judge(commit).standing;
      distance = standing == Standing::kSkipped ? (2 * distance + 3) % (2 * open.size()) : 0;
      skips = standing == Standing::kSkipped ? skips + 1 : 0;
      if (standing == Standing::kGood) good.push_back(commit);
      if (standing == Standing::kBad) bad = commit;
      if (standing == Standing::kSkipped) skipped.insert(commit);
    }
  }

 private:
  CommitVerdict judge(const std::string& commit) {
    constexpr std::array kWords{"good", "bad", "skip"};
    const CommitVerdict verdict = test_.run(commit);
    if (interruption() != 0) throw Interrupted();
    notify_(fmt::format("{:5}{}  ({})", kWords[static_cast<std::size_t>(verdict.standing)],
                        one_line(repository_.describe(commit), 80), one_line(verdict.reason, 300)));
    return verdict;
  }

  void require_bad(const std::string& commit) {
    const CommitVerdict verdict = judge(commit);
    if (verdict.standing == Standing::kSkipped)
      throw CannotTest("--bad cannot be tested: " + verdict.reason);
    if (verdict.standing == Standing::kGood)
      throw InputError(
          "--bad: the reproducer does not fail there. Only what is committed is tested");
  }

  std::vector<Commit> described(const std::vector<std::string>& hashes) const {
    std::vector<Commit> commits;
    for (const std::string& hash : hashes) commits.push_back({hash, repository_.describe(hash)});
    return commits;
  }

  const Repository& repository_;
  CommitTest& test_;
  const Notify& notify_;
};

}  // namespace

std::vector<Commit> bisect(const TargetOptions& target, const BisectOptions& options,
                           const Notify& notify) {
  if (options.good.empty())
    throw InputError("say with --good which commit does not have the fault");
  StoredCase stored = load_stored_case(options.file, target);
  const Repository repository(options.repository);
  const std::string good = within("--good", [&] { return repository.commit_of(options.good); });
  const std::string bad = within("--bad", [&] { return repository.commit_of(options.bad); });
  if (good == bad || !repository.is_ancestor(good, bad))
    throw InputError(fmt::format("--good: {} does not come before {}", options.good, options.bad));
  if (stored.reproducer.settings.target.starts_with("lib:") && options.build.empty())
    throw InputError("a library has to be built in each commit; say how with --build");
  notify(fmt::format("Bisecting {} commits. This runs the code of each that is tried",
                     repository.suspects(bad, {good}).size()));
  const Worktree worktree(repository, bad);
  CommitTest test(std::move(stored), target, repository, worktree, options.build);
  return Bisection(repository, test, notify).run(good, bad);
}

}  // namespace layoutfuzz
