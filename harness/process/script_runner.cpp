#include "harness/process/script_runner.h"

#include <csignal>

#include "harness/process/deadline.h"
#include "harness/process/interruption.h"
#include "harness/process/launcher.h"
#include "support/stopwatch.h"

namespace layoutfuzz {
namespace {

bool can_import_library(const Settings& settings) {
  return settings.target == "flaggems" && settings.device.starts_with("cuda");
}

Command script_command(const Settings& settings, bool has_library) {
  const auto path = settings.env.find("PYTHONPATH");
  Command command = python_command("layoutfuzz._worker.scripts",
                                   has_library && path != settings.env.end() ? path->second : "");
  if (command.words.empty()) throw CannotTest("this build has no Python");
  // The user's imports and variables must come before PyTorch, and a script sets those itself.
  const bool has_only_path = settings.env.size() == settings.env.count("PYTHONPATH");
  if (settings.imports.empty() && has_only_path) {
    command.words.emplace_back("torch");
    // On the CPU, a script chooses Triton's interpreter before it imports Triton.
    if (settings.device != "cpu" && settings.target != "aten") command.words.emplace_back("triton");
    if (has_library) command.words.emplace_back("flag_gems");
  }
  command.variables.insert({{"OMP_NUM_THREADS", "1"},
                            {"OPENBLAS_NUM_THREADS", "1"},
                            {"LAYOUTFUZZ_IN_WORKER", "1"},
                            // Scripts that run at once would lock FlagGems's tuning database.
                            {"FLAGGEMS_DB_URL", "sqlite:///:memory:"}});
  return command;
}

ScriptOutcome::Side side_from_json(const Json& json) {
  ScriptOutcome::Side side{json.value("text", "")};
  if (json.contains("sizes")) side.sizes = json["sizes"].get<Dims>();
  if (json.contains("element"))
    side.element = std::strtod(json["element"].get<std::string>().c_str(), nullptr);
  return side;
}

ScriptOutcome outcome_from_json(const Json& json) {
  using enum ScriptOutcome::Ending;
  const Json& ending = json.at("ending");
  return {ending == "passed"   ? kPassed
          : ending == "failed" ? kFailed
                               : kRaised,
          json.value("type", ""), json.value("message", ""),
          side_from_json(json.value("actual", Json::object())),
          side_from_json(json.value("expected", Json::object()))};
}

}  // namespace

std::shared_ptr<ParentProcess> ScriptRunner::parent(bool has_library) {
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<ParentProcess>& process = parents_[has_library ? 1 : 0];
  if (!process || process->has_died())
    process = std::make_shared<ParentProcess>(script_command(settings_, has_library));
  return process;
}

// An error comes again with the first script.
void ScriptRunner::prepare() {
  if (can_import_library(settings_))
    prepared_ = std::async(std::launch::async, [this] { parent(true); });
}

ScriptOutcome ScriptRunner::run(const ShortScript& script, std::int64_t position, double timeout) {
  auto [channel, far_end] = Channel::pair();
  // Trial runs are set up before the library is imported.
  const bool has_library =
      can_import_library(settings_) && script.mode != CallMode::kAutotuneTrials;
  const bool needs_streams = (modes_of(script.mode) & kStreamModes) != 0;
  const int pid = parent(has_library)
                      ->fork_worker({{"text", script.text},
                                     {"actual", script.compared.actual},
                                     {"expected", script.compared.expected},
                                     {"position", position},
                                     {"needs_streams", needs_streams}},
                                    {far_end.get()});
  far_end = {};
  for (const Stopwatch clock; !channel.is_ready_within(0.02);) {
    if (clock.seconds() < timeout && seconds_left(Stage::kExplaining) > 0 && interruption() == 0)
      continue;
    kill(pid, SIGKILL);
    return {ScriptOutcome::Ending::kTimedOut};
  }
  const std::optional<Json> reply = channel.receive();
  return reply ? outcome_from_json(*reply) : ScriptOutcome{ScriptOutcome::Ending::kDied};
}

}  // namespace layoutfuzz
