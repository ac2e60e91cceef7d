#include "tools/cli/engine_options.h"

#include "harness/guided/guided_search.h"
#include "harness/process/runtimes.h"
#include "support/text.h"
#include "tools/cli/terminal.h"

namespace layoutfuzz {
namespace {

// A turn to another operator costs a new worker and a replay of the corpus.
constexpr double kTurnSeconds = 5;

}  // namespace

void EngineOptions::declare(Subcommand& command) {
  command.option("--engine", "random|libfuzzer",
                 "Draw cases from the seed (the default), or let coverage guide them",
                 [this](const std::string& text) {
                   if (text != "random" && text != "libfuzzer")
                     throw InputError("expected random or libfuzzer, not '" + text + "'");
                   is_guided_ = text == "libfuzzer";
                 });
  command.option("--corpus", "DIR",
                 "libFuzzer's inputs, read first and added to (default: corpus in --out)",
                 [this](const std::string& text) { corpus_ = text; });
  command.flag("--minimise-corpus", "First remove the inputs that add no coverage", minimises_);
}

void EngineOptions::check(const std::vector<Subject>& subjects) const {
  if (!is_guided_) {
    if (corpus_.empty() && !minimises_) return;
    throw InputError("--corpus and --minimise-corpus need --engine libfuzzer");
  }
  if (!libfuzzer_runtime()) {
    throw CannotTest(
        "this layoutfuzz was built without libFuzzer; install clang and its runtime libraries "
        "(on Debian and Ubuntu: clang libclang-rt-dev), and build it again");
  }
  for (const Subject& subject : subjects) {
    if (!subject.definition.contains("spec"))
      throw InputError("--engine libfuzzer takes only tensor operators, unlike " + subject.name);
  }
}

void EngineOptions::apply(Runner& runner, const std::vector<Subject>& subjects,
                          CampaignOptions& campaign) const {
  if (!is_guided_) return;
  const auto search =
      std::make_shared<GuidedSearch>(corpus_.empty() ? campaign.out / "corpus" : corpus_, subjects);
  campaign.search = std::bind_front(&GuidedSearch::search, search);
  if (subjects.size() > 1) campaign.budget.longest_slice = kTurnSeconds;
  if (!minimises_) return;
  for (const Subject& subject : subjects) {
    const Pruning pruning = search->minimise(runner, subject, campaign.draw);
    print_notice(
        fmt::format("Kept {} of the {} inputs of {}", pruning.after, pruning.before, subject.name));
  }
}

}  // namespace layoutfuzz
