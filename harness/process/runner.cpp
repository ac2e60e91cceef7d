#include "harness/process/runner.h"

#include "harness/process/deadline.h"
#include "harness/process/interruption.h"
#include "harness/protocol/could_not_run.h"
#include "support/stopwatch.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

// Shrinking a crash loses a worker at every other step, so several load at once.
constexpr std::size_t kSparesForCrashes = 3;
// A worker that is killed this often on one case has that case to thank for it.
constexpr int kMostKills = 3;
// A call that has lasted this share of the deadline when that passes may be a hang.
constexpr double kSuspiciousShare = 0.25;

// A death outside the candidate is a note against PyTorch, never the candidate's crash.
Verdict verdict_of(const Death& death) {
  if (!death.is_candidates()) {
    if (death.phase == Phase::kCompiling)
      return Verdict::noted(Outcome::kNotExercised,
                            fmt::format("{}the compiler {}", kCouldNotRun, death.cause));
    const char* who = death.phase == Phase::kReference ? "the reference "
                      : death.phase == Phase::kNative  ? "native PyTorch "
                      : death.phase == Phase::kShaping ? "the forward pass "
                                                       : "the worker, between calls, ";
    return Verdict::noted(Outcome::kInvalid, who + death.cause);
  }
  Verdict verdict;
  verdict.add({.kind = death.ending == Demise::kTimedOut ? Kind::kTimeout : Kind::kCrash,
               .summary = "the kernel " + death.cause,
               .log = death.log});
  return verdict;
}

bool is_readable(const Subject& subject, const Json& input) {
  try {
    make_domain(subject.definition)->size(input);
    return true;
  } catch (const InputError&) {
    return false;
  }
}

Note leak_note(const Subject& subject) {
  return {subject.name, "leak", "a worker outgrew the memory limit and was replaced", 1};
}

}  // namespace

WorkerProcess& Runner::worker() {
  for (int kills = 1;; ++kills) {
    if (!worker_) {
      if (spares_.empty()) spares_.push_back(launcher_.launch(device_));
      worker_ = std::move(spares_.front());
      spares_.pop_front();
    }
    try {
      worker_->wait_until_ready(supervision_);
      return *worker_;
    } catch (const KilledWhileLoading&) {
      retire();
      spares_.clear();
      if (kills == kMostKills) throw;
    } catch (const CannotTest&) {
      retire();
      throw;
    }
  }
}

void Runner::retire() {
  worker_.reset();
  defined_.clear();
}

void Runner::refresh() {
  if (worker_ && worker_->board().candidate_calls > 0) retire();
}

void Runner::warm_up() {
  if (!lost_in_search_) worker();
}

void Runner::prepare_spare(std::size_t count) {
  while (launcher_.can_fork() && spares_.size() < count && seconds_left(Stage::kSearching) > 0)
    spares_.push_back(launcher_.launch(device_));
}

Json Runner::describe(const std::vector<std::string>& base_names) {
  Reply reply =
      worker().ask({{"action", "describe"}, {"base_names", base_names}}, settings().timeout);
  if (const auto* death = std::get_if<Death>(&reply))
    throw CannotTest("the worker " + death->cause + "\n" + death->log);
  return std::get<Json>(std::move(reply));
}

