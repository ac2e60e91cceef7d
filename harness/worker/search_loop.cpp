#include "harness/worker/search_loop.h"

#include <algorithm>
#include <chrono>
#include <map>
#include <utility>

#include "harness/steering/compile_budget.h"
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

// Puts the real kernels back, however a request ends.
class CompilingScope {
 public:
  CompilingScope(Host& host, Compiling compiling) : host_(host) { host_.set_compiling(compiling); }
  ~CompilingScope() { host_.set_compiling({}); }
  CompilingScope(const CompilingScope&) = delete;
  CompilingScope& operator=(const CompilingScope&) = delete;

 private:
  Host& host_;
};

class Search {
 public:
  Search(Tester& tester, Steering& steering, Host& host, Board& board, const SearchRequest& request)
      : tester_(tester), steering_(steering), host_(host), board_(board), request_(request) {}

  SearchReply run() && {
    const auto deadline = Clock::now() + std::chrono::duration<double>(request_.seconds);
    const CompilingScope scope(host_, between_cases_);
    std::int64_t number = request_.first;
    for (Clock::time_point started = Clock::now();
         number < request_.last && !reply_.failing && !board_.has_lost_device; ++number) {
      if (number > request_.first && started >= deadline) {
        // A case that is due must wait for time to compile it.
        const bool is_due =
            !request_.draw.is_further_variant(number) && tester_.drawn_call() == nullptr;
        if (is_due || !budget_.owes_cases(request_.draw, number)) break;
        budget_.stop_compiling();
      }
      const Outsize kind = tester_.outsize_of(request_.draw, number);
      run_case(number, kind);
      const Clock::time_point before = std::exchange(started, Clock::now());
      charge(kind, std::chrono::duration<double>(started - before).count());
    }
    reply_.next = number;
    for (auto& entry : notes_) reply_.notes.push_back(std::move(entry.second));
    return std::move(reply_);
  }

 private:
  void run_case(std::int64_t number, Outsize kind) {
    board_.case_number = number;
    board_.expected = 0;
    board_.coverage = {};
    board_.enter(Phase::kHarness);
    use_ = {};
    mode_ = CallMode::kPlain;
    if (number % kGroupSize == 0) steering_.group_seconds = 0;
    if ((is_rationed_ && !budget_.admits(request_.draw, number, kind)) ||
        (request_.steer && !steering_.outsize.allows(kind))) {
      ++board_.tally.steered_past;
      return;
    }
    if (!tester_.draw(request_.draw, number)) {
      board_.tally.count(Outcome::kInvalid, {});
      return add(note_of("", Incident::kNoValidDraw));
    }
    const Expectation expectation = expectation_of(tester_, request_);
    // Now and then such a case still runs: it may hold a bug of another kind too.
    const bool is_sampled = (expectation.families & kFatal) == 0 && scramble(number) % 4 == 0;
    const Call* call = request_.steer ? tester_.drawn_call() : nullptr;
    if ((request_.steer && expectation.is_avoidable && !is_sampled) ||
        (call != nullptr && steering_.is_wasteful(*call, request_.draw, kind, number))) {
      ++board_.tally.steered_past;
      return;
    }
    if (call != nullptr) mode_ = call->mode;
    board_.expected = expectation.families;
    board_.coverage = tester_.coverage();
    std::optional<Verdict> verdict =
        is_rationed_ ? check_rationed(call) : tester_.check(Depth::kFamily);
    if (!verdict) {
      ++board_.tally.steered_past;
      return;
    }
    if (call != nullptr) steering_.refusals.learn(*call, *verdict);
    record(number, std::move(*verdict), expectation.families);
  }

  std::optional<Verdict> check_rationed(const Call* call) {
    const std::optional<Compiling> compiling =
        budget_.choose(request_.draw, mode_, call == nullptr);
    if (!compiling) return std::nullopt;
    std::optional<Verdict> verdict = check(*compiling);
    budget_.note_result(verdict.has_value(),
                        use_.has_compiled && verdict && verdict->outcome != Outcome::kDeclined);
    return verdict;
  }

