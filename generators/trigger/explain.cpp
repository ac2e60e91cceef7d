#include "generators/trigger/explain.h"

#include <algorithm>
#include <map>

#include "generators/case/contents.h"
#include "generators/draw/layouts.h"
#include "generators/shrink/passes.h"
#include "generators/trigger/argument_trigger.h"
#include "generators/trigger/forced.h"
#include "generators/trigger/index_trigger.h"
#include "generators/trigger/properties.h"
#include "generators/trigger/ratio_trigger.h"
#include "generators/trigger/sequence_trigger.h"
#include "generators/trigger/shape_trigger.h"
#include "generators/trigger/stride_number.h"
#include "generators/trigger/stride_trigger.h"
#include "generators/trigger/value_trigger.h"

namespace layoutfuzz {
namespace {

using enum LayoutClass;

// Explains layouts and values itself, and decides the order of all steps.
class Explainer {
 public:
  Explainer(const ProblemSource& source, Probe& probe, Case minimal)
      : probe_(probe),
        draft_{Editor(source, &probe, Editor::WhenExhausted::kKeepEditing),
               {.minimal = std::move(minimal)}} {}

  Explanation run() {
    // Its sizes were worked out, and no other case is near it.
    if (draft_.call().enlargement) {
      draft_.result.trigger = Trigger({{ConditionSubject::call(), Property::kPastInt32}});
      return std::move(draft_.result);
    }
    undo_overlap_that_only_ties();
    note_tied_tensors();
    draft_.enlarged = enlarge(draft_.editor, draft_.result.minimal, !draft_.tied.empty());
    const std::map<std::string, Property> general_strides = generalise_all_strides();
    for (std::size_t i = 0; i < draft_.call().tensors.size(); ++i) {
      explain_layout(i, general_strides);
      explain_address(i);
      explain_shape(draft_, i);
      if (needs_empty_sequence(draft_.editor, draft_.result.minimal, i))
        draft_.add(i, Property::kEmptySequence);
      explain_values(i);
    }
    explain_dtype(draft_);
    explain_arguments(draft_);
    std::erase_if(draft_.conditions, [&](const Condition& each) {
      return !draft_.editor.has_given_up() &&
             is_forced(draft_.editor.source(), draft_.result.minimal, each);
    });
    // PyTorch's operators have many modes, most of which can hide a fault of the layout by luck.
    if (!draft_.editor.op().is_aten()) explain_choices(draft_, true);
    explain_call();
    if (draft_.editor.has_given_up()) keep_longest_dim(draft_);
    explain_relations();
    if (!draft_.result.undone &&
        (classify(draft_.call()) != set_of(kPacked) || draft_.call().mode != CallMode::kPlain))
      draft_.result.undone = Case{packed_twin(draft_.call()), {}};
    draft_.result.trigger = Trigger(std::move(draft_.conditions));
    draft_.result.is_cut_short = draft_.result.is_cut_short || draft_.editor.met_unknown();
    return std::move(draft_.result);
  }

 private:
  // By the tensor's label. The minimal case may give way to the canonical one of such a property.
  std::map<std::string, Property> generalise_all_strides() {
    std::map<std::string, Property> properties;
    std::optional<Case> canonical;
    for (std::size_t i = 0; i < draft_.call().tensors.size(); ++i) {
      const ClassSet own = own_classes(i);
      if ((own & kNonContiguous) == 0 || (own & set_of(kHugeStride)) != 0) continue;
      StrideTrigger general = generalise_strides(draft_.editor, draft_.enlarged, i, own);
      if (general.property) properties[draft_.call().label_of(i)] = *general.property;
      if (!canonical) canonical = std::move(general.canonical);
    }
    if (canonical) {
      shrink_from(std::move(*canonical));
      note_tied_tensors();
    }
    return properties;
  }

  void explain_layout(std::size_t tensor, const std::map<std::string, Property>& general_strides) {
    ClassSet classes = own_classes(tensor);
    // Shrinking keeps a huge stride only where its size is what matters.
    if ((classes & set_of(kHugeStride)) != 0) {
      const bool is_sparse =
          draft_.call().storages[draft_.call().tensors[tensor].storage].is_sparse();
      draft_.add(tensor, is_sparse ? Property::kHugeSpan : Property::kHugeStride);
      classes &= ~kNonContiguous;
    }
    const auto general = general_strides.find(draft_.call().label_of(tensor));
    if (general != general_strides.end() && (classes & kNonContiguous) != 0) {
      draft_.add(tensor, general->second);
    } else {
      explain_own_strides(tensor, classes);
    }
    add_classes(tensor, classes & set_of(kSizeOneStride, kSpareStorage, kConj, kNeg, kSharedStorage,
                                         kEmpty));
  }

