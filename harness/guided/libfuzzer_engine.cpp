#include "harness/guided/libfuzzer_engine.h"

#include "harness/guided/guided_search.h"
#include "harness/process/runtimes.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

// A turn to another operator costs a new worker and a replay of the corpus.
constexpr double kTurnSeconds = 5;

}  // namespace

void LibFuzzerEngine::check(const std::vector<Subject>& subjects) const {
  if (!libfuzzer_runtime()) {
    throw CannotTest(
        "this layoutfuzz was built without libFuzzer; install clang and its runtime libraries "
        "(on Debian and Ubuntu: clang libclang-rt-dev), and build it again");
  }
  for (const Subject& subject : subjects) {
    if (!subject.is_tensor_operator())
      throw InputError("--engine libfuzzer takes only tensor operators, unlike " + subject.name());
  }
}

void LibFuzzerEngine::install(Runner& runner, const std::vector<Subject>& subjects,
                              CampaignOptions& campaign) const {
  const auto search = std::make_shared<GuidedSearch>(
      options_.corpus.empty() ? campaign.out / "corpus" : options_.corpus, subjects,
      campaign.budget);
  campaign.search = std::bind_front(&GuidedSearch::search, search);
  if (subjects.size() > 1) campaign.budget.longest_slice = kTurnSeconds;
  if (!options_.minimises_corpus) return;
  for (const Subject& subject : subjects) {
    const Pruning pruning = search->minimise(runner, subject, campaign.draw);
    notify_(fmt::format("Kept {} of the {} inputs of {}", pruning.after, pruning.before,
                        subject.name()));
  }
}

}  // namespace layoutfuzz
