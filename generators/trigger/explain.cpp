#include "generators/trigger/explain.h"

#include <algorithm>
#include <bit>
#include <map>
#include <set>

#include "generators/draw/layouts.h"
#include "generators/shrink/passes.h"
#include "generators/spec/binding.h"
#include "generators/trigger/choice_trigger.h"
#include "generators/trigger/forced.h"
#include "generators/trigger/index_trigger.h"
#include "generators/trigger/properties.h"
#include "generators/trigger/ratio_trigger.h"
#include "generators/trigger/sequence_trigger.h"
#include "generators/trigger/stride_number.h"
#include "generators/trigger/stride_trigger.h"
#include "generators/trigger/value_trigger.h"

namespace layoutfuzz {
namespace {

using enum LayoutClass;

// A condition is dropped only when a case without it is seen to fail, never on an unknown answer.
class Explainer {
 public:
  Explainer(const ProblemSource& source, Probe& probe, Case minimal)
      : probe_(probe),
        editor_(source, &probe, Editor::WhenExhausted::kKeepEditing),
        result_{.minimal = std::move(minimal)} {}

  Explanation run() {
    // Its sizes were worked out, and no other case is near it.
    if (call().enlargement) {
      result_.trigger = Trigger({{ConditionSubject::call(), Property::kPastInt32}});
      return std::move(result_);
    }
    undo_overlap_that_only_ties();
    note_tied_tensors();
    enlarged_ = enlarge(editor_, result_.minimal, !tied_.empty());
    std::map<std::string, Property> general_strides;
    std::optional<Case> canonical;
    for (std::size_t i = 0; i < call().tensors.size(); ++i) {
      const ClassSet own = own_classes(i);
      if ((own & kNonContiguous) == 0 || (own & set_of(kHugeStride)) != 0) continue;
      StrideTrigger general = generalise_strides(editor_, enlarged_, i, own);
      if (general.property) general_strides[call().label_of(i)] = *general.property;
      if (!canonical) canonical = std::move(general.canonical);
    }
    if (canonical) {
      shrink_from(std::move(*canonical));
      note_tied_tensors();
    }
    for (std::size_t i = 0; i < call().tensors.size(); ++i) {
      ClassSet classes = own_classes(i);
      // Shrinking keeps a huge stride only where its size is what matters.
      if ((classes & set_of(kHugeStride)) != 0) {
        const bool is_sparse = call().storages[call().tensors[i].storage].is_sparse();
        add(i, is_sparse ? Property::kHugeSpan : Property::kHugeStride);
        classes &= ~kNonContiguous;
      }
      const auto general = general_strides.find(call().label_of(i));
      if (general != general_strides.end() && (classes & kNonContiguous) != 0) {
        add(i, general->second);
      } else {
        explain_own_strides(i, classes);
      }
      add_classes(
          i, classes & set_of(kSizeOneStride, kSpareStorage, kConj, kNeg, kSharedStorage, kEmpty));
      explain_address(i);
      explain_shape(i);
      if (needs_empty_sequence(editor_, result_.minimal, i)) add(i, Property::kEmptySequence);
      explain_values(i);
    }
    explain_dtype();
    explain_arguments();
    std::erase_if(conditions_, [&](const Condition& each) {
      return !editor_.has_given_up() && is_forced(editor_.source(), result_.minimal, each);
    });
    // PyTorch's operators have many modes, most of which can hide a fault of the layout by luck.
    if (!editor_.op().is_aten()) explain_choices(true);
    if (call().tuning != 0) add(ConditionSubject::call(), Property::kAutotuneConfig);
    if (call().mode != CallMode::kPlain) add(ConditionSubject::call(), property_of(call().mode));
    if (!result_.minimal.before.empty()) add(ConditionSubject::call(), Property::kAfterEarlierCall);
    if (editor_.has_given_up()) keep_longest_dim();
    explain_relations();
    if (!result_.undone && (classify(call()) != set_of(kPacked) || call().mode != CallMode::kPlain))
      result_.undone = Case{packed_twin(call()), {}};
    result_.trigger = Trigger(std::move(conditions_));
    result_.is_cut_short = result_.is_cut_short || editor_.met_unknown();
    return std::move(result_);
  }

