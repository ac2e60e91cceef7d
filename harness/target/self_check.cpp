#include "harness/target/self_check.h"

#include "generators/case/case_json.h"
#include "generators/draw/values.h"
#include "generators/spec/planted_fault.h"
#include "reports/formats/verdict_text.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

using State = OracleStatus::State;

constexpr const char* kPlantedModule = "py:layoutfuzz._worker.planted";
constexpr double kSecondsToStart = 60;  // A device may load its kernels at the first call.

struct Plant {
  const char* oracle;
  PlantedFault fault;
  Kind kind;
};

constexpr auto kPlants = std::to_array<Plant>({
    {"wrong_value", PlantedFault::kWrongValue, Kind::kWrongValue},
    {"stray_read", PlantedFault::kReadPastInput, Kind::kStrayRead},
    {"stray_write", PlantedFault::kWritePastInput, Kind::kStrayWrite},
    {"input_mutated", PlantedFault::kChangedInput, Kind::kInputMutated},
    {"unwritten_output", PlantedFault::kUnwrittenResult, Kind::kUnwrittenOutput},
    {"output_overrun", PlantedFault::kWritePastResult, Kind::kStrayWrite},
});

// Every other element of a storage, from its second on.
Call clone_of_view(CallMode mode = CallMode::kPlain, Guard guard = Guard::kNone) {
  const Dims sizes{4};
  const std::int64_t margin = guard == Guard::kNone ? kBaseAlignment : 0;
  Call call{.arguments = {{"self", TensorRef{0}}, {"memory_format", "contiguous_format"}},
            .tensors = {{.layout = {sizes, {2}, 1},
                         .values = counting_values(DType::kFloat32, sizes, {}, 1, 1)}},
            .storages = {{.margin_before = margin, .margin_after = margin, .guard = guard}},
            .mode = mode};
  fit_storages(call);
  return call;
}

class SelfCheck {
 public:
  explicit SelfCheck(OpenTarget& target)
      : target_(target),
        clone_("aten::clone", target.survey.catalog.definitions().at("aten::clone")) {}

  std::vector<OracleStatus> run() {
    found_.push_back(right_kernel("right_kernel", target_with(PlantedFault::kNone)));
    found_.push_back(right_kernel("native_copy", "aten"));
    for (const Plant& plant : kPlants)
      found_.push_back(faulty_kernel(plant.oracle, target_with(plant.fault), plant.kind));
    check_streams();
    check_triton();
    check_guard_pages();  // Last, as it costs the worker.
    return found_;
  }

 private:
  Verdict verdict_on(const std::string& target, const Call& call) {
    try {
      return target_.runner.check(clone_.on_target(target), to_json(Case{call, {}}), true,
                                  kSecondsToStart);
    } catch (const CannotTest& error) {
      target_.runner.refresh();
      return Verdict::because(Reason::kCouldNotRun, error.what());
    }
  }

  static std::string account_of(const Verdict& verdict) {
    if (!verdict.symptoms.empty()) return summary_of(verdict.symptoms[0]);
    return verdict.outcome == Outcome::kPassed ? "it passed" : reason_of(verdict);
  }

  OracleStatus right_kernel(const char* name, const std::string& target,
                            const Call& call = clone_of_view()) {
    const Verdict verdict = verdict_on(target, call);
    if (verdict.outcome == Outcome::kPassed) return {name};
    if (verdict.symptoms.empty()) return {name, State::kOff, account_of(verdict)};
    return {name, State::kBroken, "a right kernel failed: " + account_of(verdict)};
  }

  OracleStatus faulty_kernel(const char* name, const std::string& target, std::optional<Kind> kind,
                             const Call& call = clone_of_view()) {
    const Verdict verdict = verdict_on(target, call);
    if (!verdict.symptoms.empty() && (!kind || verdict.symptoms[0].kind == *kind)) return {name};
    return {name, State::kBroken, "a planted fault was not seen as such: " + account_of(verdict)};
  }

  void check_streams() {
    if ((target_.survey.call_modes & kStreamModes) == 0)
      return found_.push_back({"streams", State::kOff, "only CUDA and ROCm have this check"});
    const Call call = clone_of_view(CallMode::kLateInputs);
    const OracleStatus right =
        right_kernel("streams", kPlantedModule + std::string(":right"), call);
    const std::string faulty = kPlantedModule + std::string(":on_default_stream");
    found_.push_back(right.state == State::kWorks ? faulty_kernel("streams", faulty, {}, call)
                                                  : right);
  }

  // Loading a Triton kernel makes the worker test its hooks, and so learn its limits.
  void check_triton() {
    const bool is_installed = target_.survey.environment.at("packages").contains("triton");
    const OracleStatus triton =
        is_installed ? right_kernel("triton", kPlantedModule + std::string("_triton:right"))
                     : OracleStatus{"triton", State::kOff, "Triton is not installed"};
    found_.push_back(triton);
    if (triton.state != State::kWorks) return;
    const Json limits = target_.runner.describe({}).at("limits");
    const bool is_watched =
        target_.runner.is_on_cpu() || target_.settings().device.starts_with("cuda");
    for (const std::string feature : {"sites", "wrapped_offsets"}) {
      std::string reason = limits.value(feature, is_watched ? "" : "that needs the CPU or CUDA");
      if (feature == "wrapped_offsets" && reason.empty() && !target_.survey.has_guard_pages)
        reason = "that needs guard pages";
      found_.push_back({"triton_" + feature, reason.empty() ? State::kWorks : State::kOff, reason});
    }
  }

  void check_guard_pages() {
    if (!target_.survey.has_guard_pages)
      return found_.push_back({"guard_pages", State::kOff, "they need the CPU or NVIDIA's driver"});
    const Call call = clone_of_view(CallMode::kPlain, Guard::kAfter);
    const OracleStatus right = right_kernel("guard_pages", target_with(PlantedFault::kNone), call);
    const std::string faulty = target_with(PlantedFault::kMaskedOverRead);
    found_.push_back(right.state == State::kWorks
                         ? faulty_kernel("guard_pages", faulty, Kind::kCrash, call)
                         : right);
  }

  OpenTarget& target_;
  Subject clone_;
  std::vector<OracleStatus> found_;
};

}  // namespace

std::vector<OracleStatus> self_check(OpenTarget& target) { return SelfCheck(target).run(); }

}  // namespace layoutfuzz
