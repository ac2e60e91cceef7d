#include "harness/worker/search_loop.h"

#include <algorithm>
#include <chrono>
#include <map>

#include "generators/domain/domain.h"
#include "reports/formats/summary.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

using Clock = std::chrono::steady_clock;

constexpr FamilySet kFatal = family_bit(Kind::kCrash) | family_bit(Kind::kTimeout);

struct Expectation {
  FamilySet families = 0;
  bool is_avoidable = false;  // False when every case meets the trigger.
};

Expectation expectation_of(Tester& tester, const SearchRequest& request) {
  Expectation expectation;
  for (const KnownFault& fault : request.known) {
    if (!tester.may_meet(fault.trigger)) continue;
    expectation.families |= family_bit(fault.family);
    const bool is_always_met =
        fault.trigger == kAnyInput || fault.trigger == "call: after_earlier_call";
    expectation.is_avoidable = expectation.is_avoidable || !is_always_met;
  }
  return expectation;
}

}  // namespace

Json search(Tester& tester, Board& board, const SearchRequest& request) {
  const auto deadline = Clock::now() + std::chrono::duration<double>(request.seconds);
  std::map<std::pair<std::string, std::string>, std::int64_t> notes;
  Json reply = Json::object();
  std::int64_t number = request.first;
  for (; number < request.last && reply.empty() &&
         (number == request.first || Clock::now() < deadline);
       ++number) {
    board.case_number = number;
    board.expected = 0;
    board.coverage = {};
    board.enter(Phase::kHarness);
    if (!tester.draw(request.draw, number)) {
      board.tally.count(Outcome::kInvalid, {});
      ++notes[{name_of(Outcome::kInvalid), "no draw met the spec within --max-elements"}];
      continue;
    }
    const Expectation expectation = expectation_of(tester, request);
    // Now and then such a case still runs: it may hold a bug of another kind too.
    const bool is_sampled = (expectation.families & kFatal) == 0 && scramble(number) % 4 == 0;
    if (request.steer && expectation.is_avoidable && !is_sampled) {
      ++board.tally.steered_past;
      continue;
    }
    board.expected = expectation.families;
    board.coverage = tester.coverage();
    Verdict verdict = tester.check(Depth::kFamily);
    board.tally.count(verdict.outcome, board.coverage);
    if (verdict.is_hollow) ++board.tally.hollow_passes;
    const bool lost_device = verdict.in_family(Kind::kCrash) != nullptr;
    std::erase_if(verdict.symptoms, [&](const Symptom& symptom) {
      return (expectation.families & family_bit(family_of(symptom.kind))) != 0;
    });
    if (!verdict.symptoms.empty())
      reply = {{"case", tester.current()}, {"verdict", to_json(verdict)}};
    if (lost_device) reply["spent"] = true;
    if (number == 0 && tester.has_example() &&
        (verdict.outcome == Outcome::kDeclined || verdict.outcome == Outcome::kInvalid)) {
      ++notes[{kExampleRefusedNote, verdict.reason_with_origin()}];
    } else if (verdict.outcome > Outcome::kFailed ||
               (verdict.outcome == Outcome::kPassed && !verdict.reason.empty())) {
      verdict.reason = gist_of(verdict.reason);
      ++notes[{verdict.is_broken ? kBrokenNote : name_of(verdict.outcome),
               verdict.reason_with_origin()}];
    }
  }
  reply["next"] = number;
  reply["notes"] = Json::array();
  for (const auto& [note, count] : notes)
    reply["notes"].push_back({{"kind", note.first}, {"reason", note.second}, {"count", count}});
  return reply;
}

Json repeat(Tester& tester, Board& board, const TrialRequest& request) {
  const auto deadline = Clock::now() + std::chrono::duration<double>(request.seconds);
  const auto ends_it = [&](const Symptom& symptom) {
    return symptom.kind == Kind::kCrash ||
           (request.families & family_bit(family_of(symptom.kind))) != 0;
  };
  Verdict verdict;
  board.tries = 0;
  do {
    ++board.tries;
    verdict = tester.check(request.full ? Depth::kFull : Depth::kFamily);
  } while (board.tries < request.tries && std::ranges::none_of(verdict.symptoms, ends_it) &&
           Clock::now() < deadline);
  return {{"verdict", to_json(verdict)}, {"spent", verdict.in_family(Kind::kCrash) != nullptr}};
}

}  // namespace layoutfuzz