  void explain_call() {
    if (draft_.call().tuning != 0) draft_.add(ConditionSubject::call(), Property::kAutotuneConfig);
    if (draft_.call().mode != CallMode::kPlain)
      draft_.add(ConditionSubject::call(), property_of(draft_.call().mode));
    if (!draft_.result.minimal.before.empty())
      draft_.add(ConditionSubject::call(), Property::kAfterEarlierCall);
  }

  // A trigger of "any input" hides every other fault of its kind, so it has to be true.
  void explain_relations() {
    if (draft_.conditions.empty()) explain_required_numbers(draft_);
    if (draft_.conditions.empty())
      draft_.take(find_batch_condition(draft_.editor, draft_.result.minimal));
    if (draft_.conditions.empty()) explain_unequal_sizes(draft_);
    explain_ratio();
    if (draft_.conditions.empty()) explain_low_rank(draft_);
    if (draft_.conditions.empty()) explain_choices(draft_, false);
    if (draft_.conditions.empty()) explain_least_size(draft_);
    if (draft_.conditions.empty())
      draft_.take(find_index_condition(draft_.editor, draft_.result.minimal));
  }

  // Each try has other sizes, so only a trigger that may stand for a ratio pays for them.
  void explain_ratio() {
    const auto has = [&](Property property) {
      return std::ranges::count(draft_.conditions, property, &Condition::property) != 0;
    };
    const auto is_of_argument = [](const Condition& each) {
      return std::holds_alternative<ArgumentTest>(row_of(each.property).holds) ||
             each.subject == ConditionSubject::dtype();
    };
    if (!has(Property::kSizeOne) && !has(Property::kNotPowerOfTwo) && !has(Property::kMultipleOf) &&
        !has(Property::kLongerThan) && !has(Property::kLongerThanOthers) &&
        !std::ranges::all_of(draft_.conditions, is_of_argument))
      return;
    const std::optional<Condition> ratio =
        find_ratio_condition(draft_.editor, draft_.result.minimal);
    if (!ratio || (has(Property::kLongerThanOthers) && ratio->property == Property::kRatioAbove &&
                   ratio->number == 1))
      return;
    std::erase_if(draft_.conditions, [&](const Condition& each) {
      return follows_from_ratio(each, *ratio, draft_.call());
    });
    draft_.conditions.insert(draft_.conditions.begin(), *ratio);
  }

  // Strides that a contract takes from another tensor are named on that one.
  ClassSet own_classes(std::size_t tensor) const {
    const bool follows = !draft_.editor.op()
                              .arguments[draft_.call().tensors[tensor].argument]
                              .contract.same_strides_as.empty() &&
                         draft_.editor.problem_of(draft_.call()).leader_of(tensor);
    const ClassSet of_strides = kNonContiguous | set_of(kChannelsLast, kSizeOneStride, kHugeStride);
    return classify(draft_.call(), tensor) & (follows ? ~of_strides : ~ClassSet{0});
  }

  void shrink_from(Case start) {
    draft_.result.minimal = shrink_case(draft_.editor.source(), probe_, std::move(start));
    draft_.result.is_cut_short = probe_.exhausted();
  }

  void add_classes(std::size_t tensor, ClassSet classes) {
    for (int each = 0; each < kLayoutClassCount; ++each) {
      if ((classes & set_of(each)) != 0)
        draft_.add(tensor, property_of(static_cast<LayoutClass>(each)));
    }
  }

  // Overlap makes values equal. If the fault needs only equal values, go on without the overlap.
  void undo_overlap_that_only_ties() {
    for (std::size_t i = 0; i < draft_.call().tensors.size(); ++i) {
      const Layout layout = draft_.call().tensors[i].layout;
      if (!layout.may_overlap()) continue;
      const std::optional<Case> apart = draft_.editor.apply(
          draft_.result.minimal, set_strides(i, typical_layout(layout.sizes, kStepped, 0).strides));
      if (apart && draft_.editor.fails(*apart) &&
          !draft_.editor.failing_form(draft_.editor.apply(*apart, draft_.editor.counting(false))))
        shrink_from(*apart);
    }
  }