 private:
  const Call& call() const { return result_.minimal.call; }

  // A trigger of "any input" hides every other fault of its kind, so it has to be true.
  void explain_relations() {
    if (conditions_.empty()) explain_required_numbers();
    if (conditions_.empty()) take(find_batch_condition(editor_, result_.minimal));
    if (conditions_.empty()) explain_unequal_sizes();
    explain_ratio();
    if (conditions_.empty()) explain_low_rank();
    if (conditions_.empty()) explain_choices(false);
    if (conditions_.empty()) explain_least_size();
    if (conditions_.empty()) take(find_index_condition(editor_, result_.minimal));
  }

  // No smaller case could be tried, so the trigger must not claim that one fails.
  void keep_longest_dim() {
    std::optional<Condition> longest;
    for (std::size_t i = 0; i < call().tensors.size(); ++i) {
      const Dims& sizes = call().tensors[i].layout.sizes;
      for (int dim = 0; dim < std::ssize(sizes); ++dim) {
        if (sizes[dim] - 1 > (longest ? longest->number : 0))
          longest = {subject_of_size(i, dim), Property::kLongerThan, sizes[dim] - 1};
      }
    }
    if (std::ranges::count(conditions_, Property::kLongerThan, &Condition::property) == 0)
      take(std::move(longest));
  }

  // Each try has other sizes, so only a trigger that may stand for a ratio pays for them.
  void explain_ratio() {
    const auto has = [&](Property property) {
      return std::ranges::count(conditions_, property, &Condition::property) != 0;
    };
    const auto is_of_argument = [](const Condition& each) {
      return std::holds_alternative<ArgumentTest>(row_of(each.property).holds) ||
             each.subject == ConditionSubject::dtype();
    };
    if (!has(Property::kSizeOne) && !has(Property::kNotPowerOfTwo) && !has(Property::kMultipleOf) &&
        !has(Property::kLongerThan) && !has(Property::kLongerThanOthers) &&
        !std::ranges::all_of(conditions_, is_of_argument))
      return;
    const std::optional<Condition> ratio = find_ratio_condition(editor_, result_.minimal);
    if (!ratio || (has(Property::kLongerThanOthers) && ratio->property == Property::kRatioAbove &&
                   ratio->number == 1))
      return;
    std::erase_if(conditions_,
                  [&](const Condition& each) { return follows_from_ratio(each, *ratio, call()); });
    conditions_.insert(conditions_.begin(), *ratio);
  }

  // Of the arguments without a default.
  void explain_choices(bool only_flags_and_names) {
    for (std::size_t i = 0; i < call().arguments.size(); ++i) {
      const Value& value = call().arguments[i].value;
      const bool is_flag_or_name = value.is<bool>() || value.is<std::string>();
      if (editor_.op().schema.parameters[i].neutral_value() ||
          (only_flags_and_names && !is_flag_or_name))
        continue;
      take(find_choice_condition(editor_, result_.minimal, enlarged_, i));
    }
  }

  // Where the spec's sizes lie far apart, the one below a power of two is the next to try.
  void explain_least_size() {
    for (std::size_t i = 0; i < call().tensors.size(); ++i) {
      const Dims sizes = call().tensors[i].layout.sizes;
      for (int dim = 0; dim < std::ssize(sizes); ++dim) {
        const std::int64_t half = sizes[dim] / 2;
        if (half >= 4 && allows_size(i, dim, half) && removes_fault(resize_dim(i, dim, half), i))
          return add(subject_of_size(i, dim), Property::kLongerThan, half);
      }
    }
  }

  // Strides that a contract takes from another tensor are named on that one.
  ClassSet own_classes(std::size_t tensor) const {
    const bool follows =
        !editor_.op().arguments[call().tensors[tensor].argument].contract.same_strides_as.empty() &&
        editor_.problem_of(call()).leader_of(tensor);
    const ClassSet of_strides = kNonContiguous | set_of(kChannelsLast, kSizeOneStride, kHugeStride);
    return classify(call(), tensor) & (follows ? ~of_strides : ~ClassSet{0});
  }

