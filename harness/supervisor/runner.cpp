#include "harness/supervisor/runner.h"

#include "generators/text.h"
#include "harness/link/could_not_run.h"
#include "harness/supervisor/interruption.h"
#include "harness/supervisor/stopwatch.h"

namespace layoutfuzz {
namespace {

// Shrinking a crash loses a worker at every other step, so several load at once.
constexpr std::size_t kSparesForCrashes = 3;
// A device's runtime may compile unseen at a first call: NVRTC has taken over 10 s for erfcx.
constexpr double kFirstCallPatience = 3;

// A death outside the candidate is a note against PyTorch, never the candidate's crash.
Verdict verdict_of(const Death& death) {
  if (!death.is_candidates()) {
    if (death.phase == Phase::kCompiling)
      return Verdict::noted(Outcome::kNotExercised,
                            concat(kCouldNotRun, "the compiler ", death.cause));
    const char* who = death.phase == Phase::kReference ? "the reference "
                      : death.phase == Phase::kNative  ? "native PyTorch "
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
  if (!worker_) {
    if (spares_.empty()) spares_.push_back(launcher_.launch(device_));
    worker_ = std::move(spares_.front());
    spares_.pop_front();
  }
  worker_->wait_until_ready(supervision_);
  return *worker_;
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
  while (launcher_.can_fork() && spares_.size() < count)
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
    reply = Death{Phase::kHarness, Demise::kAbandoned, concat("broke down: ", error.what())};
    breakdown = {subject.name, "unconfirmed", "a worker " + std::get<Death>(reply).cause, 1};
  } catch (...) {
    lost_in_search_ = false;
    retire();
    throw;
  }
  was_fresh_ = is_fresh();
  defined_.insert(subject.name);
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
  return reply;
}

SearchResult Runner::search(const Subject& subject, const SearchRequest& request) {
  Json message = to_json(request);
  message["action"] = "search";
  warm_up();
  const Stopwatch clock;
  worker().board().case_number = request.first;
  SearchResult result;
  const Reply reply = ask(subject, std::move(message), settings().timeout, &result);
  const auto* death = std::get_if<Death>(&reply);
  if (death != nullptr) account_for(*death, subject, request, result);
  result.seconds = clock.seconds() - result.waited;
  lost_in_search_ = !worker_;
  // Under --cases, a known crash comes back again and again.
  if (!worker_ && !request.steer && settings().device != "cpu") prepare_spare(kSparesForCrashes);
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

void Runner::account_for(const Death& death, const Subject& subject, const SearchRequest& request,
                         SearchResult& result) {
  if (is_leak(death) || death.ending == Demise::kAbandoned) {
    const Tally& tally = result.tally;
    // What was not counted runs again.
    result.next = request.first + tally.cases + tally.steered_past + tally.of(Outcome::kInvalid);
    if (is_leak(death)) {
      result.notes.push_back(leak_note(subject));
    } else if (death.phase == Phase::kCompiling) {
      result.notes.push_back(
          {subject.name, "slow", "compiling was cut short to keep to --time", 1});
    }
    return;
  }
  const Verdict verdict = verdict_of(death);
  if (death.is_candidates()) result.waited = death.waited;
  result.tally.count(verdict.outcome, last_coverage_);
  if (verdict.symptoms.empty()) {
    result.notes.push_back({subject.name, name_of(verdict.outcome), verdict.reason, 1});
  } else if ((last_expected_ & family_bit(verdict.symptoms[0].kind)) == 0) {
    if (auto input = draw(subject, request.draw, result.next - 1))
      result.failure = {std::move(*input), verdict, result.next - 1, last_coverage_};
  }
}

std::optional<Json> Runner::ask_for_case(const Subject& subject, Json request) {
  Reply reply = ask(subject, std::move(request), settings().timeout);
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

Verdict Runner::check(const Subject& subject, const Json& input, bool full, double timeout) {
  lost_in_search_ = false;
  const Json request{{"action", "check"}, {"case", input}, {"full", full}};
  if (full && settings().device != "cpu" && !defined_.contains(subject.name))
    timeout *= kFirstCallPatience;
  Reply reply = ask(subject, request, timeout);
  if (const auto* death = std::get_if<Death>(&reply); death != nullptr && is_leak(*death))
    reply = ask(subject, request, timeout);
  if (!worker_ && settings().device != "cpu") prepare_spare(kSparesForCrashes);
  if (const auto* death = std::get_if<Death>(&reply)) return verdict_of(*death);
  return verdict_from_json(std::get<Json>(reply).at("verdict"));
}

}  // namespace layoutfuzz
