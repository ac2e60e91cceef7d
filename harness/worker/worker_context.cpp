#include "harness/worker/worker_context.h"

#include <malloc.h>

#include "generators/domain/catalog.h"
#include "generators/domain/domain.h"
#include "harness/worker/guided_tester.h"
#include "harness/worker/tensor_tester.h"
#include "harness/worker/tile_tester.h"
#include "oracles/watch/stepping_watch.h"
#include "reports/formats/verdict_text.h"
#include "targets/torch/dispatcher.h"
#include "targets/torch/runtime.h"
#include "targets/torch/self_test.h"
#include "targets/torch/torch_framework.h"

namespace layoutfuzz {
namespace {

Device configure_and_open(Host& host, const Settings& settings) {
  configure_torch(settings.threads);
  test_bridge();
  return host.open_device(settings.device);
}

// For most operators the dispatcher resolves a lazy bit before any backend's kernel runs.
ClassSet withheld_bits(const Operator& op) {
  ClassSet bits = 0;
  for (const LayoutClass bit : {LayoutClass::kConj, LayoutClass::kNeg}) {
    if (!passes_lazy_bit(op.name(), bit)) bits |= set_of(bit);
  }
  return bits & ~op.promised_bits;
}

}  // namespace

WorkerContext::WorkerContext(Host& own_host, Settings own_settings, Board& own_board)
    : host(own_host),
      settings(std::move(own_settings)),
      board(own_board),
      device(configure_and_open(host, settings)),
      on_device(torch_framework(), device),
      on_host(torch_framework(), Device()) {
  retarget(settings);
  host.report_progress = [this](bool compiling) { note_progress(compiling); };
}

void WorkerContext::retarget(Settings next) {
  settings = std::move(next);
  host.set_candidate(settings.target);
  targets_.clear();
  traits = target_named(settings.target).traits();
}

// A compiler's crash is the candidate's only on an input that is known to be valid.
void WorkerContext::note_progress(bool compiling) {
  const Phase phase = board.phase;
  if (phase == Phase::kCandidate || phase == Phase::kCompiling)
    return board.enter(compiling ? Phase::kCompiling : Phase::kCandidate);
  if (compiling && is_on_trial(phase)) paused_ = phase;
  board.enter(!paused_ ? phase : compiling ? Phase::kReference : *paused_);
  if (!compiling) paused_.reset();
}

ModeSet WorkerContext::useful_modes() const {
  ModeSet modes = host.call_modes(device) & ~traits.idle_modes;
  if (device.is_cpu() && !traits.keeps_memory_lazy) modes &= ~modes_of(CallMode::kPastInt32);
  return modes;
}

Target& WorkerContext::target_named(const std::string& name) {
  std::unique_ptr<Target>& target = targets_[name];
  if (!target) target = host.load(name);
  return *target;
}

CheckerSetup WorkerContext::checker_setup(const Operator& op, const std::string& tested) {
  const std::string target = op.target_within(tested);
  CheckerSetup setup{op, on_device, on_host, *this, summary_of};
  setup.is_native = target == "aten";
  setup.is_strict = settings.strict && tested == settings.target;
  if (!setup.is_native && !setup.is_strict) setup.withheld_bits = withheld_bits(op);
  setup.modes = host.call_modes(device);
  setup.candidate = target_named(target).kernel(op);
  if (!op.reference.empty()) {
    setup.own_reference =
        target_named(op.reference == "self" ? op.target_within(settings.target) : op.reference)
            .kernel(op);
  } else if (op.dispatched) {
    setup.native = make_dispatcher_kernel(op.name());
  }
  if (!setup.own_reference && !setup.native)
    throw CannotTest("this PyTorch has no operator " + op.name());
  for (const OperatorTolerance& entry : settings.tolerances) {
    if (matches_operator(entry.op, op.name()) || matches_operator(entry.op + ".*", op.name()))
      setup.tolerances.push_back(entry.tolerance);
  }
  return setup;
}

std::unique_ptr<Tester> WorkerContext::make_tester(const OperatorSetup& setup) {
  if (domain_kind_of(setup.definition) == DomainKind::kTile)
    return make_tile_tester(*this, setup.definition);
  std::unique_ptr<Tester> plain = make_tensor_tester(
      *this, setup.definition, setup.target.empty() ? settings.target : setup.target);
  if (!setup.guide) return plain;
  return make_guided_tester(board, std::move(plain), setup.name, *setup.guide);
}

std::unique_ptr<Watch> WorkerContext::make_watch(const std::string& target) {
  const TargetTraits own = target_named(target).traits();
  if (!device.is_cpu() || own.is_interpreted) return host.watch_triton(device);
  return own.is_native ? nullptr : make_stepping_watch(on_device);
}

void WorkerContext::release_buffers() {
  on_host = Executor(torch_framework(), Device());
  if (device.is_cpu()) on_device = Executor(torch_framework(), device);
  malloc_trim(0);
}

void WorkerContext::enter(Callee callee) {
  // In the order of Callee.
  constexpr std::array kPhases{Phase::kCandidate, Phase::kReference, Phase::kNative,
                               Phase::kGuess,     Phase::kAtRisk,    Phase::kRehearsal};
  board.enter(kPhases[static_cast<std::size_t>(callee)]);
}

}  // namespace layoutfuzz
