#include "harness/bench/bench.h"

#include <algorithm>

#include "generators/draw/fixed_problem.h"
#include "generators/spec/evaluator.h"
#include "generators/spec/target_name.h"
#include "harness/bench/layout_timer.h"
#include "harness/target/open_target.h"
#include "reports/formats/environment.h"
#include "reports/render/bench_report.h"
#include "support/files.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

// In the table's order, whatever the order given.
std::vector<std::string> timed_layouts(const std::vector<LayoutClass>& chosen) {
  std::vector<std::string> names;
  for (const LayoutClass each : kTimedClasses) {
    if (chosen.empty() || std::ranges::count(chosen, each) != 0) names.emplace_back(name_of(each));
  }
  return names;
}

std::string describe_call(const Operator& op, const Call& call, DType dtype) {
  const Hints values = hints_of(op, call);
  std::vector<std::string> arguments;
  for (const Argument& argument : call.arguments)
    arguments.push_back(argument.name + "=" + values.at(argument.name).repr());
  return fmt::format("{}({}) in {}", op.name(), join(arguments), name_of(dtype));
}

Json plan_for(const Subject& subject, const Settings& settings, const BenchOptions& options) {
  if (!subject.is_tensor_operator())
    throw InputError(subject.name() + " is no tensor operator, so it cannot be timed");
  const Operator& op = *subject.domain().tensor_operator();
  const Dims shape = options.shape.value_or(Dims(2, settings.device == "cpu" ? 1024 : 4096));
  const bool has_native = op.reference.empty() && settings.target != "aten";
  const Problem problem = fixed_problem(op, shape, options.dtype, options.arguments);
  return {{"op", subject.name()},
          {"call", describe_call(op, problem.call, options.dtype)},
          {"shape", shape},
          {"dtype", name_of(options.dtype)},
          {"set", options.arguments},
          {"against", options.against.value_or(has_native ? "aten" : "")},
          {"repeats", options.repeats}};
}

Json measure_rows(Launcher& launcher, const Subject& subject, Json plan,
                  const std::vector<std::string>& layouts, const BenchEvents& events) {
  plan["definition"] = subject.definition();
  LayoutTimer timer(launcher, std::move(plan));
  Json rows = Json::array();
  for (const std::string& layout : layouts) {
    events.started(subject.name(), layout);
    if (Json row = timer.measure(layout); !row.empty()) rows.push_back(std::move(row));
  }
  if (rows.empty()) {
    events.notify(
        fmt::format("This problem of {} cannot be {}", subject.name(), join(layouts, " or ")));
  }
  return rows;
}

}  // namespace

BenchResult run_bench(const TargetOptions& target_options, const BenchOptions& options,
                      const BenchEvents& events) {
  const Settings settings = target_options.settings({.target = "aten"});
  OpenTarget target(settings, target_options.specs(), events.notify);
  std::vector<std::string> patterns = options.patterns;
  if (patterns.empty() && parse_target_name(settings.target).scheme == Scheme::kNone)
    patterns = {"add.Tensor", "argmin", "_softmax"};
  const std::vector<Subject> subjects = target.select(patterns);
  Json report{{"format_version", 1},
              {"target", without_home(settings.target)},
              {"device", settings.device},
              {"environment", target.survey.environment},
              {"benchmarks", Json::array()}};
  report["environment"]["command"] = options.command;
  std::vector<Json> plans;  // All first, so that a mistake shows before anything is timed.
  for (const Subject& subject : subjects) plans.push_back(plan_for(subject, settings, options));

  const std::vector<std::string> layouts = timed_layouts(options.layouts);
  std::string tables;
  BenchResult result;
  for (std::size_t i = 0; i < subjects.size(); ++i) {
    Json& benchmark = report["benchmarks"].emplace_back(plans[i]);
    benchmark["against"] = without_home(plans[i]["against"]);
    benchmark["rows"] = measure_rows(target.launcher, subjects[i], plans[i], layouts, events);
    derive_bench_figures(benchmark);
    for (const Json& row : benchmark["rows"]) {
      result.any_failed |= row["candidate"]["outcome"] == name_of(Outcome::kFailed);
      result.any_timed |= row["candidate"].contains("median_seconds");
    }
    events.measured(benchmark);
    write_atomically(options.out / "bench.json", pretty_json(report));
    write_atomically(options.out / "bench.md", tables += bench_table(benchmark) + "\n");
    write_atomically(options.out / "bench.svg", bench_chart(report));
  }
  return result;
}

}  // namespace layoutfuzz
