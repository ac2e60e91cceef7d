#include "harness/worker/search_loop.h"

#include <algorithm>
#include <chrono>
#include <map>

#include "generators/domain.h"

namespace layoutfuzz {
namespace {

constexpr FamilySet kFatal = family_bit(Kind::kCrash) | family_bit(Kind::kTimeout);

// The first line, with numbers blanked so that one cause makes one note.
std::string gist_of(const std::string& reason) {
  std::string gist;
  for (const char letter :
       std::string_view(reason).substr(0, std::min<std::size_t>(reason.find('\n'), 160))) {
    const bool starts_number =
        std::isdigit(static_cast<unsigned char>(letter)) != 0 &&
        (gist.empty() || std::isalnum(static_cast<unsigned char>(gist.back())) == 0);
    if (!starts_number) {
      gist += letter;
    } else if (!gist.ends_with('#')) {
      gist += '#';
    }
  }
  return gist;
}

struct Expectation {
  FamilySet families = 0;
  bool is_avoidable = false;  // False when every case meets the trigger.
};

Expectation expectation_of(Engine& engine, const SearchRequest& request) {
  Expectation expectation;
  for (const KnownFault& fault : request.known) {
    if (!engine.may_meet(fault.trigger)) continue;
    expectation.families |= family_bit(fault.family);
    const bool is_always_met =
        fault.trigger == kAnyInput || fault.trigger == "call: after_earlier_call";
    expectation.is_avoidable = expectation.is_avoidable || !is_always_met;
  }
  return expectation;
}

}  // namespace

Json search(Engine& engine, Board& board, const SearchRequest& request) {
  using Clock = std::chrono::steady_clock;
  const auto deadline = Clock::now() + std::chrono::duration<double>(request.seconds);
  std::map<std::pair<Outcome, std::string>, std::int64_t> notes;
  Json reply = Json::object();
  std::int64_t number = request.first;
  for (; number < request.last && reply.empty() &&
         (number == request.first || Clock::now() < deadline);
       ++number) {
    board.case_number = number;
    board.expected = 0;
    board.enter(Phase::kHarness);
    if (!engine.draw(request.draw, number)) {
      board.tally.count(Outcome::kInvalid, {});
      ++notes[{Outcome::kInvalid, "no draw met the spec within --max-elements"}];
      continue;
    }
    const Expectation expectation = expectation_of(engine, request);
    // Now and then such a case still runs: it may hold a bug of another kind too.
    const bool is_sampled = (expectation.families & kFatal) == 0 && scramble(number) % 4 == 0;
    if (request.steer && expectation.is_avoidable && !is_sampled) {
      ++board.tally.steered_past;
      continue;
    }
    board.expected = expectation.families;
    board.coverage = engine.coverage();
    Verdict verdict = engine.check(Depth::kFamily);
    board.tally.count(verdict.outcome, board.coverage);
    const bool lost_device = verdict.in_family(Kind::kCrash) != nullptr;
    std::erase_if(verdict.symptoms, [&](const Symptom& symptom) {
      return (expectation.families & family_bit(family_of(symptom.kind))) != 0;
    });
    if (!verdict.symptoms.empty())
      reply = {{"case", engine.current()}, {"verdict", to_json(verdict)}};
    if (lost_device) reply["spent"] = true;
    if (verdict.outcome > Outcome::kFailed ||
        (verdict.outcome == Outcome::kPassed && !verdict.reason.empty()))
      ++notes[{verdict.outcome, gist_of(verdict.reason)}];
  }
  reply["next"] = number;
  reply["notes"] = Json::array();
  for (const auto& [note, count] : notes)
    reply["notes"].push_back(
        {{"kind", name_of(note.first)}, {"reason", note.second}, {"count", count}});
  return reply;
}

}  // namespace layoutfuzz
