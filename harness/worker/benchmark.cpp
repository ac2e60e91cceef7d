#include "harness/worker/benchmark.h"

#include <ATen/ops/ones.h>

#include <algorithm>

#include "generators/draw/fixed_problem.h"
#include "harness/worker/checker.h"
#include "harness/worker/timing.h"

namespace layoutfuzz {
namespace {

constexpr int kWarmUpRounds = 3;

Json spread_of(std::vector<double> seconds) {
  std::ranges::sort(seconds);
  const auto quantile = [&](std::size_t percent) {
    return seconds[((seconds.size() - 1) * percent + 50) / 100];
  };
  return {{"median_seconds", quantile(50)},
          {"p10_seconds", quantile(10)},
          {"p90_seconds", quantile(90)}};
}

// The least traffic: each distinct element read once, and each result written once.
std::int64_t bytes_moved(const Operator& op, const Call& call, const Tensors& inputs,
                         const Tensors& returned) {
  std::int64_t bytes = 0;
  for (const Tensor& tensor : call.tensors) {
    const Layout& layout = tensor.layout;
    const std::int64_t passes = op.arguments[tensor.argument].role == Role::kInOut ? 2 : 1;
    bytes += passes * std::min(layout.numel(), layout.end() - layout.offset) *
             element_bytes(tensor.dtype);
  }
  for (const at::Tensor& result : returned) {
    const auto is_view = [&](const at::Tensor& input) { return result.is_alias_of(input); };
    if (result.defined() && std::ranges::none_of(inputs, is_view)) bytes += result.nbytes();
  }
  return bytes;
}

struct Contender {
  Contender(const char* own_role, Workbench& own_bench, const Operator& op)
      : role(own_role),
        bench(own_bench),
        checker(bench, op, bench.settings.target),
        kernel(bench.target_named(bench.settings.target).kernel(op)) {
    kernel->stop_waiting();
  }

  const char* role;
  Workbench& bench;
  Checker checker;
  std::unique_ptr<Kernel> kernel;
};

class LayoutBenchmark final : public Benchmark {
 public:
  LayoutBenchmark(Workbench& bench, const Json& plan)
      : bench_(bench),
        op_(make_operator(plan.at("definition"))),
        problem_(fixed_problem(op_, plan.at("shape"),
                               parse_dtype(plan.at("dtype").get<std::string>()), plan.at("set"))),
        repeats_(plan.at("repeats")),
        timer_(device()) {
    contenders_.emplace_back("candidate", bench, op_);
    Settings other = bench.settings;
    other.target = plan.at("against");
    if (!other.target.empty())
      contenders_.emplace_back("against", other_bench_.emplace(bench.host, other, bench.board),
                               op_);
    fill_values(problem_);
  }

  Json measure(const std::string& layout_class) override {
    const auto wanted = std::ranges::find_if(
        kTimedClasses, [&](LayoutClass each) { return name_of(each) == layout_class; });
    const std::optional<Call> call = in_layout_class(problem_, *wanted);
    if (!call) return Json::object();
    Json row{{"layout", layout_class}};
    std::vector<Contender*> passed;
    for (Contender& contender : contenders_) {
      enter(contender);
      const Verdict verdict = contender.checker.check(*call, Depth::kFamily);
      // On packed inputs, a kernel that is the reference has nothing to be compared with.
      const bool is_reference = verdict.outcome == Outcome::kNotExercised &&
                                *wanted == LayoutClass::kPacked &&
                                (contender.bench.traits.is_native || op_.reference == "self");
      const bool failed = !verdict.symptoms.empty();
      row[contender.role] = {{"outcome", is_reference ? "reference" : name_of(verdict.outcome)},
                             {"detail", failed ? verdict.symptoms[0].summary : verdict.reason}};
      if (verdict.in_family(Kind::kCrash) != nullptr) {
        row["spent"] = true;
        return row;
      }
      if (is_reference || verdict.outcome == Outcome::kPassed ||
          verdict.outcome == Outcome::kNumerics)
        passed.push_back(&contender);
    }
    if (!passed.empty()) time(*call, passed, row);
    return row;
  }

 private:
  c10::Device device() const { return bench_.on_device.device(); }

  // A death then names its contender.
  void enter(const Contender& contender) {
    bench_.board.case_number = &contender == &contenders_[0] ? 0 : 1;
    bench_.board.enter(Phase::kCandidate);
  }

  void time(const Call& call, const std::vector<Contender*>& contenders, Json& row) {
    std::deque<GuardedStorage> storages;
    for (std::size_t i = 0; i < call.storages.size(); ++i)
      storages.emplace_back(device()).build(call, i);
    Tensors inputs;
    for (const Tensor& tensor : call.tensors)
      inputs.push_back(storages[tensor.storage].view(tensor));
    Tensors returned;
    const auto run = [&](const Contender& contender) {
      const Ending ending = contender.kernel->call(call, inputs, device(), returned);
      if (!ending.returned())
        throw CannotTest("the kernel passed, then failed while it was timed: " + ending.message);
    };
    enter(*contenders[0]);
    run(*contenders[0]);
    const std::int64_t bytes = bytes_moved(op_, call, inputs, returned);
    row["bytes"] = bytes;
    const auto buffer = [&] {
      return at::ones({bytes / 2}, at::TensorOptions(device()).dtype(at::kByte));
    };
    const at::Tensor source = buffer();
    const at::Tensor destination = buffer();

    // In turn, so that drifting clocks and noisy neighbours touch all alike.
    std::map<std::string, std::vector<double>> samples;
    for (int round = -kWarmUpRounds; round < repeats_; ++round) {
      if (round == 0) samples.clear();
      samples["copy"].push_back(timer_.seconds([&] { destination.copy_(source); }));
      for (const Contender* contender : contenders) {
        returned.clear();
        enter(*contender);
        samples[contender->role].push_back(timer_.seconds([&] { run(*contender); }));
      }
    }
    for (const auto& [role, seconds] : samples) row[role].update(spread_of(seconds));
  }

  Workbench& bench_;
  std::optional<Workbench> other_bench_;
  Operator op_;
  Problem problem_;
  int repeats_;
  Timer timer_;
  std::deque<Contender> contenders_;
};

}  // namespace

std::unique_ptr<Benchmark> make_benchmark(Workbench& bench, const Json& plan) {
  return std::make_unique<LayoutBenchmark>(bench, plan);
}

}  // namespace layoutfuzz