  ConditionSubject subject_of(std::size_t tensor, std::optional<std::int64_t> dim = {}) const {
    return ConditionSubject::argument(call().name_of(call().tensors[tensor]), dim);
  }

  void add(const ConditionSubject& subject, Property property, std::int64_t number = 0) {
    const Condition condition{subject, property, number};
    if (std::ranges::count(conditions_, condition) == 0) conditions_.push_back(condition);
  }
  void add(std::size_t tensor, Property property, std::int64_t number = 0) {
    add(subject_of(tensor), property, number);
  }

  void take(std::optional<Condition> found) {
    if (found) conditions_.push_back(std::move(*found));
  }

  void shrink_from(Case start) {
    result_.minimal = shrink_case(editor_.source(), probe_, std::move(start));
    result_.is_cut_short = probe_.exhausted();
  }

  void add_classes(std::size_t tensor, ClassSet classes) {
    for (int each = 0; each < kLayoutClassCount; ++each) {
      if ((classes & set_of(each)) != 0) add(tensor, property_of(static_cast<LayoutClass>(each)));
    }
  }

  std::optional<Case> failing(const std::optional<Case>& candidate) const {
    return editor_.failing_form(candidate, !tied_.empty());
  }

  // Whether an edit is valid, changes the tensor's shape, and is not seen to keep the fault.
  bool removes_fault(const Edit& edit, std::size_t tensor) {
    const std::optional<Case> edited = editor_.apply(result_.minimal, edit);
    if (!edited || tensor >= edited->call.tensors.size()) return false;
    if (edited->call.tensors[tensor].layout.sizes == call().tensors[tensor].layout.sizes ||
        failing(edited))
      return false;
    if (!result_.undone && !editor_.met_unknown() && (classify(call()) & ~kShapeClasses) == 0)
      result_.undone = edited;
    return true;
  }

  // Overlap makes values equal. If the fault needs only equal values, go on without the overlap.
  void undo_overlap_that_only_ties() {
    for (std::size_t i = 0; i < call().tensors.size(); ++i) {
      const Layout layout = call().tensors[i].layout;
      if (!layout.may_overlap()) continue;
      const std::optional<Case> apart = editor_.apply(
          result_.minimal, set_strides(i, typical_layout(layout.sizes, kStepped, 0).strides));
      if (apart && editor_.fails(*apart) &&
          !editor_.failing_form(editor_.apply(*apart, editor_.counting(false))))
        shrink_from(*apart);
    }
  }

  // Shrinking prefers distinct values, so ties that remain matter, unless the layout forces them.
  void note_tied_tensors() {
    tied_.clear();
    if (!editor_.may_edit(result_.minimal)) return;
    const Problem problem = editor_.problem_of(call());
    for (std::size_t i = 0; i < call().tensors.size(); ++i) {
      const Tensor& tensor = call().tensors[i];
      if (!has_ties(tensor) || tensor.layout.may_overlap()) continue;
      Tensor distinct = tensor;
      distinct.values = counting_values(tensor.dtype, tensor.layout.sizes, problem.rules[i], 0, 1);
      const auto refilled = editor_.apply(
          result_.minimal, [&](Call& edited) { edited.tensors[i].values = distinct.values; });
      if (!has_ties(distinct) && refilled && !editor_.failing_form(refilled)) tied_.push_back(i);
    }
  }

  // Where other strides of the same classes pass, the width of a stride may be what matters.
  void explain_own_strides(std::size_t tensor, ClassSet classes) {
    const bool has_free_stride =
        (classes & set_of(kHugeStride)) == 0 && (classes & (kGapped | set_of(kSizeOneStride))) != 0;
    const auto number =
        has_free_stride ? find_stride_number(editor_, result_.minimal, tensor) : std::nullopt;
    if (number && !number->dim) return add(tensor, number->property, number->number);
    add_classes(tensor, classes & kNonContiguous);
    if (number) add(subject_of(tensor, number->dim), number->property, number->number);
  }

