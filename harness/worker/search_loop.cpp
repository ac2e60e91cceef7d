#include "harness/worker/search_loop.h"

#include <algorithm>
#include <chrono>
#include <map>
#include <utility>

#include "reports/formats/verdict_text.h"

namespace layoutfuzz {
namespace {

using Clock = std::chrono::steady_clock;

constexpr FamilySet kFatal = family_bit(Family::kCrash) | family_bit(Family::kTimeout);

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
        fault.trigger.empty() || fault.trigger.is_only(Property::kAfterEarlierCall);
    expectation.is_avoidable = expectation.is_avoidable || !is_always_met;
  }
  return expectation;
}

}  // namespace

SearchReply search(Tester& tester, Steering& steering, Board& board, const SearchRequest& request) {
  const auto deadline = Clock::now() + std::chrono::duration<double>(request.seconds);
  std::map<std::pair<std::string, std::string>, Note> notes;  // By kind and reason.
  const auto add = [&](const Note& note) {
    const auto [entry, is_new] = notes.try_emplace({note.kind_name(), note.reason}, note);
    if (!is_new) ++entry->second.count;
  };
  SearchReply reply;
  std::int64_t number = request.first;
  Outsize kind = Outsize::kNone;
  Clock::time_point started = Clock::now();
  const auto finish_case = [&] {
    const Clock::time_point before = std::exchange(started, Clock::now());
    const double seconds = std::chrono::duration<double>(started - before).count();
    steering.outsize.charge(kind, seconds);
    if (kind == Outsize::kNone) steering.group_seconds += seconds;
    ++number;
  };
  for (; number < request.last && !reply.failing && !board.has_lost_device &&
         (number == request.first || started < deadline);
       finish_case()) {
    board.case_number = number;
    board.expected = 0;
    board.coverage = {};
    board.enter(Phase::kHarness);
    if (number % kGroupSize == 0) steering.group_seconds = 0;
    kind = tester.outsize_of(request.draw, number);
    if (request.steer && !steering.outsize.allows(kind)) {
      ++board.tally.steered_past;
      continue;
    }
    if (!tester.draw(request.draw, number)) {
      board.tally.count(Outcome::kInvalid, {});
      add(note_of("", Incident::kNoValidDraw));
      continue;
    }
    const Expectation expectation = expectation_of(tester, request);
    // Now and then such a case still runs: it may hold a bug of another kind too.
    const bool is_sampled = (expectation.families & kFatal) == 0 && scramble(number) % 4 == 0;
    const Call* call = request.steer ? tester.drawn_call() : nullptr;
    if ((request.steer && expectation.is_avoidable && !is_sampled) ||
        (call != nullptr && steering.is_wasteful(*call, request.draw, kind, number))) {
      ++board.tally.steered_past;
      continue;
    }
    board.expected = expectation.families;
    board.coverage = tester.coverage();
    Verdict verdict = tester.check(Depth::kFamily);
    if (call != nullptr) steering.refusals.learn(*call, verdict);
    board.tally.count(verdict.outcome, board.coverage);
    board.tally.count_arguments(verdict, board.coverage);
    if (verdict.is_hollow) ++board.tally.hollow_passes;
    if (verdict.in_family(Family::kCrash) != nullptr) board.has_lost_device = true;
    std::erase_if(verdict.symptoms, [&](const Symptom& symptom) {
      return (expectation.families & family_bit(symptom.family())) != 0;
    });
    if (!verdict.symptoms.empty()) {
      reply.failing = tester.current();
      reply.verdict = std::move(verdict);
    } else if (number == 0 && tester.has_example() &&
               (verdict.outcome == Outcome::kDeclined || verdict.outcome == Outcome::kInvalid)) {
      add({"", NoteKind::kExampleRefused, reason_with_origin(verdict)});
    } else if (is_inconclusive(verdict.outcome) ||
               (verdict.outcome == Outcome::kPassed && verdict.why != Reason::kNone)) {
      add(note_of("", verdict));
    }
  }
  reply.next = number;
  for (auto& entry : notes) reply.notes.push_back(std::move(entry.second));
  return reply;
}

Verdict repeat(Tester& tester, Board& board, const TrialOptions& options) {
  const auto deadline = Clock::now() + std::chrono::duration<double>(options.seconds);
  const auto ends_it = [&](const Symptom& symptom) {
    return symptom.kind == Kind::kCrash || (options.families & family_bit(symptom.family())) != 0;
  };
  Verdict verdict;
  board.tries = 0;
  do {
    ++board.tries;
    verdict = tester.check(options.full ? Depth::kFull : Depth::kFamily);
  } while (board.tries < options.tries && std::ranges::none_of(verdict.symptoms, ends_it) &&
           Clock::now() < deadline);
  if (verdict.in_family(Family::kCrash) != nullptr) board.has_lost_device = true;
  return verdict;
}

}  // namespace layoutfuzz