Reply Runner::ask(const Subject& subject, Json request, double timeout, SearchResult* counts) {
  if (counts == nullptr && seconds_left() <= 0) throw OutOfTime();
  Board& board = worker().board();
  request["op"] = subject.name;
  if (!defined_.contains(subject.name)) request["definition"] = subject.definition;
  board.expected = 0;
  if (counts != nullptr) board.tally = {};
  const std::int64_t calls_before = board.candidate_calls;
  const std::int64_t first_case = board.case_number;
  Supervision supervision = supervision_;
  if (counts == nullptr) supervision.is_overdue = nullptr;
  const auto is_fresh = [&] { return calls_before == 0 && board.case_number == first_case; };
  Reply reply;
  std::optional<Note> breakdown;
  try {
    reply = worker_->ask(request, timeout, supervision);
  } catch (const std::runtime_error& error) {
    // A kernel's wild write can corrupt the harness, so only a fresh worker's error is believed.
    // A guided search never comes back to the same case.
    const bool has_just_called = counts == nullptr && board.candidate_calls > calls_before;
    if ((is_fresh() && !has_just_called) || subject.definition.contains("guide")) {
      if (dynamic_cast<const InputError*>(&error) != nullptr) throw;  // The worker goes on.
      lost_in_search_ = false;
      retire();
      throw;
    }
    if (counts == nullptr && !is_fresh()) {
      retire();
      return ask(subject, std::move(request), timeout);
    }
    reply = Death{Phase::kHarness, Demise::kAbandoned, fmt::format("broke down: {}", error.what())};
    breakdown = {subject.name, "unconfirmed", "a worker " + std::get<Death>(reply).cause, 1};
  } catch (...) {
    lost_in_search_ = false;
    retire();
    throw;
  }
  was_fresh_ = is_fresh();
  defined_.insert(subject.name);
  last_tries_ = board.tries;
  candidate_calls_ += board.candidate_calls - calls_before;
  if (counts != nullptr) {
    *counts = {.next = board.case_number + 1, .tally = board.tally};
    if (breakdown) counts->notes.push_back(std::move(*breakdown));
    last_expected_ = board.expected;
    last_coverage_ = board.coverage;
  }
  if (std::holds_alternative<Death>(reply) || std::get<Json>(reply).value("spent", false)) {
    retire();
  } else if (worker_->exceeds(supervision_.memory_limit)) {
    if (counts != nullptr) counts->notes.push_back(leak_note(subject));
    retire();
  }
  const auto* death = std::get_if<Death>(&reply);
  if (counts == nullptr && death != nullptr && death->ending == Demise::kLate) throw OutOfTime();
  return reply;
}

SearchResult Runner::search(const Subject& subject, const SearchRequest& request) {
  Json message = to_json(request);
  message["action"] = "search";
  warm_up();
  const Stopwatch clock;
  worker().board().case_number = request.first;
  SearchResult result;
  const Reply reply = ask(subject, std::move(message), timeout(), &result);
  const auto* death = std::get_if<Death>(&reply);
  if (death != nullptr) account_for(*death, subject, request, result);
  result.seconds = clock.seconds() - result.waited;
  lost_in_search_ = !worker_;
  // Under --cases, a known crash comes back again and again.
  if (!worker_ && !request.steer && !is_on_cpu()) prepare_spare(kSparesForCrashes);
  if (death != nullptr) return result;
  const Json& json = std::get<Json>(reply);
  result.next = json.at("next");
  for (const Json& note : json.at("notes"))
    result.notes.push_back({subject.name, note.at("kind"), note.at("reason"), note.at("count")});
  if (!json.contains("case")) return result;
  std::optional<Json> input = json["case"];
  if (!is_readable(subject, *input)) {  // The kernel wrote over the worker's own copy of it.
    refresh();
    input = draw(subject, request.draw, result.next - 1);
  }
  if (input)
    result.failure = {std::move(*input), verdict_from_json(json["verdict"]), result.next - 1,
                      last_coverage_};
  return result;
}

// A worker that fills up over many calls has a leak, which is no fault of the last one.
bool Runner::is_leak(const Death& death) const {
  return death.ending == Demise::kOutOfMemory && !was_fresh_;
}

bool Runner::was_killed_by_chance(const Death& death, std::int64_t number) {
  if (death.ending != Demise::kKilled) return false;
  kills_ = std::exchange(killed_at_, number) == number ? kills_ + 1 : 1;
  return kills_ < kMostKills;
}

