#include "reports/export/short_check.h"

#include <algorithm>
#include <cmath>

#include "generators/case/layout_class.h"
#include "generators/draw/problem.h"
#include "generators/draw/values.h"
#include "generators/spec/backward.h"
#include "generators/spec/evaluator.h"
#include "reports/export/literals.h"
#include "reports/export/short_inputs.h"
#include "support/escape.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

// torch.testing.assert_close allows at least this, and at most this share of a value.
constexpr double kDefaultAtol = 1e-5;
constexpr double kDefaultRtol = 0.02;

class ShortCheckWriter {
 public:
  ShortCheckWriter(const Reproducer& finding, const Operator& op, const Call& call,
                   const ScriptPlan& plan, Dependencies& needs)
      : finding_(finding),
        op_(op),
        call_(call),
        plan_(plan),
        needs_(needs),
        kernel_(op.target_within(finding.settings.target), plan.call, "kernel", op, call, plan,
                finding.settings.device, needs),
        style_{finding.settings.device, plan.needs.contains(Aid::kPoison)} {
    check_.loading = kernel_.loading();
    name_tensors();
    kernel_.wrap_in(call.mode);
  }

  ShortCheck write(const Symptom& symptom) && {
    if (plan_.needs.contains(Aid::kMargins)) add_margins(symptom);
    if (!plan_.needs.contains(Aid::kValues)) randomise();
    std::visit([&](const auto& evidence) { check(evidence); }, symptom.evidence);
    std::vector<std::string> inputs = short_inputs(call_, names_, style_, needs_);
    std::ranges::copy(kernel_.construction(), std::back_inserter(inputs));
    if (!inputs.empty()) inputs.emplace_back();
    check_.statements.insert(check_.statements.begin(), inputs.begin(), inputs.end());
    return std::move(check_);
  }

 private:
  template <class... Arguments>
  void line(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    check_.statements.push_back(fmt::format(format, std::forward<Arguments>(arguments)...));
  }

  void name_tensors() {
    std::vector<std::string> taken = split(
        "actual before buffer complex expected guard inf kernel nan outputs reference sys torch "
        "tuple flat");
    taken.push_back(kernel_.global());
    for (std::size_t i = 0; i < call_.tensors.size(); ++i) {
      std::string name = replace_all(replace_all(call_.label_of(i), "[", ""), "]", "");
      if (name == "self" || name.starts_with("storage") || !is_python_name(name)) name = "x";
      while (std::ranges::count(taken, name) != 0) name += "_";
      names_.push_back(taken.emplace_back(name));
    }
  }

  std::optional<std::size_t> find_tensor(const std::string& label) const {
    for (std::size_t i = 0; i < call_.tensors.size(); ++i) {
      if (call_.label_of(i) == label) return i;
    }
    return std::nullopt;
  }

  std::size_t tensor_labelled(const std::string& label) const {
    if (const std::optional<std::size_t> found = find_tensor(label)) return *found;
    throw InputError("its evidence names no tensor of the case");
  }

  bool is_written(std::size_t tensor) const {
    const ArgumentSpec& spec = op_.arguments[call_.tensors[tensor].argument];
    return spec.role != Role::kInput || spec.gradient_of;
  }

  // Only a fault of layouts is known to be there whatever the values.
  void randomise() {
    for (std::size_t i = 0; i < call_.tensors.size() && !is_own_twin(call_); ++i) {
      if (is_worth_randomising(call_, i)) style_.randomised.insert(i);
    }
    check_.compared.has_random_inputs = !style_.randomised.empty();
  }

  // An argument may be named as a result is.
  std::optional<std::size_t> written_tensor(const std::string& label) const {
    const std::optional<std::size_t> tensor = find_tensor(label);
    return tensor && is_result(call_.tensors[*tensor]) ? tensor : std::nullopt;
  }

  bool is_result(const Tensor& tensor) const {
    const Role role = op_.arguments[tensor.argument].role;
    return role == Role::kInOut || role == Role::kOutput;
  }

  // For the tensor that the kernel strays from, or else for all.
  void add_margins(const Symptom& symptom) {
    const auto* write = symptom.as<StrayWrite>();
    const std::optional<std::size_t> named =
        find_tensor(write != nullptr                       ? write->tensor
                    : symptom.site && symptom.site->access ? symptom.site->access->tensor
                                                           : "");
    for (std::size_t i = 0; i < call_.tensors.size(); ++i) {
      if (!named || named == i) style_.with_margins.insert(call_.tensors[i].storage);
    }
  }