  void explain_address(std::size_t tensor) {
    const ClassSet classes = classify(call(), tensor);
    if ((classes & set_of(kSharedStorage)) != 0) return;  // Slices of one buffer must start apart.
    if (call().storages[call().tensors[tensor].storage].guard != Guard::kNone)
      return add(tensor, Property::kAtGuardPage);
    if ((classes & set_of(kOffset)) == 0) return add_classes(tensor, classes & set_of(kMisaligned));
    const Tensor& view = call().tensors[tensor];
    const auto fails_at = [&](std::int64_t offset, std::int64_t misalignment) {
      return failing(editor_.apply_to(result_.minimal, SIZE_MAX, [&](Call& edited) {
        edited.tensors[tensor].layout.offset = offset;
        edited.storages[view.storage].misalignment = misalignment;
      }));
    };
    if (fails_at(kBaseAlignment / element_bytes(view.dtype), 0))
      return add(tensor, Property::kOffset);
    add(tensor,
        fails_at(0, call().pointer_residue(view)) ? Property::kMisaligned : Property::kOffset);
    if (editor_.met_unknown()) add_classes(tensor, classes & set_of(kMisaligned));
  }

  void explain_shape(std::size_t tensor) {
    const Layout layout = call().tensors[tensor].layout;
    const ClassSet classes = classify(call(), tensor);
    if (layout.rank() == 0 &&
        removes_fault(add_leading_dim(editor_.problem_of(call()), tensor, 1), tensor))
      add(tensor, Property::kRankZero);
    if (layout.rank() > 2 && !is_rank_named() && allows_lower_rank(tensor))
      add(tensor, Property::kRankAbove, layout.rank() - 1);
    if (layout.numel() == 0) return;
    if (enlarged_.needs_size_one && explain_broadcast(tensor)) return;
    for (int dim = 0; dim < layout.rank(); ++dim) {
      const std::int64_t size = layout.sizes[dim];
      const auto unsigned_size = static_cast<std::uint64_t>(size);
      const auto removed_at = [&](std::uint64_t other) {
        return removes_fault(resize_dim(tensor, dim, static_cast<std::int64_t>(other)), tensor);
      };
      const ConditionSubject subject = subject_of_size(tensor, dim);
      const bool implied = (classes & (kNonContiguous | set_of(kSizeOneStride))) != 0;
      if (size == 1 && enlarged_.needs_size_one && !implied && removed_at(2) && removed_at(4))
        add(subject, Property::kSizeOne);
      const bool is_power = std::has_single_bit(unsigned_size);
      const auto may_stay_at = [&](std::uint64_t other) {
        return !removed_at(other) || editor_.met_unknown();
      };
      if (is_power && size > 1 && allows_size(tensor, dim, size + 1) && removed_at(size + 1) &&
          removed_at(3 * size + 1) && may_stay_at(2 * size) && may_stay_at(3 * size)) {
        add(subject, Property::kMultipleOf, size);
        continue;
      }
      // A power of two keeps the name steady where the least failing size is a matter of luck.
      const std::uint64_t below = is_power ? size - 1 : std::bit_floor(unsigned_size);
      if (size > 4 && removed_at(below - 1))
        add(subject, Property::kLongerThan, static_cast<std::int64_t>(below));
      if (!is_power && removed_at(std::bit_ceil(unsigned_size)))
        add(subject, Property::kNotPowerOfTwo);
    }
  }

  void explain_required_numbers() {
    for (std::size_t i = 0; i < call().arguments.size() && conditions_.empty(); ++i) {
      const Argument& argument = call().arguments[i];
      if (!argument.value.is<std::int64_t>() || argument.name == kBuilderSeed ||
          editor_.op().schema.parameters[i].neutral_value())
        continue;
      bool passes = false;
      bool fails = false;
      for (const std::int64_t step : {1, 2}) {
        const Value other = argument.value.integer() + step;
        const auto edited = editor_.apply(result_.minimal, set_argument(i, other));
        if (edited && edited->call.arguments[i].value == other)
          (failing(edited) ? fails : passes) = true;
      }
      if (passes && !fails)
        add(ConditionSubject::argument(argument.name), Property::kEquals, argument.value.integer());
    }
  }

