#include "reports/export/checks.h"

#include <algorithm>

#include "generators/draw/problem.h"
#include "generators/spec/backward.h"
#include "generators/spec/evaluator.h"
#include "reports/export/inputs.h"
#include "reports/export/literals.h"
#include "reports/export/loading.h"
#include "reports/export/modes.h"
#include "support/escape.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

class CheckWriter {
 public:
  CheckWriter(const Reproducer& finding, const Operator& op, const Call& call, Dependencies& needs)
      : finding_(finding), op_(op), call_(call), needs_(needs) {}

  std::string write() {
    if (call_.enlargement) {
      enlarge();
      return std::move(code_);
    }
    if (finding_.verdict.why == Reason::kOnlyReferenceRefused) {
      check_refused_input();
      return std::move(code_);
    }
    const Symptom* metadata = finding_.verdict.in_family(Family::kWrongMetadata);
    const bool compares_metadata = shows(Family::kWrongMetadata) &&
                                   (metadata == nullptr || metadata->as<FakeMismatch>() == nullptr);
    const bool compares = shows(Family::kWrongResult) || compares_metadata;
    // A kernel that is its own reference has seen the packed inputs first.
    if (compares || op_.reference == "self") compute_expected();
    call_kernel(compares || shows(Family::kUnexpectedAlias));
    // An argument that was returned instead of updated is a matter of its values.
    const bool is_stale =
        compares_metadata && metadata != nullptr && metadata->as<WrongValues>() != nullptr;
    if (compares_metadata && !is_stale) compare_metadata();
    if (is_stale || shows(Family::kWrongResult))
      compare_values(is_stale ? metadata : finding_.verdict.in_family(Family::kWrongResult));
    if (shows(Family::kUnexpectedAlias)) refuse_aliases();
    return std::move(code_);
  }

 private:
  void line(std::string_view code) { code_ += fmt::format("    {}\n", code); }
  bool shows(Family family) const { return finding_.shows(family); }
  Role role_of(std::size_t tensor) const {
    return op_.arguments[call_.tensors[tensor].argument].role;
  }
  Value about(const Expression& expression) const { return evaluate_about(op_, call_, expression); }
  std::string place(std::size_t tensor) const { return place_of_tensor(op_, call_, tensor); }

  // The results of a call, numbered as the spec numbers them.
  std::string results_of(const std::string& returned, const std::string& prefix) const {
    std::vector<std::string> written;
    for (std::size_t i = 0; i < call_.tensors.size(); ++i) {
      if (role_of(i) == Role::kInOut || role_of(i) == Role::kOutput)
        written.push_back(prefix + place(i));
    }
    if (written.empty()) return fmt::format("{}({})", needs_.use("flat"), returned);
    const bool returns_only_written =
        op_.dispatched && std::ranges::all_of(op_.schema.returns, [&](const Return& each) {
          const Parameter* parameter = op_.schema.find(each.aliases);
          return parameter != nullptr && parameter->written;
        });
    if (returns_only_written) return "[" + join(written) + "]";
    return fmt::format("{}({}, [{}])", needs_.use("with_written"), returned, join(written));
  }

  std::string reference() const {
    if (op_.reference == "self") return "kernel";
    if (!op_.reference.empty()) {
      std::string own = kernel_expression(op_.reference, op_, call_, needs_);
      if (!is_backward_name(op_.name())) return own;
      return fmt::format("{}(kernel, {}, DEVICE)", needs_.use("gradients_like"), own);
    }
    std::string native = kernel_expression("aten", op_, call_, needs_);
    const auto narrow = std::ranges::find_if(call_.tensors, [](const Tensor& tensor) {
      return is_inexact(tensor.dtype) && info(tensor.dtype).precision < 24;
    });
    if (narrow != call_.tensors.end())
      return fmt::format("{}({}, DEVICE, torch.{})", needs_.use("wherever_implemented"), native,
                         name_of(narrow->dtype));
    const bool cpu_has_it = finding_.settings.device == "cpu" || call_.tensors.empty() ||
                            (op_.has_cpu_kernel && call_.tensors[0].dtype == DType::kFloat32);
    if (cpu_has_it) return native;
    return fmt::format("{}({}, DEVICE)", needs_.use("wherever_implemented"), native);
  }

  bool sees_fresh_memory() const {
    const Symptom* wrong = finding_.verdict.in_family(Family::kWrongResult);
    return shows(Family::kWrongResult) && wrong != nullptr &&
           (wrong->kind == Kind::kUnwrittenOutput || wrong->kind == Kind::kIndexOutOfRange);
  }