  ShortCall::Operands as_given() const {
    return [this](std::size_t i) { return names_[i]; };
  }

  // A packed tensor with the same values, which the reference may write to.
  std::string packed_copy(std::size_t tensor) const {
    const Tensor& view = call_.tensors[tensor];
    const std::string& name = names_[tensor];
    const ClassSet oddities =
        classify(call_, tensor) & ~kShapeClasses & ~set_of(LayoutClass::kPacked);
    if (!view.layout.is_contiguous() && !view.conj && !view.neg) return name + ".contiguous()";
    if (view.layout.strides != Layout::packed(view.layout.sizes).strides)
      return name + ".clone(memory_format=torch.contiguous_format)";
    return oddities != 0 || is_written(tensor) || kernel_.is_as_in_worker() ? name + ".clone()"
                                                                            : name;
  }

  bool is_plain_backward(const ShortCall& callee) const {
    return is_backward_name(op_.name()) && !callee.is_as_in_worker();
  }

  // Differentiates with respect to every tensor that the case names, as the kernel was asked to.
  std::string gradients(const ShortCall& callee, const ShortCall::Operands& operands) {
    std::vector<std::string> leaves;
    const Value& wrt = *call_.find(kWrt);
    for (const Value& name : wrt.list()) {
      const std::size_t tensor = tensor_labelled(name.text());
      style_.differentiated.insert(tensor);
      leaves.push_back(names_[tensor]);
    }
    std::vector<std::string> outputs;
    std::vector<std::string> grads;
    std::size_t count = 0;
    bool is_after_wrt = false;
    for (std::size_t i = 0; i < call_.arguments.size(); ++i) {
      const Argument& argument = call_.arguments[i];
      if (!std::exchange(is_after_wrt, is_after_wrt || argument.name == kWrt) ||
          op_.schema.parameters[i].keyword_only)
        continue;
      if (const auto* grad = argument.value.get_if<TensorRef>()) {
        outputs.push_back(fmt::format("outputs[{}]", count));
        grads.push_back(operands(grad->index));
      }
      ++count;
    }
    const std::string forward = callee.text(operands);
    if (count == 1 && !plan_.needs.contains(Aid::kOtherNesting))
      return fmt::format("torch.autograd.grad({}, [{}], {})", forward, join(leaves), join(grads));
    line("outputs = {}", forward);
    return fmt::format("torch.autograd.grad([{}], [{}], [{}])", join(outputs), join(leaves),
                       join(grads));
  }

  std::string call_of(const ShortCall& callee, const ShortCall::Operands& operands) {
    return is_plain_backward(callee) ? gradients(callee, operands) : callee.text(operands);
  }

  std::string result_of(const ShortCall& callee, const ShortCall::Operands& operands,
                        const std::string& label, int index) {
    const std::string call = call_of(callee, operands);
    if (is_plain_backward(callee)) return fmt::format("{}[{}]", call, index);
    if (callee.is_as_in_worker() && finding_.settings.target != "flaggems")
      return fmt::format("{}({})[{}]", needs_.use("flat"), call, index);
    const std::vector<Return>& returns = op_.schema.returns;
    const bool is_alone =
        op_.dispatched
            ? returns.size() == 1 && !returns[0].type.ends_with(']')
            : label == "output" || std::ranges::any_of(call_.tensors, [&](const Tensor& each) {
                return is_result(each);
              });
    const bool is_bare = index == 0 && is_alone != plan_.needs.contains(Aid::kOtherNesting);
    return is_bare ? call : fmt::format("{}[{}]", call, index);
  }

  // Sets `actual` to the result with this label, or returns the argument that is that result.
  std::string take_actual(const std::string& label, int index) {
    if (const std::optional<std::size_t> written = written_tensor(label)) {
      line("{}", call_of(kernel_, as_given()));
      return names_[*written];
    }
    line("actual = {}", result_of(kernel_, as_given(), label, index));
    return "actual";
  }

  std::string take_actual(const std::string& label) {
    const std::size_t digits = label.find_last_not_of("0123456789") + 1;
    return take_actual(label, static_cast<int>(std::strtol(label.c_str() + digits, nullptr, 10)));
  }

