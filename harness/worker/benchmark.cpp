#include "harness/worker/benchmark.h"

#include <algorithm>

#include "generators/draw/fixed_problem.h"
#include "harness/worker/timing.h"
#include "reports/formats/verdict_text.h"
#include "targets/torch/tensor_ops.h"
#include "targets/torch/torch_framework.h"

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
  for (const TensorHandle& result : returned) {
    const auto is_view = [&](const TensorHandle& input) { return share_storage(result, input); };
    if (result && std::ranges::none_of(inputs, is_view)) bytes += logical_bytes(result);
  }
  return bytes;
}

struct Contender {
  Contender(const char* own_role, WorkerContext& own_context, const Operator& op)
      : role(own_role),
        context(own_context),
        checker(context.checker_setup(op, context.settings.target)),
        kernel(context.target_named(context.settings.target).kernel(op)) {
    kernel->stop_waiting();
  }

  const char* role;
  WorkerContext& context;
  Checker checker;
  std::unique_ptr<Kernel> kernel;
};

class LayoutBenchmark final : public Benchmark {
 public:
  LayoutBenchmark(WorkerContext& context, const Json& plan)
      : context_(context),
        op_(make_operator(plan.at("definition"))),
        problem_(fixed_problem(op_, plan.at("shape"),
                               parse_dtype(plan.at("dtype").get<std::string>()), plan.at("set"))),
        repeats_(plan.at("repeats")),
        timer_(device()) {
    contenders_.emplace_back("candidate", context, op_);
    Settings other = context.settings;
    other.target = plan.at("against");
    if (!other.target.empty())
      contenders_.emplace_back("against",
                               other_context_.emplace(context.host, other, context.board), op_);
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
                                (contender.context.traits.is_native || op_.reference == "self");
      const bool failed = !verdict.symptoms.empty();
      row[contender.role] = {
          {"outcome", is_reference ? "reference" : name_of(verdict.outcome)},
          {"detail", failed ? summary_of(verdict.symptoms[0]) : reason_of(verdict)}};
      if (verdict.in_family(Family::kCrash) != nullptr) {
        context_.board.has_lost_device = true;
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
  Device device() const { return context_.device; }

  // The board tells the supervisor which contender a death belongs to.
  void enter(const Contender& contender) {
    context_.board.case_number = &contender == &contenders_[0] ? 0 : 1;
    context_.board.enter(Phase::kCandidate);
  }

  void time(const Call& call, const std::vector<Contender*>& contenders, Json& row) {
    std::deque<GuardedStorage> storages;
    for (std::size_t i = 0; i < call.storages.size(); ++i)
      storages.emplace_back(torch_framework(), device()).build(call, i);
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
    const TensorHandle source = tensor_of_ones(device(), DType::kUInt8, bytes / 2);
    const TensorHandle destination = tensor_of_ones(device(), DType::kUInt8, bytes / 2);

    // In turn, so that drifting clocks and noisy neighbours touch all alike.
    std::map<std::string, std::vector<double>> samples;
    for (int round = -kWarmUpRounds; round < repeats_; ++round) {
      if (round == 0) samples.clear();
      samples["copy"].push_back(timer_.seconds([&] { copy_tensor(source, destination); }));
      for (const Contender* contender : contenders) {
        returned.clear();
        enter(*contender);
        samples[contender->role].push_back(timer_.seconds([&] { run(*contender); }));
      }
    }
    for (const auto& [role, seconds] : samples) row[role].update(spread_of(seconds));
  }

  WorkerContext& context_;
  std::optional<WorkerContext> other_context_;
  Operator op_;
  Problem problem_;
  int repeats_;
  Timer timer_;
  std::deque<Contender> contenders_;
};

}  // namespace

std::unique_ptr<Benchmark> make_benchmark(WorkerContext& context, const Json& plan) {
  return std::make_unique<LayoutBenchmark>(context, plan);
}

}  // namespace layoutfuzz
