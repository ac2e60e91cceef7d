#include "harness/worker/workbench.h"

#include "harness/worker/guided_tester.h"
#include "harness/worker/tensor_tester.h"
#include "harness/worker/tile_tester.h"

namespace layoutfuzz {

Workbench::Workbench(Host& own_host, Settings own_settings, Board& own_board)
    : host(own_host),
      settings(std::move(own_settings)),
      board(own_board),
      on_device(host.open_device(settings.device)) {
  traits = target_named(settings.target).traits();
  host.report_progress = [this](bool compiling) {
    const Phase phase = board.phase;
    const bool in_candidate = phase == Phase::kCandidate || phase == Phase::kCompiling;
    board.enter(!in_candidate ? phase : compiling ? Phase::kCompiling : Phase::kCandidate);
  };
}

Target& Workbench::target_named(const std::string& name) {
  std::unique_ptr<Target>& target = targets[name];
  if (!target) target = host.load(name);
  return *target;
}

std::unique_ptr<Tester> Workbench::make_tester(const Json& definition) {
  const auto domain = optional_as<std::string>(definition, "domain", "tensor");
  if (definition.contains("guide"))
    return make_guided_tester(board, make_tensor_tester(*this, definition), definition["guide"]);
  if (domain == "tensor") return make_tensor_tester(*this, definition);
  if (domain == "tile") return make_tile_tester(*this, definition);
  throw InputError("unknown domain '" + domain + "'");
}

}  // namespace layoutfuzz