  void explain_unequal_sizes() {
    const auto catch_up_with = [](const Layout& longer, int dim) -> Edit {
      return [=](Call& edited) {
        for (Tensor& each : edited.tensors) {
          Dims sizes = each.layout.sizes;
          if (each.layout.rank() == longer.rank()) sizes[dim] = longer.sizes[dim];
          resize_tensor(each, sizes);
        }
      };
    };
    for (std::size_t i = 0; i < call().tensors.size(); ++i) {
      const Layout& own = call().tensors[i].layout;
      for (const Tensor& other : call().tensors) {
        for (int dim = 0; dim < own.rank() && other.layout.rank() == own.rank(); ++dim) {
          if (other.layout.sizes[dim] > own.sizes[dim] &&
              removes_fault(catch_up_with(other.layout, dim), i))
            return add(ConditionSubject::argument(call().name_of(other), dim),
                       Property::kLongerThanOthers);
        }
      }
    }
  }

  void explain_low_rank() {
    if (call().tensors.empty()) return;
    const Edit taller = add_leading_dim(editor_.problem_of(call()), 0, 1);
    const Condition low{subject_of(0), Property::kRankBelow, call().tensors[0].layout.rank() + 1};
    if (!is_forced(editor_.source(), result_.minimal, low) && removes_fault(taller, 0))
      conditions_.push_back(low);
  }

  // A pointwise operator's sizes are named as the result's, whichever operand has them.
  ConditionSubject subject_of_size(std::size_t tensor, int dim) const {
    const Tensor& view = call().tensors[tensor];
    if (!editor_.op().schema.pointwise) return subject_of(tensor, dim);
    return ConditionSubject::result_dim(dim + std::ssize(broadcast_shape(call())) -
                                        view.layout.rank());
  }

  bool allows_size(std::size_t tensor, int dim, std::int64_t size) const {
    const auto resized = editor_.apply(result_.minimal, resize_dim(tensor, dim, size));
    if (!resized || tensor >= resized->call.tensors.size()) return false;
    const Layout& layout = resized->call.tensors[tensor].layout;
    return dim < layout.rank() && layout.sizes[dim] == size;
  }

  bool is_rank_named() const {
    return std::ranges::any_of(conditions_, [](const Condition& each) {
      return each.property == Property::kRankAbove || each.property == Property::kChannelsLast;
    });
  }

  bool allows_lower_rank(std::size_t tensor) const {
    const auto lower =
        editor_.apply(result_.minimal, drop_dim(editor_.problem_of(call()), tensor, 0, false));
    return lower && tensor < lower->call.tensors.size() &&
           lower->call.tensors[tensor].layout.rank() < call().tensors[tensor].layout.rank();
  }

  bool explain_broadcast(std::size_t tensor) {
    const Dims full = broadcast_shape(call());
    const bool matters =
        editor_.op().schema.pointwise &&
        removes_fault([&](Call& edited) { resize_tensor(edited.tensors[tensor], full); }, tensor);
    if (matters) add(tensor, Property::kBroadcast);
    return matters;
  }

  void explain_values(std::size_t tensor) {
    const Tensor& view = call().tensors[tensor];
    const ArgumentSpec& spec = editor_.op().arguments[view.argument];
    if (!spec.derived_from.empty() || spec.sequences || !editor_.may_edit(result_.minimal)) return;
    if (const auto mark = find_needed_mark(editor_, result_.minimal, enlarged_, tensor))
      return add(tensor, Property::kContains, *mark);
    if (enlarged_.random) return;  // It fails with ordinary values.
    const ValueTrigger needed =
        find_value_trigger(editor_, result_.minimal, tensor, !tied_.empty());
    if (needed.properties == std::vector{Property::kNegative} &&
        needs_minus_one(editor_, result_.minimal, tensor))
      return add(tensor, Property::kContains, -1);
    for (const Property property : needed.properties) add(tensor, property);
    if (needed.is_enough) return;
    if (std::ranges::count(tied_, tensor) != 0) add(tensor, Property::kTies);
    for (std::int64_t i = 0; i < view.layout.numel(); ++i) {
      if (!is_finite(view.at(i))) add(tensor, is_nan(view.at(i)) ? Property::kNaN : Property::kInf);
    }
  }