  void compute_expected() {
    // Amid whatever was just freed, a kernel that is its own reference could be wrong alike.
    const bool is_amid_zeros = op_.reference == "self" && shows(Family::kWrongResult) &&
                               (sees_fresh_memory() || is_packed(call_));
    if (is_amid_zeros) line(fmt::format("with {}(0, DEVICE):", needs_.use("dirty_allocations")));
    const char* indent = is_amid_zeros ? "    " : "";
    line(fmt::format("{}packed_args, packed_kwargs = {}([args, kwargs], {})", indent,
                     needs_.use("packed"), op_.reference.empty() ? "\"cpu\"" : "DEVICE"));
    line(fmt::format("{}returned = {}(*packed_args, **packed_kwargs)", indent, reference()));
    line(fmt::format("expected = {}", results_of("returned", "packed_")));
  }

  // The one that the evidence names, or else all.
  std::vector<std::size_t> inputs_at_fault(Family family) const {
    const Symptom* symptom = finding_.verdict.in_family(family);
    std::vector<std::size_t> all;
    for (std::size_t i = 0; i < call_.tensors.size(); ++i) {
      if (symptom != nullptr && symptom->input() == call_.label_of(i)) return {i};
      if (role_of(i) == Role::kInput) all.push_back(i);
    }
    return all;
  }

  std::vector<std::string> context_managers() const {
    std::vector<std::string> managers;
    const Symptom* stray = finding_.verdict.in_family(Family::kStrayWrite);
    const bool in_own_memory =
        shows(Family::kStrayWrite) && stray != nullptr && stray->as<AllocationOverrun>() != nullptr;
    if (shows(Family::kStrayWrite) && !in_own_memory) {
      std::vector<std::string> places;
      for (std::size_t i = 0; i < call_.tensors.size(); ++i) places.push_back(place(i));
      managers.push_back(
          fmt::format("{}([{}])", needs_.use("surroundings_unchanged"), join(places)));
    }
    if (shows(Family::kInputMutated)) {
      for (const std::size_t i : inputs_at_fault(Family::kInputMutated))
        managers.push_back(fmt::format("{}({}, {})", needs_.use("unchanged"),
                                       python_string(call_.label_of(i)), place(i)));
    }
    if (in_own_memory || sees_fresh_memory()) {
      managers.push_back(fmt::format("{}({}, DEVICE{})", needs_.use("dirty_allocations"),
                                     int{call_.fresh_fill},
                                     in_own_memory ? ", check_bounds=True" : ""));
    } else if (faults_on_memory(finding_) && finding_.settings.device.starts_with("cuda")) {
      // PyTorch's allocator maps large segments, inside which no access faults.
      managers.push_back(fmt::format("{}({}, DEVICE, memory={})", needs_.use("dirty_allocations"),
                                     int{call_.fresh_fill}, needs_.use("fenced_cuda_memory")));
    }
    if (shows(Family::kTimeout))
      managers.push_back(fmt::format("{}({}, DEVICE)", needs_.use("deadline"),
                                     python_real(finding_.settings.timeout, needs_)));
    return managers;
  }

  void call_kernel(bool keeps_results) {
    const std::vector<std::string> managers = context_managers();
    if (!managers.empty()) line(fmt::format("with {}:", join(managers)));
    const char* indent = managers.empty() ? "" : "    ";
    line(fmt::format("{}{}{}(*args, **kwargs)", indent, keeps_results ? "returned = " : "",
                     kernel_in_mode("kernel", call_.mode, needs_)));
    if (finding_.settings.device != "cpu")
      line(fmt::format("{}torch.get_device_module(DEVICE).synchronize()", indent));
    if (keeps_results) line(fmt::format("actual = {}", results_of("returned", "")));
  }

  void enlarge() {
    for (const std::string& code : enlargement_statements(op_, call_, needs_)) line(code);
  }