  // Whether only the CPU has the right answer.
  bool needs_cpu() const {
    const Opinions& opinions = finding_.verdict.opinions;
    if (style_.device == "cpu" || !op_.reference.empty() || !op_.has_cpu_kernel) return false;
    return finding_.settings.target == "aten"
               ? opinions.twin != Opinion::kRight
               : opinions.native != Opinion::kRight && opinions.native != Opinion::kNotAsked;
  }

  void take_expected(const std::string& label, int index) {
    const std::string target = op_.reference.empty() ? "aten"
                               : op_.reference == "self"
                                   ? op_.target_within(finding_.settings.target)
                                   : op_.reference;
    const bool is_own = op_.reference == "self";
    const ShortCall reference(target, plan_.native_call, is_own ? "kernel" : "reference", op_,
                              call_, plan_, style_.device, needs_);
    std::ranges::copy(reference.loading(), std::back_inserter(check_.loading));
    const bool takes_views = op_.reference.empty() && finding_.settings.target != "aten" &&
                             finding_.verdict.opinions.native == Opinion::kRight;
    const auto copy = [&](std::size_t i) {
      if (takes_views && !is_written(i)) return names_[i];
      return packed_copy(i) + (needs_cpu() ? ".cpu()" : "");
    };
    const std::optional<std::size_t> written = written_tensor(label);
    if (!written) return line("expected = {}", result_of(reference, copy, label, index));
    line("expected = {}", copy(*written));
    line("{}",
         call_of(reference, [&](std::size_t i) { return i == written ? "expected" : copy(i); }));
  }

  void assert_equal(const std::string& actual, const std::string& expected) {
    line("assert {0} == {1}, {0}", actual, expected);
    check_.compared.actual = actual;
    check_.compared.expected = expected;
  }

  void assert_close(const std::string& actual, const std::string& expected,
                    const std::string& options) {
    line("torch.testing.assert_close({}, {}{})", actual, expected, options);
    check_.compared.actual = actual;
    check_.compared.expected = expected;
  }

  void check(const WrongValues& wrong) {
    if (op_.factorisation) throw InputError("several factorisations are right");
    const WrongElements& elements = wrong.elements;
    const auto listed = op_.results.find(elements.result);
    const ResultSpec spec = listed == op_.results.end() ? ResultSpec() : listed->second;
    const Value* source = call_.find(spec.gathers);
    if (source != nullptr && source->is<TensorRef>() &&
        has_ties(call_.tensors[source->get_if<TensorRef>()->index]))
      throw InputError("several indices are right");
    take_expected(wrong.tensor, elements.result);
    const std::string actual =
        take_actual(wrong.tensor, static_cast<int>(wrong.kernels_result.value_or(elements.result)));
    const Value along = evaluate_about(op_, call_, spec.unordered_along);
    // assert_close compares 8-bit floats only bit by bit.
    const DType dtype = elements.first.dtype;
    std::string part = is_inexact(dtype) && element_bytes(dtype) == 1 ? ".float()" : "";
    if (!along.is_none()) part += ".sort(" + python_value(along, needs_) + ").values";
    // The tolerance is the bound of the largest element. A small one can be wrong by less.
    const double error = elements.first_error();
    const bool is_one_element = !check_.compared.has_random_inputs && !elements.positions.empty() &&
                                error > 0 && error <= 2 * elements.tolerance;
    if (is_one_element) part += fmt::format(".flatten()[{}]", elements.positions[0]);
    check_.compared.is_one_element = is_one_element;
    const bool has_other_dtype = finding_.verdict.in_family(Family::kWrongMetadata) != nullptr;
    assert_close(actual + (needs_cpu() ? ".cpu()" : "") + part, "expected" + part,
                 bounds_for(elements, is_one_element ? error / 2 : elements.tolerance) +
                     (has_other_dtype || needs_cpu() ? ", check_dtype=False" : ""));
  }

