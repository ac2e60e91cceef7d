// A CaseRunner whose kernel is a function from the call to its verdict. It starts no process.
#pragma once

#include <functional>

#include "generators/case/case_json.h"
#include "harness/process/case_runner.h"

namespace layoutfuzz {

// What a worker has been through when a call comes.
struct WorkerHistory {
  std::vector<Call> calls;  // Since it was fresh.
  std::int64_t clock = 0;   // Calls in all workers so far.
  bool is_generic = false;  // Of this call.
  bool has_one_queue = false;
};

class ScriptedRunner final : public CaseRunner {
 public:
  using Kernel = std::function<Verdict(const Call&, const WorkerHistory&)>;

  explicit ScriptedRunner(Kernel own_kernel) : kernel(std::move(own_kernel)) {}

  const Settings& settings() const override { return settings_; }
  void set_device(std::string device) { settings_.device = std::move(device); }

  Trial attempt(const Subject& subject, const Json& input, const TrialOptions& options,
                double) override {
    const Case given = subject.domain().source()->with_defaults(case_from_json(input));
    const auto ends_it = [&](const Symptom& symptom) {
      return ends_worker(symptom.family()) ||
             (options.families & family_bit(symptom.family())) != 0;
    };
    history_.is_generic = options.is_generic;
    history_.has_one_queue = options.has_one_queue;
    Trial trial;
    do {
      for (const Call& earlier : given.before) call(earlier);
      trial = {call(given.call), trial.tries + 1};
    } while (trial.tries < options.tries && std::ranges::none_of(trial.verdict.symptoms, ends_it));
    return trial;
  }

  std::optional<Verdict> check_on_vendor_route(const Subject&, const Json&) override {
    return vendors_verdict;
  }
  std::optional<Json> draw(const Subject&, const DrawSettings&, std::int64_t number) override {
    return searched.at(number);
  }
  std::optional<Json> complete(const Subject&, const Json& input) override { return input; }
  std::int64_t candidate_calls() const override { return history_.clock; }
  void refresh() override { history_.calls.clear(); }
  void warm_up() override {}
  void prepare_spares(std::size_t) override {}
  double setup_seconds() const override { return 0; }
  void allow_for_setup(double) override {}

  Kernel kernel;
  std::vector<Json> searched;  // The search's cases, by number.
  std::optional<Verdict> vendors_verdict;

 private:
  Verdict call(const Call& call) {
    Verdict verdict = kernel(call, history_);
    ++history_.clock;
    history_.calls.push_back(call);
    if (!verdict.symptoms.empty() && ends_worker(verdict.symptoms[0].family())) refresh();
    return verdict;
  }

  Settings settings_{.target = "scripted"};
  WorkerHistory history_;
};

}  // namespace layoutfuzz
