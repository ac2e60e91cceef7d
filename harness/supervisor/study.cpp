#include "harness/supervisor/study.h"

#include <algorithm>
#include <deque>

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

void Study::follow(Runner& runner, Failure failure, Ledger& ledger) const {
  const std::unique_ptr<Domain> domain = make_domain(subject.definition);
  const auto is_known = [&](const Reproducer& finding) { return ledger.covers(finding); };
  for (std::deque<Failure> queue{std::move(failure)}; !queue.empty();) {
    Lead lead{queue.front(), leading_family(queue.front().verdict)};
    std::erase_if(queue.front().verdict.symptoms,
                  [&](const Symptom& symptom) { return family_of(symptom.kind) == lead.family; });
    if (queue.front().verdict.symptoms.empty()) queue.pop_front();
    if (ledger.explains(*domain, lead.failure.input, lead.family) ||
        !ledger.is_worth_study(lead.family, patience))
      continue;
    lead.dtypes = draw.dtypes;
    lead.earlier = [&](std::int64_t back) {
      return back > lead.failure.number ? std::nullopt
                                        : runner.draw(subject, draw, lead.failure.number - back);
    };
    if (runner.settings().device != "cpu") runner.prepare_spare();
    Conclusion conclusion = investigate(runner, subject, lead, shrink_budget, is_known);
    if (conclusion.note) noted(*conclusion.note);
    const bool is_new = conclusion.finding && !is_known(*conclusion.finding);
    if (conclusion.finding) ledger.add(*conclusion.finding);
    if (!is_new) {
      ledger.note_dead_end(lead.family);
      continue;
    }
    found(std::move(*conclusion.finding));
    std::ranges::move(conclusion.others, std::back_inserter(queue));
  }
}

}  // namespace layoutfuzz