  // None where assert_close's own allow for rounding, and still show the error.
  std::string bounds_for(const WrongElements& elements, double tolerance) const {
    if (!is_inexact(elements.first.dtype)) return "";
    if (check_.compared.has_random_inputs)
      return fmt::format(", rtol={0}, atol={0}, equal_nan=True", kDefaultRtol);
    const double error = elements.first_error();
    const double scale = std::max(1.0, std::abs(elements.first.expected.number));
    const bool needs_bound =
        tolerance > kDefaultAtol || (error > 0 && error < kDefaultRtol * scale);
    return (needs_bound ? fmt::format(", rtol=0, atol={:.2g}", tolerance) : "") +
           ", equal_nan=True";
  }

  void check(const StrayWrite& write) {
    const Tensor& tensor = call_.tensors[tensor_labelled(write.tensor)];
    if (write.element < 0) throw InputError("it writes before the storage");
    style_.named_storage = tensor.storage;
    line("{}", call_of(kernel_, as_given()));
    const std::string element =
        fmt::format("{}[{}]", kBufferName, write.element + shift_of(call_, tensor));
    const Bytes filler = filler_of(call_, tensor, style_.keeps_poison);
    const std::string value = python_element(tensor.dtype, filler.data(), needs_);
    if (!is_nan(read_number(tensor.dtype, filler.data()))) {
      assert_equal(element, value);
    } else {
      line("assert {0}.isnan(), {0}", element);
      check_.compared.actual = element;
      check_.compared.expected = value;
    }
    check_.statements.back() +=
        fmt::format("  # It is no part of {}.", names_[&tensor - call_.tensors.data()]);
  }

  void check(const AllocationOverrun& overrun) {
    if (!overrun.byte) throw InputError("it writes before its allocation");
    const std::string call = call_of(kernel_, as_given());
    line("with {}() as guard:", needs_.use("guard_allocations"));
    line("    {}", call);
    assert_equal("guard.bytes_overwritten()", "0");
  }

  void check(const InputChanged& changed) {
    const std::string& name = names_[tensor_labelled(changed.tensor)];
    line("before = {}.clone()", name);
    line("{}", call_of(kernel_, as_given()));
    assert_close(name, "before", ", rtol=0, atol=0, equal_nan=True");
  }

  void check(const WrongDims& wrong) {
    const bool is_shape = wrong.part == WrongDims::Part::kSizes;
    if (!is_shape) throw InputError("only some of its strides are promised");
    assert_equal(take_actual(wrong.tensor) + ".shape", format_dims(wrong.expected));
  }

  void check(const WrongDType& wrong) {
    assert_equal(take_actual(wrong.tensor) + ".dtype", "torch." + name_of(wrong.expected));
  }

  void check(const MissingResult& missing) {
    assert_equal("torch.is_tensor(" + take_actual(missing.tensor) + ")", "True");
  }

  void check(const UnexpectedAlias& alias) {
    const std::string& input = names_[tensor_labelled(alias.tensor)];
    const std::string actual = take_actual("output", 0);
    line("is_shared = {}.untyped_storage() is {}.untyped_storage()", actual, input);
    assert_equal("is_shared", "False");
  }

  void only_call() {
    line("{}", call_of(kernel_, as_given()));
    if (style_.device != "cpu" && finding_.kind == Kind::kCrash)
      line("torch.get_device_module({}).synchronize()", python_string(style_.device));
  }
  void check(const KernelError&) { only_call(); }
  void check(const Crash&) { only_call(); }
  void check(const DeviceFault&) { only_call(); }
  void check(const FakeMismatch&) { only_call(); }

  template <class Other>
  void check(const Other&) {
    throw InputError("no short check shows its evidence");
  }

  const Reproducer& finding_;
  const Operator& op_;
  const Call& call_;
  const ScriptPlan& plan_;
  Dependencies& needs_;
  ShortCall kernel_;
  ShortInputStyle style_;
  std::vector<std::string> names_;  // Of each tensor's variable.
  ShortCheck check_;
};

}  // namespace

ShortCheck short_check(const Reproducer& finding, const Operator& op, const Call& call,
                       const ScriptPlan& plan, Dependencies& needs) {
  const Symptom* symptom = scripted_symptom(finding);
  // Such an input has no right answer, and the kernel would pass by refusing it.
  if (symptom == nullptr || call.enlargement ||
      finding.verdict.why == Reason::kOnlyReferenceRefused)
    throw InputError("it takes the full script");
  return ShortCheckWriter(finding, op, call, plan, needs).write(*symptom);
}

}  // namespace layoutfuzz
