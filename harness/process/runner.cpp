#include "harness/process/runner.h"

#include "harness/process/deadline.h"
#include "harness/process/interruption.h"
#include "reports/formats/verdict_json.h"
#include "support/stopwatch.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

// Shrinking a crash loses a worker at every other step, so several load at once.
constexpr std::size_t kSparesForCrashes = 3;
// After this many kills in a row on one case, the case is taken to be their cause.
constexpr int kMostKills = 3;
// A call that has lasted this share of the deadline when that passes may be a hang.
constexpr double kSuspiciousShare = 0.25;

bool is_readable(const Subject& subject, const Json& input) {
  try {
    subject.domain().size(input);
    return true;
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace

Runner::~Runner() {
  if (worker_ && !has_one_queue_ && std::uncaught_exceptions() == 0)
    launcher_.release(device_, std::move(worker_));
}

WorkerProcess& Runner::worker() {
  if (!std::exchange(wants_fresh_worker_, true)) worker_ = launcher_.reuse(device_);
  for (int kills = 1;; ++kills) {
    if (!worker_) {
      if (spares_.empty()) spares_.push_back(launcher_.launch(device_, has_one_queue_));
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

// See TrialOptions::has_one_queue. The ordinary spares are set aside, for the search to go on with.
void Runner::choose_queues(bool has_one) {
  if (std::exchange(has_one_queue_, has_one) == has_one) return;
  wants_fresh_worker_ = true;
  retire();
  spares_.swap(set_aside_);
  if (!has_one) set_aside_.clear();
}

void Runner::refresh() {
  wants_fresh_worker_ = true;
  if (worker_ && worker_->board().candidate_calls > 0) retire();
}

void Runner::warm_up() {
  choose_queues(false);
  if (!lost_in_search_) worker();
}

void Runner::prepare_spares(std::size_t count) {
  while (launcher_.can_fork() && spares_.size() < count && seconds_left(Stage::kSearching) > 0)
    spares_.push_back(launcher_.launch(device_, has_one_queue_));
}

Json Runner::describe(const std::vector<std::string>& base_names) {
  Reply reply = worker().ask({DescribeRequest{base_names}}, settings().timeout);
  if (const auto* death = std::get_if<Death>(&reply))
    throw CannotTest(fmt::format("the worker {}\n{}", describe_death(*death), death->log));
  return std::get<Json>(std::move(reply));
}

Runner::Exchange Runner::exchange(const Subject& subject, const Action& action, double timeout) {
  const bool is_search = std::holds_alternative<SearchRequest>(action);
  Board& board = worker().board();
  Request request{action, subject.key()};
  if (!defined_.contains(request.operator_key)) request.setup = subject.setup();
  board.expected = 0;
  const std::int64_t calls_before = board.candidate_calls;
  const std::int64_t first_case = board.case_number;
  const auto is_fresh = [&] { return calls_before == 0 && board.case_number == first_case; };
  Supervision supervision = supervision_;
  if (!is_search) supervision.is_overdue = nullptr;
  Exchange done;
  try {
    done.reply = worker_->ask(request, timeout, supervision);
  } catch (const std::runtime_error& error) {
    // A kernel's wild write can corrupt the harness, so only a fresh worker's error is believed.
    // A guided search never comes back to the same case.
    const bool has_just_called = !is_search && board.candidate_calls > calls_before;
    if ((is_fresh() && !has_just_called) || subject.setup().guide) {
      if (dynamic_cast<const InputError*>(&error) != nullptr) throw;  // The worker goes on.
      lost_in_search_ = false;
      retire();
      throw;
    }
    if (!is_search && !is_fresh()) {
      retire();
      return exchange(subject, action, timeout);
    }
    done.reply = Death{.kind = DeathKind::kBrokeDown, .log = error.what()};
  } catch (...) {
    lost_in_search_ = false;
    retire();
    throw;
  }
  defined_.insert(request.operator_key);
  candidate_calls_ += board.candidate_calls - calls_before;
  done.was_fresh = is_fresh();
  done.tries = board.tries;
  done.case_number = board.case_number;
  done.expected = board.expected;
  done.coverage = board.coverage;
  if (is_search) done.tally = board.tally;
  const bool is_lost = done.death() != nullptr || board.has_lost_device;
  done.has_outgrown = !is_lost && worker_->exceeds(supervision_.memory_limit);
  const bool is_worn = is_search && board.candidate_calls > board.most_calls;
  if (is_lost || done.has_outgrown || is_worn) retire();
  return done;
}

SearchResult Runner::search(const Subject& subject, const SearchRequest& request) {
  warm_up();
  const Stopwatch clock;
  Board& board = worker().board();
  board.case_number = request.first;
  board.tally = {};
  const Exchange done = exchange(subject, request, timeout());
  SearchResult result{.next = done.case_number + 1, .tally = done.tally.value()};
  if (done.has_outgrown) result.notes.push_back(note_of(subject.name(), Incident::kLeak));
  if (done.death() != nullptr) account_for_death(done, subject, request, result);
  result.seconds = clock.seconds() - result.waited;
  lost_in_search_ = !worker_;
  // Under --cases, a known crash comes back again and again.
  if (!worker_ && !request.steer && !is_on_cpu()) prepare_spares(kSparesForCrashes);
  if (done.death() != nullptr) return result;
  SearchReply reply = search_reply_from_json(std::get<Json>(done.reply));
  result.next = reply.next;
  for (Note& note : reply.notes) result.notes.emplace_back(std::move(note)).op = subject.name();
  // The kernel may have written over the worker's own copy of the case.
  if (reply.failing && !is_readable(subject, *reply.failing)) {
    refresh();
    reply.failing = draw(subject, request.draw, result.next - 1);
  }
  if (reply.failing)
    result.failure = {std::move(*reply.failing), reply.verdict, result.next - 1, done.coverage};
  return result;
}

bool Runner::was_killed_by_chance(const Death& death, std::int64_t number) {
  if (death.kind != DeathKind::kKilled) return false;
  kills_ = std::exchange(killed_at_, number) == number ? kills_ + 1 : 1;
  return kills_ < kMostKills;
}

void Runner::account_for_death(const Exchange& ended, const Subject& subject,
                               const SearchRequest& request, SearchResult& result) {
  const Death& death = *ended.death();
  const auto note = [&](Incident incident) {
    result.notes.push_back(note_of(subject.name(), incident, {death.log}));
  };
  const auto leave_uncounted_cases_open = [&] {
    result.next = request.first + result.tally.cases_drawn();
  };
  if (ended.is_aftermath() || death.kind == DeathKind::kAbandoned ||
      death.kind == DeathKind::kBrokeDown || death.kind == DeathKind::kLate ||
      was_killed_by_chance(death, ended.case_number)) {
    leave_uncounted_cases_open();
    result.leaves_doubt = death.kind == DeathKind::kLate && death.phase == Phase::kCandidate &&
                          death.waited > kSuspiciousShare * deadline_seconds();
    if (death.kind == DeathKind::kBrokeDown) {
      note(Incident::kBreakdown);
    } else if (death.kind == DeathKind::kOutOfMemory) {
      note(Incident::kLeak);
    } else if (death.kind == DeathKind::kDied && death.phase == Phase::kHarness) {
      result.notes.push_back(
          note_of(subject.name(), Incident::kDiedBetweenCalls, {describe_death(death)}));
    } else if (result.leaves_doubt) {
      note(Incident::kCallOpenAtDeadline);
    } else if (death.phase == Phase::kCompiling && death.kind != DeathKind::kKilled) {
      note(Incident::kCompilingCutShort);
    }
    return;
  }
  Verdict verdict = verdict_of(death);
  if (death.is_candidates()) result.waited = death.waited;
  if (!verdict.symptoms.empty() &&
      (ended.expected & family_bit(verdict.symptoms[0].family())) == 0) {
    try {
      if (auto input = draw(subject, request.draw, ended.case_number)) {
        result.failure = {std::move(*input), verdict, ended.case_number, ended.coverage};
      } else {
        verdict = Verdict::because(Reason::kNotDrawnAgain);
      }
    } catch (const OutOfTime&) {
      result.leaves_doubt = true;
      return leave_uncounted_cases_open();
    }
  }
  result.tally.count(verdict.outcome, ended.coverage);
  result.tally.count_arguments(verdict, ended.coverage);
  if (verdict.symptoms.empty()) result.notes.push_back(note_of(subject.name(), verdict));
}

// A worker that was killed, or that earlier calls had spoiled, says nothing about this request.
Runner::Exchange Runner::ask(const Subject& subject, const Action& action, double timeout) {
  for (int turn = 1;; ++turn) {
    if (seconds_left() <= 0) throw OutOfTime();
    Exchange done = exchange(subject, action, timeout);
    const Death* death = done.death();
    if (death != nullptr && death->kind == DeathKind::kLate) throw OutOfTime();
    if (death == nullptr || turn == kMostKills ||
        (death->kind != DeathKind::kKilled && !done.is_aftermath()))
      return done;
  }
}

std::optional<Json> Runner::ask_for_case(const Subject& subject, const Action& action) {
  Exchange done = ask(subject, action, timeout());
  auto* json = std::get_if<Json>(&done.reply);
  if (json == nullptr || json->is_null()) return std::nullopt;
  return std::move(*json);
}

std::optional<Json> Runner::draw(const Subject& subject, const DrawSettings& settings,
                                 std::int64_t number) {
  return ask_for_case(subject, RedrawRequest{settings, number});
}

std::optional<Json> Runner::complete(const Subject& subject, const Json& input) {
  return ask_for_case(subject, CompleteRequest{input});
}

std::vector<bool> Runner::differentiable_results(const Subject& subject) {
  const Exchange done = ask(subject, DifferentiateRequest(), timeout());
  const auto* json = std::get_if<Json>(&done.reply);
  return json == nullptr ? std::vector<bool>() : json->get<std::vector<bool>>();
}

Location Runner::locate(const Subject& subject, const Json& input, const Symptom& symptom,
                        double timeout) {
  choose_queues(false);
  const Exchange done = ask(subject, LocateRequest{input, symptom}, timeout);
  const auto* json = std::get_if<Json>(&done.reply);
  return json == nullptr ? Location() : location_from_json(*json);
}

ScriptPlan Runner::public_names(const Subject& subject) {
  const Exchange done = ask(subject, NamesRequest(), timeout());
  const auto* json = std::get_if<Json>(&done.reply);
  return json == nullptr ? ScriptPlan() : ScriptPlan{json->at(0), json->at(1)};
}

Trial Runner::attempt(const Subject& subject, const Json& input, const TrialOptions& options,
                      double timeout) {
  lost_in_search_ = false;
  choose_queues(options.has_one_queue);
  const Exchange done = ask(subject, TrialRequest{input, options}, timeout);
  if (!worker_ && !is_on_cpu()) prepare_spares(kSparesForCrashes);
  return {done.death() != nullptr ? verdict_of(*done.death())
                                  : verdict_from_json(std::get<Json>(done.reply)),
          std::max<std::int64_t>(done.tries, 1)};
}

std::optional<Verdict> Runner::check_on_vendor_route(const Subject& subject, const Json& input) {
  Launcher* route = launcher_.vendor_route();
  if (route == nullptr) return std::nullopt;
  try {
    return Runner(*route).check(subject, input, true, route->settings().timeout);
  } catch (const CannotTest& error) {  // The finding stands without it.
    return Verdict::noted(Outcome::kInvalid, error.what());
  }
}

}  // namespace layoutfuzz
