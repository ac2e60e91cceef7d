#include "harness/supervisor/study.h"

#include <algorithm>

#include "generators/text.h"

namespace layoutfuzz {
namespace {

std::int64_t tries_to_repeat(const Reproducer& finding) {
  if (finding.failures >= finding.runs) return 1;
  return std::min<std::int64_t>(1000, 10 * finding.runs / (finding.failures + 1));
}

}  // namespace

Verdict check_again(Runner& runner, const Subject& subject, const Json& input,
                    const Reproducer& stored, bool full) {
  if (input.contains("before")) runner.refresh();
  Verdict verdict;
  for (std::int64_t turn = 0; turn < tries_to_repeat(stored) && verdict.symptoms.empty(); ++turn)
    verdict = runner.check(subject, input, full, runner.settings().timeout);
  return verdict;
}

Outcome Study::follow(Runner& runner, Failure failure, Ledger& ledger) const {
  std::deque<Failure> others;
  const Outcome outcome = follow_families(runner, std::move(failure), ledger, others);
  for (; !others.empty(); others.pop_front())
    follow_families(runner, others.front(), ledger, others);
  return outcome;
}

Outcome Study::follow_families(Runner& runner, Failure failure, Ledger& ledger,
                               std::deque<Failure>& others) const {
  Outcome gravest = Outcome::kNotExercised;
  while (!failure.verdict.symptoms.empty()) {
    const Kind family = leading_family(failure.verdict);
    gravest = std::min(gravest, follow_lead(runner, {failure, family}, ledger, others));
    std::erase_if(failure.verdict.symptoms,
                  [&](const Symptom& symptom) { return family_of(symptom.kind) == family; });
  }
  return gravest;
}

Outcome Study::follow_lead(Runner& runner, Lead lead, Ledger& ledger,
                           std::deque<Failure>& others) const {
  if (ledger.explains(*make_domain(subject.definition), lead.failure.input, lead.family))
    return Outcome::kFailed;
  if (!ledger.is_worth_study(lead.family, patience)) {
    if (std::ranges::count(ledger.known(), lead.family, &KnownFault::family) != 0)
      return Outcome::kFailed;
    noted({subject.name, name_of(Outcome::kNotExercised),
           concat("a seeming ", name_of(lead.family),
                  " was passed over, as earlier ones led to no finding"),
           1});
    return Outcome::kNotExercised;
  }
  lead.dtypes = draw.dtypes;
  lead.earlier = [&](std::int64_t back) {
    return back > lead.failure.number ? std::nullopt
                                      : runner.draw(subject, draw, lead.failure.number - back);
  };
  if (runner.settings().device != "cpu") runner.prepare_spare();
  const auto is_known = [&](const Reproducer& finding) { return ledger.covers(finding); };
  Conclusion conclusion = investigate(runner, subject, lead, shrink_budget, is_known);
  if (conclusion.note) noted(*conclusion.note);
  const bool is_new = conclusion.finding && !is_known(*conclusion.finding);
  if (!is_new) ledger.note_dead_end(lead.family);
  if (!conclusion.finding) {
    const bool is_platforms =
        conclusion.note && conclusion.note->kind == name_of(Outcome::kPlatformDifference);
    return is_platforms ? Outcome::kPlatformDifference : Outcome::kNotExercised;
  }
  ledger.add(*conclusion.finding);
  if (is_new) {
    found(std::move(*conclusion.finding));
    std::ranges::move(conclusion.others, std::back_inserter(others));
  }
  return Outcome::kFailed;
}

}  // namespace layoutfuzz