void Runner::account_for(const Death& death, const Subject& subject, const SearchRequest& request,
                         SearchResult& result) {
  const auto leave_uncounted_cases_open = [&] {
    const Tally& tally = result.tally;
    result.next = request.first + tally.cases + tally.steered_past + tally.of(Outcome::kInvalid);
  };
  if (is_leak(death) || death.ending == Demise::kAbandoned || death.ending == Demise::kLate ||
      was_killed_by_chance(death, result.next - 1)) {
    leave_uncounted_cases_open();
    result.leaves_doubt = death.ending == Demise::kLate && death.phase == Phase::kCandidate &&
                          death.waited > kSuspiciousShare * deadline_seconds();
    if (is_leak(death)) {
      result.notes.push_back(leak_note(subject));
    } else if (result.leaves_doubt) {
      result.notes.push_back({subject.name, "slow", "a call had not returned by the deadline", 1});
    } else if (death.phase == Phase::kCompiling && death.ending != Demise::kKilled) {
      result.notes.push_back({subject.name, "slow", "compiling was cut short to keep to time", 1});
    }
    return;
  }
  Verdict verdict = verdict_of(death);
  if (death.is_candidates()) result.waited = death.waited;
  if (!verdict.symptoms.empty() && (last_expected_ & family_bit(verdict.symptoms[0].kind)) == 0) {
    try {
      if (auto input = draw(subject, request.draw, result.next - 1)) {
        result.failure = {std::move(*input), verdict, result.next - 1, last_coverage_};
      } else {
        verdict = Verdict::noted(Outcome::kNotExercised, "a failing case could not be drawn again");
      }
    } catch (const OutOfTime&) {
      result.leaves_doubt = true;
      return leave_uncounted_cases_open();
    }
  }
  result.tally.count(verdict.outcome, last_coverage_);
  if (verdict.symptoms.empty())
    result.notes.push_back({subject.name, name_of(verdict.outcome), verdict.reason, 1});
}

// A worker that was killed, or that earlier calls had filled up, says nothing about this request.
Reply Runner::ask_again_if_lost(const Subject& subject, const Json& request, double timeout) {
  for (int turn = 1;; ++turn) {
    Reply reply = ask(subject, request, timeout);
    const auto* death = std::get_if<Death>(&reply);
    if (death == nullptr || turn == kMostKills ||
        (death->ending != Demise::kKilled && !is_leak(*death)))
      return reply;
  }
}

std::optional<Json> Runner::ask_for_case(const Subject& subject, const Json& request) {
  Reply reply = ask_again_if_lost(subject, request, timeout());
  auto* json = std::get_if<Json>(&reply);
  if (json == nullptr || !json->contains("case")) return std::nullopt;
  return std::move((*json)["case"]);
}

std::optional<Json> Runner::draw(const Subject& subject, const DrawSettings& settings,
                                 std::int64_t number) {
  return ask_for_case(subject,
                      {{"action", "draw"}, {"draw", to_json(settings)}, {"number", number}});
}

std::optional<Json> Runner::complete(const Subject& subject, const Json& input) {
  return ask_for_case(subject, {{"action", "complete"}, {"case", input}});
}

std::vector<bool> Runner::differentiable_results(const Subject& subject) {
  const Reply reply = ask_again_if_lost(subject, {{"action", "differentiate"}}, timeout());
  defined_.erase(subject.name);  // The answer is about to change its definition.
  const auto* json = std::get_if<Json>(&reply);
  return json == nullptr ? std::vector<bool>() : json->at("results").get<std::vector<bool>>();
}

Trial Runner::attempt(const Subject& subject, const Json& input, const TrialRequest& request,
                      double timeout) {
  lost_in_search_ = false;
  Json message = to_json(request);
  message["action"] = "check";
  message["case"] = input;
  const Reply reply = ask_again_if_lost(subject, message, timeout);
  if (!worker_ && !is_on_cpu()) prepare_spare(kSparesForCrashes);
  const auto* death = std::get_if<Death>(&reply);
  return {death != nullptr ? verdict_of(*death)
                           : verdict_from_json(std::get<Json>(reply).at("verdict")),
          std::max<std::int64_t>(last_tries_, 1)};
}

}  // namespace layoutfuzz
