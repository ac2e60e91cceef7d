#include <charconv>

#include "generators/draw/fixed_problem.h"
#include "generators/spec/target_name.h"
#include "reports/formats/environment.h"
#include "reports/render/bench_report.h"
#include "support/files.h"
#include "support/text.h"
#include "tools/cli/commands.h"
#include "tools/cli/target_options.h"
#include "tools/cli/terminal.h"

namespace layoutfuzz {
namespace {

struct BenchOptions {
  TargetOptions target;
  std::vector<std::string> patterns;
  std::optional<Dims> shape;
  DType dtype = DType::kFloat32;
  std::map<std::string, std::string> given;
  std::optional<std::string> against;
  std::vector<std::string> layouts;
  std::int64_t repeats = 30;
  std::filesystem::path out = "layoutfuzz-bench";
};

Dims parse_shape(const std::string& text) {
  Dims shape;
  for (const std::string& word : split(text, "x, ")) {
    const char* end = word.data() + word.size();
    if (std::from_chars(word.data(), end, shape.emplace_back()).ptr != end || shape.back() < 1)
      throw InputError("expected sizes of at least 1, as in 4096x4096, not '" + text + "'");
  }
  if (shape.empty()) throw InputError("expected sizes, as in 4096x4096");
  return shape;
}

// In the table's order, whatever the order given.
std::vector<std::string> timed_layouts(const std::vector<std::string>& chosen) {
  std::vector<std::string> names;
  for (const LayoutClass each : kTimedClasses) names.emplace_back(name_of(each));
  for (const std::string& name : chosen) {
    if (std::ranges::count(names, name) == 0)
      throw InputError(fmt::format("--layouts: '{}' is not one of {}", name, join(names)));
  }
  std::erase_if(names, [&](const std::string& name) {
    return !chosen.empty() && std::ranges::count(chosen, name) == 0;
  });
  return names;
}

std::string describe_call(const Operator& op, const Call& call, DType dtype) {
  const Wishes values = wishes_of(call);
  std::vector<std::string> arguments;
  for (const Argument& argument : call.arguments)
    arguments.push_back(argument.name + "=" + values.at(argument.name).repr());
  return fmt::format("{}({}) in {}", op.name(), join(arguments), name_of(dtype));
}

Json plan_for(const Subject& subject, const Settings& settings, const BenchOptions& options) {
  if (!subject.definition.contains("spec"))
    throw InputError(subject.name + " is no tensor operator, so it cannot be timed");
  const Operator op = make_operator(subject.definition);
  const Dims shape = options.shape.value_or(Dims(2, settings.device == "cpu" ? 1024 : 4096));
  const bool has_native = op.reference.empty() && settings.target != "aten";
  const Problem problem = fixed_problem(op, shape, options.dtype, options.given);
  return {{"op", subject.name},
          {"call", describe_call(op, problem.call, options.dtype)},
          {"shape", shape},
          {"dtype", name_of(options.dtype)},
          {"set", options.given},
          {"against", options.against.value_or(has_native ? "aten" : "")},
          {"repeats", options.repeats}};
}

// Keeps a worker for as long as it lasts.
class RowMeter {
 public:
  RowMeter(Launcher& launcher, Json plan) : launcher_(launcher), plan_(std::move(plan)) {}

  // Empty when the problem cannot have the layout.
  Json measure(const std::string& layout) {
    if (!worker_) worker_ = launcher_.launch();
    Reply reply = worker_->ask({{"action", "bench"}, {"plan", plan_}, {"layout", layout}},
                               launcher_.settings().timeout);
    const bool in_baseline = worker_->board().case_number != 0;
    if (const auto* death = std::get_if<Death>(&reply)) {
      const Json entry{
          {"outcome", name_of(death->is_candidates() ? Outcome::kFailed : Outcome::kInvalid)},
          {"detail", "the worker " + death->cause}};
      reply =
          Json{{"layout", layout}, {in_baseline ? "against" : "candidate", entry}, {"spent", true}};
    }
    Json row = std::get<Json>(std::move(reply));
    if (row.erase("spent") == 0) return row;
    worker_.reset();
    // A baseline that crashes must neither hide the candidate's fault nor keep it from being timed.
    if (row.contains("against")) row.update(without_baseline().measure(layout));
    return row;
  }

 private:
  RowMeter without_baseline() const {
    Json plan = plan_;
    plan["against"] = "";
    return {launcher_, std::move(plan)};
  }