  // Nothing where the case has no compiled kernel.
  std::optional<Verdict> check(Compiling compiling) {
    const bool has_compiled_to_draw = host_.set_compiling(compiling).has_compiled;
    const std::int64_t calls_before = board_.candidate_calls;
    std::optional<Verdict> verdict;
    try {
      verdict = tester_.check(Depth::kFamily);
    } catch (const NotCompiled&) {
      // A second call follows up a suspicion, which must not be lost.
      if (board_.candidate_calls > calls_before + 1) return check({compiling.allows_generic, true});
    }
    use_ = host_.set_compiling(between_cases_);
    use_.has_compiled = use_.has_compiled || has_compiled_to_draw;
    return verdict;
  }

  void record(std::int64_t number, Verdict verdict, FamilySet expected) {
    board_.tally.count(verdict.outcome, board_.coverage);
    board_.tally.count_arguments(verdict, board_.coverage);
    if (verdict.is_hollow) ++board_.tally.hollow_passes;
    if (use_.has_launched_generic && verdict.outcome != Outcome::kInvalid)
      ++board_.tally.generic_cases;
    if (verdict.in_family(Family::kCrash) != nullptr) board_.has_lost_device = true;
    std::erase_if(verdict.symptoms, [&](const Symptom& symptom) {
      return (expected & family_bit(symptom.family())) != 0;
    });
    if (!verdict.symptoms.empty()) {
      reply_.failing = tester_.current();
      reply_.verdict = std::move(verdict);
    } else if (number == 0 && tester_.has_example() &&
               (verdict.outcome == Outcome::kDeclined || verdict.outcome == Outcome::kInvalid)) {
      add({"", NoteKind::kExampleRefused, reason_with_origin(verdict)});
    } else if (is_inconclusive(verdict.outcome) ||
               (verdict.outcome == Outcome::kPassed && verdict.why != Reason::kNone)) {
      add(note_of("", verdict));
    }
  }

  void charge(Outsize kind, double seconds) {
    steering_.outsize.charge(kind, seconds);
    steering_.streams.charge(mode_, seconds);
    if (kind == Outsize::kNone) steering_.group_seconds += seconds;
    budget_.charge(seconds, use_.has_compiled);
    if (use_.has_compiled) board_.tally.compile_seconds += seconds;
  }

  void add(const Note& note) {
    const auto [entry, is_new] = notes_.try_emplace({note.kind_name(), note.reason}, note);
    if (!is_new) ++entry->second.count;
  }

  Tester& tester_;
  Steering& steering_;
  Host& host_;
  Board& board_;
  const SearchRequest& request_;
  const bool is_rationed_ = request_.steer && request_.draw.rations_compiling();
  // Drawing may call the kernel, to see its results' shapes.
  const Compiling between_cases_{is_rationed_ && request_.draw.allows_generic_kernels()};
  CompileBudget budget_{request_.compile_credit};
  CompilerUse use_;                                            // Of the current case.
  CallMode mode_ = CallMode::kPlain;                           // The same, if it ran.
  std::map<std::pair<std::string, std::string>, Note> notes_;  // By kind and reason.
  SearchReply reply_;
};

}  // namespace

SearchReply search(Tester& tester, Steering& steering, Host& host, Board& board,
                   const SearchRequest& request) {
  return Search(tester, steering, host, board, request).run();
}

Verdict repeat(Tester& tester, Host& host, Board& board, const TrialOptions& options) {
  const auto deadline = Clock::now() + std::chrono::duration<double>(options.seconds);
  const auto ends_it = [&](const Symptom& symptom) {
    return symptom.kind == Kind::kCrash || (options.families & family_bit(symptom.family())) != 0;
  };
  const CompilingScope scope(host, {options.is_generic});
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
