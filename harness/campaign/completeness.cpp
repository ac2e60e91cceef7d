#include "harness/campaign/completeness.h"

#include <algorithm>

#include "harness/campaign/shard.h"
#include "harness/process/interruption.h"
#include "reports/render/digest.h"
#include "support/escape.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

using Digests = std::map<std::string, OperatorDigest>;

// With few cases and many shards, one may be dealt none of an operator's.
bool has_empty_share(const Summary& summary, const std::string& op) {
  if (!summary.plan.contains("shard") || summary.plan["cases"].is_null()) return false;
  const CaseRange share =
      parse_shard(summary.plan["shard"]).share_of(op, summary.plan["cases"].get<std::int64_t>());
  return share.first == share.last;
}

// Why none of the operators was tested; nothing if one was, or none was this shard's to test.
std::optional<std::string> obstacle_to(const std::vector<std::string>& operators,
                                       const Summary& summary, const Digests& digests) {
  std::optional<std::string> obstacle;
  bool is_left_to_other_shards = false;
  for (const std::string& op : operators) {
    const auto digest = digests.find(op);
    if (digest == digests.end()) continue;
    if (digest->second.is_tested()) return std::nullopt;
    if (has_empty_share(summary, op)) {
      is_left_to_other_shards = true;
    } else if (!obstacle ||
               std::ranges::count(digest->second.notes, NoteKind::kBroken, &Note::kind) != 0) {
      obstacle = one_line(digest->second.obstacle(), 400);
    }
  }
  if (obstacle || is_left_to_other_shards) return obstacle;
  return "the target does not have it, or it takes none of --dtypes";
}

}  // namespace

void require_working_tools(const Summary& summary) {
  std::map<std::string, std::int64_t> cases;
  for (const Note& note : summary.notes) {
    if (note.kind == NoteKind::kBroken) cases[note.reason] += note.count;
  }
  const auto worst = std::ranges::max_element(cases, {}, [](const auto& of) { return of.second; });
  const Tally total = summary.total();
  if (worst != cases.end() && !total.has_real_pass() && worst->second > total.of(Outcome::kFailed))
    throw CannotTest("nothing was tested: " + one_line(worst->first, 400));
}

std::optional<std::string> describe_untested_names(const Summary& summary) {
  const Digests digests = digest_operators(summary);
  std::vector<std::string> untested;
  std::string first_obstacle;
  for (const auto& [name, operators] : summary.named) {
    const auto obstacle = obstacle_to(operators, summary, digests);
    if (obstacle && untested.empty()) first_obstacle = *obstacle;
    if (obstacle) untested.push_back(name);
  }
  if (untested.empty()) return std::nullopt;
  return fmt::format("{}{} asked for and not tested: {}", shortened(join(untested), 200),
                     untested.size() == 1 ? " was" : " were", first_obstacle);
}

void require_tested(const Summary& summary) {
  if (interruption() != 0) throw Interrupted();
  if (!summary.finished) {
    throw CannotTest(summary.has_note(NoteKind::kCouldNotTest)
                         ? "there is no answer: an operator could not be tested"
                         : "there is no answer: the deadline passed before all was tested");
  }
  const Digests digests = digest_operators(summary);
  std::vector<std::string> all;
  for (const auto& entry : digests) all.push_back(entry.first);
  if (const auto obstacle = obstacle_to(all, summary, digests))
    throw CannotTest("nothing was tested: " + *obstacle);
  const auto example = std::ranges::find(summary.notes, NoteKind::kExampleRefused, &Note::kind);
  if (example != summary.notes.end())
    throw CannotTest("the example itself was refused: " + one_line(example->reason, 400));
  if (const auto untested = describe_untested_names(summary)) throw CannotTest(*untested);
}

}  // namespace layoutfuzz
