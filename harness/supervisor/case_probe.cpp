#include "harness/supervisor/case_probe.h"

#include <algorithm>

#include "generators/text.h"

namespace layoutfuzz {

bool CaseProbe::fails(const Json& candidate) {
  const std::string text = dump_json(candidate);
  const std::uint64_t key = stable_hash(text);
  if (const auto known = answers_.find(key); known != answers_.end()) return known->second;
  if (exhausted()) return false;
  // A huge case takes seconds to try, and one that will not shrink would hold up the campaign.
  budget_ -= 1 + std::min<std::int64_t>(std::ssize(text) >> 20, 15);
  for (int turn = 0; turn < conditions_.tries; ++turn) {
    if (conditions_.needs_fresh) runner_.refresh();
    const Verdict verdict = runner_.check(subject_, candidate, false, conditions_.timeout);
    if (verdict.in_family(conditions_.family) != nullptr) return answers_[key] = true;
    const auto is_noted = [&](const Failure& other) {
      return other.verdict.in_family(family_of(verdict.symptoms[0].kind)) != nullptr;
    };
    if (!verdict.symptoms.empty() && std::ranges::none_of(others_, is_noted))
      others_.push_back({candidate, verdict});
    if (verdict.in_family(Kind::kWrongValue) != nullptr ||
        verdict.in_family(Kind::kStrayWrite) != nullptr)
      last_mild_ = {candidate, verdict};
  }
  return answers_[key] = false;
}

std::optional<Json> CaseProbe::complete(const Json& candidate) {
  return runner_.complete(subject_, candidate);
}

void CaseProbe::assume_failing(const Json& candidate) {
  answers_[stable_hash(dump_json(candidate))] = true;
}

}  // namespace layoutfuzz