  // No reference says what is right, so the kernel passes by refusing, or by keeping to its memory.
  void check_refused_input() {
    const Symptom* wrong = finding_.verdict.in_family(Family::kWrongResult);
    const auto* unsteady = wrong == nullptr ? nullptr : wrong->as<UnsteadyResult>();
    const bool compares = unsteady != nullptr && shows(Family::kWrongResult);
    line("try:");
    line(fmt::format("    packed_args, packed_kwargs = {}([args, kwargs], DEVICE)",
                     needs_.use("packed")));
    for (std::size_t i = 0; compares && i < call_.tensors.size(); ++i) {
      if (role_of(i) == Role::kOutput)
        line(fmt::format("    packed_{}.zero_(), {}.fill_(99)", place(i), place(i)));
    }
    line(fmt::format("    with {}(0, DEVICE):", needs_.use("dirty_allocations")));
    line("        returned = kernel(*packed_args, **packed_kwargs)");
    line("except Exception as refusal:");
    line("    return print(\"refused:\", refusal)");
    if (compares) line(fmt::format("expected = {}", results_of("returned", "packed_")));
    call_kernel(compares);
    if (compares) assert_close(fmt::format("[{}]", unsteady->result), 0);
  }

  void compare_metadata() {
    std::vector<std::size_t> unspecified;
    for (const auto& [index, spec] : op_.results) {
      if (about(spec.ignore).truthy()) unspecified.push_back(index);
    }
    line(fmt::format("{}(actual, expected{})", needs_.use("assert_same_metadata"),
                     unspecified.empty() ? "" : ", unspecified=[" + join(unspecified) + "]"));
    for (const auto& [index, spec] : op_.results) {
      const Value promise = about(spec.strides);
      if (!promise.is_none())
        line(fmt::format("{}(actual[{}], {})", needs_.use("assert_strides"), index,
                         python_value(promise, needs_)));
    }
  }

  void assert_close(const std::string& part, double tolerance) {
    line(fmt::format("{0}(actual{1}, expected{1}, atol={2})", needs_.use("assert_close"), part,
                     python_real(tolerance, needs_)));
  }

  // Only the result that was wrong has a recorded tolerance.
  void compare_values(const Symptom* symptom) {
    const WrongElements* wrong = symptom == nullptr ? nullptr : symptom->elements();
    if (wrong == nullptr)
      throw InputError("it does not record which result is wrong; layoutfuzz shrink adds that");
    const std::size_t index = wrong->result;
    const auto* values = symptom->as<WrongValues>();
    // An invariant is recorded as result 0, under a label of its own.
    if (values != nullptr && op_.factorisation && index == 0 &&
        !values->tensor.starts_with("output")) {
      line(fmt::format("actual, expected = ({}({}, each) for each in (actual, expected))",
                       needs_.use("invariants"), python_string(name_of(*op_.factorisation))));
      return assert_close("[" + python_string(values->tensor) + "]", wrong->tolerance);
    }
    if (values != nullptr && values->kernels_result)
      line(fmt::format("actual = {{{}: actual[{}]}}", index, *values->kernels_result));
    const auto listed = op_.results.find(index);
    const ResultSpec spec = listed == op_.results.end() ? ResultSpec() : listed->second;
    const Value* source = call_.find(spec.gathers);
    if (source != nullptr && source->is<TensorRef>()) {
      return line(fmt::format(
          "{}(actual, expected, {}, {}, packed_{}, along=({}, {}), distinct={})",
          needs_.use("assert_selects"), index, spec.equals,
          place(source->get_if<TensorRef>()->index), python_value(about(spec.along), needs_),
          spec.span, python_bool(about(spec.distinct).truthy())));
    }
    const Value along = about(spec.unordered_along);
    const std::string result =
        fmt::format("[{}]{}", index,
                    along.is_none() ? "" : ".sort(" + python_value(along, needs_) + ").values");
    assert_close(result, wrong->tolerance);
    // That is the bound of the largest element. A small one can be wrong by less.
    const double error = wrong->first_error();
    if (wrong->positions.empty() || !(error > 0 && error <= 2 * wrong->tolerance)) return;
    const std::string element = fmt::format("{}.flatten()[{}]", result, wrong->positions[0]);
    assert_close(element, error / 2);
  }

  void refuse_aliases() {
    for (const std::size_t i : inputs_at_fault(Family::kUnexpectedAlias))
      line(fmt::format("{}(actual, {}, {})", needs_.use("assert_no_alias"),
                       python_string(call_.label_of(i)), place(i)));
  }

  const Reproducer& finding_;
  const Operator& op_;
  const Call& call_;
  Dependencies& needs_;
  std::string code_;
};

}  // namespace

bool faults_on_memory(const Reproducer& finding) {
  const Symptom* crash = finding.verdict.in_family(Family::kCrash);
  return crash != nullptr && finding.shows(Family::kCrash) && crash->is_memory_fault();
}

std::string check_statements(const Reproducer& finding, const Operator& op, const Call& call,
                             Dependencies& needs) {
  return CheckWriter(finding, op, call, needs).write();
}

}  // namespace layoutfuzz