  // Whether the fault goes away with any one of the dtypes in all operands.
  bool needs_mixed_dtypes() const {
    const auto dtypes_of = [](const Call& each) {
      std::set<DType> dtypes;
      for (const Tensor& tensor : each.tensors) dtypes.insert(tensor.dtype);
      return dtypes;
    };
    const std::set<DType> dtypes = dtypes_of(call());
    int passing = 0;
    for (const DType dtype : dtypes) {
      const auto alike = editor_.apply(result_.minimal, [dtype](Call& edited) {
        for (Tensor& tensor : edited.tensors) retype_tensor(tensor, dtype);
      });
      if (!alike || dtypes_of(alike->call).size() >= dtypes.size()) continue;
      if (failing(alike)) return false;
      ++passing;
    }
    return passing >= 2;
  }

  void explain_dtype() {
    if (needs_mixed_dtypes()) {
      add(ConditionSubject::dtype(), Property::kMixedDTypes);
      if (!editor_.met_unknown()) return;
    }
    const std::vector<DType>& dtypes = editor_.op().dtypes;
    for (std::size_t i = 0; i < call().tensors.size(); ++i) {
      const Tensor& tensor = call().tensors[i];
      if (tensor.dtype == dtypes.front() ||
          editor_.op().arguments[tensor.argument].shaped_by_result ||
          editor_.op().arguments[tensor.argument].gradient_of)
        continue;
      const auto plain = editor_.apply(result_.minimal, [&](Call& edited) {
        for (Tensor& each : edited.tensors) {
          if (each.dtype == tensor.dtype) retype_tensor(each, dtypes.front());
        }
      });
      const bool is_free =
          plain && i < plain->call.tensors.size() && plain->call.tensors[i].dtype != tensor.dtype;
      const bool has_conj =
          std::ranges::any_of(call().tensors, &Tensor::conj);  // It implies complex.
      if (is_free && !has_conj)
        add(ConditionSubject::dtype(), Property::kDType, static_cast<std::int64_t>(tensor.dtype));
    }
  }

  void explain_arguments() {
    for (std::size_t i = 0; i < call().arguments.size(); ++i) {
      const Argument& argument = call().arguments[i];
      const std::optional<Value> neutral = editor_.op().schema.parameters[i].neutral_value();
      const auto is_about = [&](const Condition& condition) {
        // The tensors' dtype also stands for a `dtype` argument, as it does in stored ids.
        return condition.subject.name == argument.name ||
               (condition.subject == ConditionSubject::dtype() && argument.name == "dtype");
      };
      if (!neutral || *neutral == argument.value || std::ranges::any_of(conditions_, is_about))
        continue;
      const auto plain = editor_.apply(result_.minimal, set_argument(i, *neutral));
      if (!plain || plain->call.arguments[i].value != *neutral || failing(plain)) continue;
      // At the minimal size, another argument can hide a fault merely by leaving too few elements.
      if (failing(editor_.apply(enlarged_.widened, set_argument(i, *neutral))) ||
          (enlarged_.random &&
           failing(editor_.apply(*enlarged_.random, set_argument(i, *neutral)))))
        continue;
      add(ConditionSubject::argument(argument.name), neutral->is_none() ? Property::kGiven
                                                     : !argument.value.is<bool>()
                                                         ? Property::kNotDefault
                                                     : argument.value.truthy() ? Property::kTrue
                                                                               : Property::kFalse);
    }
  }

  Probe& probe_;
  Editor editor_;
  Explanation result_;
  std::vector<Condition> conditions_;
  EnlargedCases enlarged_;
  std::vector<std::size_t> tied_;
};

}  // namespace

Explanation explain_case(const ProblemSource& source, Probe& probe, Case minimal) {
  return Explainer(source, probe, std::move(minimal)).run();
}

}  // namespace layoutfuzz
