#include "harness/triage/investigation.h"

#include <algorithm>

#include "harness/process/deadline.h"
#include "harness/process/interruption.h"
#include "harness/triage/sanitizer_site.h"
#include "harness/triage/script_shrinking.h"
#include "reports/formats/site_json.h"

namespace layoutfuzz {
namespace {

// A watched call is slow, and a script has to import the kernel and may autotune it.
constexpr double kExtraSeconds = 20;
constexpr double kMemcheckSeconds = 60;

template <class Step>
void attempt(Step step) {
  try {
    if (seconds_left(Stage::kExplaining) > 0 && interruption() == 0) step();
  } catch (const Interrupted&) {  // The next request to a worker throws it again.
    return;
  } catch (const std::runtime_error&) {
    return;
  }
}

// PyTorch's own kernels have no line information, and Triton's have been watched.
bool may_have_cuda_source(const Reproducer& finding, const Location& location) {
  const auto is_pytorchs = [](const std::string& kernel) { return kernel.starts_with("at::"); };
  const bool strays = finding.kind == Kind::kStrayRead || finding.kind == Kind::kStrayWrite ||
                      finding.kind == Kind::kIndexOutOfRange ||
                      finding.symptom()->is_memory_fault();
  return strays && finding.settings.device.starts_with("cuda") &&
         finding.settings.target != "aten" && !location.was_watched &&
         !finding.input.contains("mode") && !finding.needs_earlier_call() &&
         (finding.kind == Kind::kCrash || !std::ranges::all_of(location.kernels, is_pytorchs));
}

void locate(Runner& runner, Reproducer& finding, Symptom& symptom) {
  if (!symptom.site) symptom.site = site_in_crash_log(symptom.log);
  // A hang would only hang again, and an enlarged call was watched when it was judged.
  if (symptom.site || symptom.kind == Kind::kTimeout || finding.input.contains("enlargement"))
    return;
  const Location location = runner.locate({finding.op, finding.definition}, finding.input, symptom,
                                          runner.timeout() + kExtraSeconds);
  symptom.site = location.site;
  finding.verdict.kernels = location.kernels;
  if (!symptom.site && may_have_cuda_source(finding, location) &&
      seconds_left(Stage::kSearching) > kMemcheckSeconds)
    symptom.site = site_by_memcheck(finding);
}

}  // namespace

void add_site(Runner& runner, Reproducer& finding) {
  Symptom* own = finding.verdict.in_family(family_of(finding.kind));
  if (own != nullptr && !finding.is_cut_short) attempt([&] { locate(runner, finding, *own); });
  for (Symptom& symptom : finding.verdict.symptoms) {
    if (symptom.site) make_portable(*symptom.site);
  }
}

std::optional<ScriptTask> plan_script(Runner& runner, const Reproducer& finding, bool is_in_hurry) {
  std::optional<ScriptTask> task;
  if (finding.is_cut_short || !short_script(finding, {})) return task;
  attempt([&] {
    task = {runner.public_names({finding.op, finding.definition}),
            runner.timeout() + kExtraSeconds};
    if (is_in_hurry && finding.verdict.launch.is_autotuned)
      task->plan.needs.insert(Aid::kOneConfig);
  });
  return task;
}

void add_script(ScriptRunner& scripts, const ScriptTask& task, Reproducer& finding) {
  attempt([&] {
    finding.script =
        shrink_script(finding, task.plan, [&](const ShortScript& script, std::int64_t position) {
          return scripts.run(script, position, task.timeout);
        });
  });
}

void investigate(Runner& runner, Reproducer& finding) {
  add_site(runner, finding);
  if (const auto task = plan_script(runner, finding)) add_script(runner.scripts(), *task, finding);
}

}  // namespace layoutfuzz