  // Shrinking prefers distinct values, so ties that remain matter, unless the layout forces them.
  void note_tied_tensors() {
    draft_.tied.clear();
    if (!draft_.editor.may_edit(draft_.result.minimal)) return;
    const Problem problem = draft_.editor.problem_of(draft_.call());
    for (std::size_t i = 0; i < draft_.call().tensors.size(); ++i) {
      const Tensor& tensor = draft_.call().tensors[i];
      if (!has_ties(tensor) || tensor.layout.may_overlap()) continue;
      Tensor distinct = tensor;
      distinct.values = counting_values(tensor.dtype, tensor.layout.sizes, problem.rules[i], 0, 1);
      const auto refilled = draft_.editor.apply(
          draft_.result.minimal, [&](Call& edited) { edited.tensors[i].values = distinct.values; });
      if (!has_ties(distinct) && refilled && !draft_.editor.failing_form(refilled))
        draft_.tied.push_back(i);
    }
  }

  // Where other strides of the same classes pass, the width of a stride may be what matters.
  void explain_own_strides(std::size_t tensor, ClassSet classes) {
    const bool has_free_stride =
        (classes & set_of(kHugeStride)) == 0 && (classes & (kGapped | set_of(kSizeOneStride))) != 0;
    const auto number = has_free_stride
                            ? find_stride_number(draft_.editor, draft_.result.minimal, tensor)
                            : std::nullopt;
    if (number && !number->dim) return draft_.add(tensor, number->property, number->number);
    add_classes(tensor, classes & kNonContiguous);
    if (number)
      draft_.add(draft_.subject_of(tensor, number->dim), number->property, number->number);
  }

  void explain_address(std::size_t tensor) {
    const ClassSet classes = classify(draft_.call(), tensor);
    if ((classes & set_of(kSharedStorage)) != 0) return;  // Slices of one buffer must start apart.
    if (draft_.call().storages[draft_.call().tensors[tensor].storage].guard != Guard::kNone)
      return draft_.add(tensor, Property::kAtGuardPage);
    if ((classes & set_of(kOffset)) == 0) return add_classes(tensor, classes & set_of(kMisaligned));
    const Tensor& view = draft_.call().tensors[tensor];
    const auto fails_at = [&](std::int64_t offset, std::int64_t misalignment) {
      return draft_.failing(draft_.editor.apply_to_last(draft_.result.minimal, [&](Call& edited) {
        edited.tensors[tensor].layout.offset = offset;
        edited.storages[view.storage].misalignment = misalignment;
      }));
    };
    if (fails_at(kBaseAlignment / element_bytes(view.dtype), 0))
      return draft_.add(tensor, Property::kOffset);
    draft_.add(tensor, fails_at(0, draft_.call().pointer_residue(view)) ? Property::kMisaligned
                                                                        : Property::kOffset);
    if (draft_.editor.met_unknown()) add_classes(tensor, classes & set_of(kMisaligned));
  }

  void explain_values(std::size_t tensor) {
    const Tensor& view = draft_.call().tensors[tensor];
    const ArgumentSpec& spec = draft_.editor.op().arguments[view.argument];
    if (!spec.derived_from.empty() || spec.sequences ||
        !draft_.editor.may_edit(draft_.result.minimal))
      return;
    if (const auto sentinel =
            find_needed_sentinel(draft_.editor, draft_.result.minimal, draft_.enlarged, tensor))
      return draft_.add(tensor, Property::kContains, *sentinel);
    if (draft_.enlarged.random) return;  // It fails with ordinary values.
    const ValueTrigger needed =
        find_value_trigger(draft_.editor, draft_.result.minimal, tensor, !draft_.tied.empty());
    if (needed.properties == std::vector{Property::kNegative} &&
        needs_minus_one(draft_.editor, draft_.result.minimal, tensor))
      return draft_.add(tensor, Property::kContains, -1);
    for (const Property property : needed.properties) draft_.add(tensor, property);
    if (needed.is_enough) return;
    if (std::ranges::count(draft_.tied, tensor) != 0) draft_.add(tensor, Property::kTies);
    for (std::int64_t i = 0; i < view.layout.numel(); ++i) {
      if (!is_finite(view.at(i)))
        draft_.add(tensor, is_nan(view.at(i)) ? Property::kNaN : Property::kInf);
    }
  }

  Probe& probe_;
  TriggerDraft draft_;
};

}  // namespace

Explanation explain_case(const ProblemSource& source, Probe& probe, Case minimal) {
  return Explainer(source, probe, std::move(minimal)).run();
}

}  // namespace layoutfuzz