  Launcher& launcher_;
  Json plan_;
  std::unique_ptr<WorkerProcess> worker_;
};

Json measure_rows(Launcher& launcher, const Subject& subject, Json plan,
                  const std::vector<std::string>& layouts) {
  plan["definition"] = subject.definition;
  RowMeter meter(launcher, std::move(plan));
  Json rows = Json::array();
  for (const std::string& layout : layouts) {
    print_progress(fmt::format("{}: {}", subject.name, layout));
    if (Json row = meter.measure(layout); !row.empty()) rows.push_back(std::move(row));
  }
  return rows;
}

int bench(const BenchOptions& options) {
  const std::vector<std::string> layouts = timed_layouts(options.layouts);
  const Settings settings = options.target.settings({.target = "aten"});
  OpenTarget target(settings, options.target.specs());
  std::vector<std::string> patterns = options.patterns;
  if (patterns.empty() && parse_target_name(settings.target).scheme == Scheme::kNone)
    patterns = {"add.Tensor", "argmin", "_softmax"};
  const std::vector<Subject> subjects = target.survey.select(patterns, settings.target);
  Json report{{"format_version", 1},
              {"target", without_home(settings.target)},
              {"device", settings.device},
              {"environment", target.survey.environment},
              {"benchmarks", Json::array()}};
  report["environment"]["command"] = typed_command();
  std::vector<Json> plans;
  for (const Subject& subject : subjects) plans.push_back(plan_for(subject, settings, options));

  std::string tables;
  bool any_failed = false;
  bool any_timed = false;
  for (std::size_t i = 0; i < subjects.size(); ++i) {
    Json& benchmark = report["benchmarks"].emplace_back(plans[i]);
    benchmark["against"] = without_home(plans[i]["against"]);
    benchmark["rows"] = measure_rows(target.launcher, subjects[i], plans[i], layouts);
    if (benchmark["rows"].empty())
      print_notice(
          fmt::format("This problem of {} cannot be {}", subjects[i].name, join(layouts, " or ")));
    derive_bench_figures(benchmark);
    for (const Json& row : benchmark["rows"]) {
      any_failed = any_failed || row["candidate"]["outcome"] == name_of(Outcome::kFailed);
      any_timed = any_timed || row["candidate"].contains("median_seconds");
    }
    const std::string table = bench_table(benchmark) + "\n";
    print(table);
    write_atomically(options.out / "bench.json", pretty_json(report));
    write_atomically(options.out / "bench.md", tables += table);
    write_atomically(options.out / "bench.svg", bench_chart(report));
  }
  print_notice("Saved in " + options.out.string());
  if (any_failed)
    print_notice("A layout that fails is not timed; `layoutfuzz run` shrinks the fault");
  if (!any_failed && !any_timed) throw CannotTest("nothing was timed: no layout passed its check");
  return any_failed ? kFindings : kClean;
}

}  // namespace

void add_bench(CommandLine& command_line) {
  Subcommand command = command_line.add(
      "bench", "Time a kernel in each layout class that it gets right",
      "layoutfuzz bench --target lib:libkernels.so --op argmin --device cuda --shape 4096x4096");
  const auto options = std::make_shared<BenchOptions>();
  options->target.declare(command);
  command.repeated("--op", "NAME",
                   "As for run (default: a library's own; else add, argmin and softmax)",
                   [options](const std::string& text) {
                     for (const std::string& pattern : split(text))
                       options->patterns.push_back(pattern);
                   });
  command.option("--shape", "MxN", "Of the first tensor (default 4096x4096; 1024x1024 on the CPU)",
                 [options](const std::string& text) { options->shape = parse_shape(text); });
  command.option("--dtype", "D", "Default float32",
                 [options](const std::string& text) { options->dtype = parse_dtype(text); });
  command.repeated("--set", "ARG=VALUE",
                   "Another argument, as a spec expression: dim=0, other=[1,4096]",
                   [options](const std::string& text) {
                     const std::size_t equals = text.find('=');
                     if (equals == std::string::npos)
                       throw InputError("expected ARG=VALUE, not '" + text + "'");
                     options->given[text.substr(0, equals)] = text.substr(equals + 1);
                   });
  command.option("--against", "T", "The target to time beside it (default aten)",
                 [options](const std::string& text) { options->against = text; });
  command.option("--layouts", "LIST", "Only these, as in packed,permuted",
                 [options](const std::string& text) { options->layouts = split(text); });
  command.number("--repeats", "Timed calls in each layout (default 30)", 1, 100'000,
                 [options](std::int64_t count) { options->repeats = count; });
  command.option("--out", "DIR",
                 "Where to save the table, JSON and chart (default layoutfuzz-bench)",
                 [options](const std::string& text) { options->out = text; });
  command.runs([options] { return bench(*options); });
}

}  // namespace layoutfuzz
