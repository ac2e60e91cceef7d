#include "generators/trigger/explain.h"

#include <algorithm>
#include <bit>
#include <map>
#include <set>

#include "generators/draw/layouts.h"
#include "generators/shrink/passes.h"
#include "generators/trigger/stride_number.h"
#include "generators/trigger/stride_trigger.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

using enum LayoutClass;

class Explainer {
 public:
  Explainer(const Editor& editor, Case minimal)
      : editor_(editor), result_{.minimal = std::move(minimal)} {}

  Explanation run() {
    undo_overlap_that_only_ties();
    note_tied_tensors();
    room_ = make_room(editor_, result_.minimal, !tied_.empty());
    std::map<std::string, std::string> stride_names;
    std::optional<Case> canonical;
    for (std::size_t i = 0; i < call().tensors.size(); ++i) {
      const ClassSet own = classify(call(), i);
      if ((own & kNonContiguous) == 0 || (own & set_of(kHugeStride)) != 0) continue;
      StrideTrigger general = generalise_strides(editor_, room_, i, own);
      stride_names[call().label_of(i)] = general.name;
      if (!canonical) canonical = std::move(general.canonical);
    }
    if (canonical) {
      result_.minimal = shrink_case(editor_, std::move(*canonical));
      note_tied_tensors();
    }
    for (std::size_t i = 0; i < call().tensors.size(); ++i) {
      ClassSet classes = classify(call(), i);
      // Shrinking keeps a huge stride only where its size is what matters.
      if ((classes & set_of(kHugeStride)) != 0) {
        const bool is_sparse = call().storages[call().tensors[i].storage].is_sparse();
        add(i, is_sparse ? "huge_span" : "huge_stride");
        classes &= ~kNonContiguous;
      }
      const auto general = stride_names.find(call().label_of(i));
      if (general != stride_names.end() && (classes & kNonContiguous) != 0 &&
          !general->second.empty()) {
        add(i, general->second);
      } else {
        explain_own_strides(i, classes);
      }
      add_classes(
          i, classes & set_of(kSizeOneStride, kSpareStorage, kConj, kNeg, kSharedStorage, kEmpty));
      explain_address(i);
      explain_shape(i);
      explain_values(i);
    }
    explain_dtype();
    explain_arguments();
    if (call().tuning != 0) add("call", "autotune_config");
    if (!result_.minimal.before.empty()) add("call", "after_earlier_call");
    // A trigger of "any input" hides every other fault of its kind, so it has to be true.
    if (result_.trigger.empty()) explain_required_numbers();
    if (result_.trigger.empty()) explain_unequal_sizes();
    if (result_.trigger.empty()) explain_low_rank();
    if (!result_.undone && classify(call()) != set_of(kPacked))
      result_.undone = Case{packed_twin(call()), {}};
    return std::move(result_);
  }

 private:
  const Call& call() const { return result_.minimal.call; }

  void add(const std::string& subject, std::string_view property) {
    const Condition condition{subject, std::string(property)};
    if (std::ranges::count(result_.trigger, condition) == 0) result_.trigger.push_back(condition);
  }
  void add(std::size_t tensor, std::string_view property) {
    add(call().name_of(call().tensors[tensor]), property);
  }

  void add_classes(std::size_t tensor, ClassSet classes) {
    for (int each = 0; each < kLayoutClassCount; ++each) {
      if ((classes & set_of(each)) != 0) add(tensor, name_of(static_cast<LayoutClass>(each)));
    }
  }

  std::optional<Case> failing(const std::optional<Case>& candidate) const {
    return editor_.failing_form(candidate, !tied_.empty());
  }

  // Whether an edit that the spec grants makes the fault go away.
  bool removes_fault(const Edit& edit, std::size_t tensor) {
    const std::optional<Case> edited = editor_.apply(result_.minimal, edit);
    if (!edited || tensor >= edited->call.tensors.size()) return false;
    if (edited->call.tensors[tensor].layout == call().tensors[tensor].layout || failing(edited))
      return false;
    if (!result_.undone && (classify(call()) & ~kShapeClasses) == 0) result_.undone = edited;
    return true;
  }

  // Overlap forces ties, and it may be only those that the fault needs.
  void undo_overlap_that_only_ties() {
    for (std::size_t i = 0; i < call().tensors.size(); ++i) {
      const Layout layout = call().tensors[i].layout;
      if (!layout.may_overlap()) continue;
      const std::optional<Case> apart = editor_.apply(
          result_.minimal, set_strides(i, typical_layout(layout.sizes, kStepped, 0).strides));
      if (apart && editor_.fails(*apart) &&
          !editor_.failing_form(editor_.apply(*apart, editor_.counting(false))))
        result_.minimal = shrink_case(editor_, *apart);
    }
  }

  // Shrinking prefers distinct values, so ties that remain matter, unless the layout forces them.
  void note_tied_tensors() {
    tied_.clear();
    const Problem problem = adopt(editor_.op(), call());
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

  // Where plain strides of the same classes pass, it may be a number that matters.
  void explain_own_strides(std::size_t tensor, ClassSet classes) {
    const bool has_free_stride =
        (classes & set_of(kHugeStride)) == 0 && (classes & (kGapped | set_of(kSizeOneStride))) != 0;
    const auto number =
        has_free_stride ? find_stride_number(editor_, result_.minimal, tensor) : std::nullopt;
    if (number && !number->dim) return add(tensor, number->name);
    add_classes(tensor, classes & kNonContiguous);
    if (number)
      add(fmt::format("{} dim {}", call().name_of(call().tensors[tensor]), *number->dim),
          number->name);
  }

  void explain_address(std::size_t tensor) {
    const ClassSet classes = classify(call(), tensor);
    if ((classes & set_of(kSharedStorage)) != 0) return;  // Slices of one buffer must start apart.
    if (call().storages[call().tensors[tensor].storage].guard != Guard::kNone)
      return add(tensor, "at_guard_page");
    if ((classes & set_of(kOffset)) == 0) return add_classes(tensor, classes & set_of(kMisaligned));
    const Tensor& view = call().tensors[tensor];
    const auto fails_at = [&](std::int64_t offset, std::int64_t misalignment) {
      return failing(editor_.apply_to(result_.minimal, SIZE_MAX, [&](Call& edited) {
        edited.tensors[tensor].layout.offset = offset;
        edited.storages[view.storage].misalignment = misalignment;
      }));
    };
    if (fails_at(kBaseAlignment / element_bytes(view.dtype), 0)) return add(tensor, "offset");
    add(tensor, fails_at(0, call().pointer_residue(view)) ? "misaligned" : "offset");
  }

  void explain_shape(std::size_t tensor) {
    const Layout layout = call().tensors[tensor].layout;
    const ClassSet classes = classify(call(), tensor);
    if (layout.rank() == 0 && removes_fault(editor_.add_leading_dim(call(), tensor, 1), tensor))
      add(tensor, "rank_zero");
    if (layout.rank() > 2 && !is_rank_named() && spec_allows_lower_rank(tensor))
      add(tensor, fmt::format("rank_above_{}", layout.rank() - 1));
    if (layout.numel() == 0) return;
    if (room_.needs_size_one && explain_broadcast(tensor)) return;
    for (int dim = 0; dim < layout.rank(); ++dim) {
      const std::int64_t size = layout.sizes[dim];
      const auto unsigned_size = static_cast<std::uint64_t>(size);
      const auto removed_at = [&](std::uint64_t other) {
        return removes_fault(editor_.resize(tensor, dim, static_cast<std::int64_t>(other)), tensor);
      };
      const std::string subject = subject_of_dim(tensor, dim);
      const bool implied = (classes & (kNonContiguous | set_of(kSizeOneStride))) != 0;
      if (size == 1 && room_.needs_size_one && !implied && removed_at(2) && removed_at(4))
        add(subject, "size_one");
      const bool is_power = std::has_single_bit(unsigned_size);
      if (is_power && size > 1 && spec_allows_size(tensor, dim, size + 1) && removed_at(size + 1) &&
          removed_at(3 * size + 1) && !removed_at(2 * size) && !removed_at(3 * size)) {
        add(subject, fmt::format("multiple_of_{}", size));
        continue;
      }
      // A power of two keeps the name steady where the least failing size is a matter of luck.
      const std::uint64_t below = is_power ? size - 1 : std::bit_floor(unsigned_size);
      if (size > 4 && removed_at(below - 1)) add(subject, fmt::format("longer_than_{}", below));
      if (!is_power && removed_at(std::bit_ceil(unsigned_size))) add(subject, "not_power_of_two");
    }
  }

  void explain_required_numbers() {
    for (std::size_t i = 0; i < call().arguments.size() && result_.trigger.empty(); ++i) {
      const Argument& argument = call().arguments[i];
      if (!argument.value.is<std::int64_t>() || baseline_of(editor_.op().schema.parameters[i]))
        continue;
      bool passes = false;
      bool fails = false;
      for (const std::int64_t step : {1, 2}) {
        const Value other = argument.value.integer() + step;
        const auto edited = editor_.apply(result_.minimal, set_argument(i, other));
        if (edited && edited->call.arguments[i].value == other)
          (failing(edited) ? fails : passes) = true;
      }
      if (passes && !fails) add(argument.name, argument.value.repr());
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
            return add(fmt::format("{} dim {}", call().name_of(other), dim), "longer_than_others");
        }
      }
    }
  }

  void explain_low_rank() {
    if (call().tensors.empty()) return;
    const Edit taller = editor_.add_leading_dim(call(), 0, 1);
    if (removes_fault(taller, 0))
      add(0, fmt::format("rank_below_{}", call().tensors[0].layout.rank() + 1));
  }

  // Whichever operand of a pointwise operator has a size, it is the result's.
  std::string subject_of_dim(std::size_t tensor, int dim) const {
    const Tensor& view = call().tensors[tensor];
    if (!editor_.op().schema.pointwise) return fmt::format("{} dim {}", call().name_of(view), dim);
    return fmt::format("dim {}", dim + std::ssize(broadcast_shape(call())) - view.layout.rank());
  }

  bool spec_allows_size(std::size_t tensor, int dim, std::int64_t size) const {
    const auto resized = editor_.apply(result_.minimal, editor_.resize(tensor, dim, size));
    if (!resized || tensor >= resized->call.tensors.size()) return false;
    const Layout& layout = resized->call.tensors[tensor].layout;
    return dim < layout.rank() && layout.sizes[dim] == size;
  }

  bool is_rank_named() const {
    return std::ranges::any_of(result_.trigger, [](const Condition& each) {
      return each.property.starts_with("rank_above") || each.property == "channels_last";
    });
  }

  bool spec_allows_lower_rank(std::size_t tensor) const {
    const auto lower = editor_.apply(result_.minimal, editor_.drop_dim(call(), tensor, 0, false));
    return lower && tensor < lower->call.tensors.size() &&
           lower->call.tensors[tensor].layout.rank() < call().tensors[tensor].layout.rank();
  }

  bool explain_broadcast(std::size_t tensor) {
    const Dims full = broadcast_shape(call());
    const bool matters =
        editor_.op().schema.pointwise &&
        removes_fault([&](Call& edited) { resize_tensor(edited.tensors[tensor], full); }, tensor);
    if (matters) add(tensor, "broadcast");
    return matters;
  }

  void explain_values(std::size_t tensor) {
    const Tensor& view = call().tensors[tensor];
    if (!editor_.op().arguments[view.argument].derived_from.empty()) return;
    if (room_.rich) return;  // It fails with ordinary values.
    if (has_large_integers(view) &&
        !failing(editor_.apply(result_.minimal, editor_.counting_in(tensor))))
      return add(tensor, "large");
    if (const ValueKind* kind = needed_kind_of_values(tensor)) return add(tensor, kind->name);
    if (std::ranges::count(tied_, tensor) != 0) add(tensor, "ties");
    for (std::int64_t i = 0; i < view.layout.numel(); ++i) {
      if (!is_finite(view.at(i))) add(tensor, is_nan(view.at(i)) ? "nan" : "inf");
    }
  }

  // The kind whose plainest values fail, where neither counting nor equal values do.
  const ValueKind* needed_kind_of_values(std::size_t tensor) const {
    if (std::ranges::any_of(call().tensors, has_non_finite) ||
        !editor_.needs_its_values(result_.minimal))
      return nullptr;
    const auto fails_with = [&](const ValueKind& kind) {
      const std::optional<Case> form = editor_.filled(result_.minimal, tensor, kind);
      return form && editor_.fails(*form);
    };
    const ValueKind ones{"", [](double x) { return x == 1; }, 1, 0};
    if (fails_with(ones)) return nullptr;
    const auto* kind = std::ranges::find_if(value_kinds(), [&](const ValueKind& each) {
      return each.holds_for_any(call().tensors[tensor]) && fails_with(each);
    });
    return kind == value_kinds().end() ? nullptr : kind;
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
    if (needs_mixed_dtypes()) return add("dtype", "mixed");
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
      if (is_free && !has_conj) add("dtype", name_of(tensor.dtype));
    }
  }

  void explain_arguments() {
    for (std::size_t i = 0; i < call().arguments.size(); ++i) {
      const Argument& argument = call().arguments[i];
      const std::optional<Value> baseline = baseline_of(editor_.op().schema.parameters[i]);
      const auto is_about = [&](const Condition& condition) {
        return condition.subject == argument.name ||
               condition.subject.starts_with(argument.name + " dim ");
      };
      if (!baseline || *baseline == argument.value ||
          std::ranges::any_of(result_.trigger, is_about))
        continue;
      const auto plain = editor_.apply(result_.minimal, set_argument(i, *baseline));
      if (!plain || plain->call.arguments[i].value != *baseline || failing(plain)) continue;
      // At the minimal size, another argument can hide a fault merely by leaving it no room.
      if (failing(editor_.apply(room_.small, set_argument(i, *baseline))) ||
          (room_.rich && failing(editor_.apply(*room_.rich, set_argument(i, *baseline)))))
        continue;
      add(argument.name, baseline->is_none()         ? "given"
                         : argument.value.is<bool>() ? argument.value.repr()
                                                     : "not_default");
    }
  }

  const Editor& editor_;
  Explanation result_;
  Room room_;
  std::vector<std::size_t> tied_;
};

}  // namespace

Explanation explain_case(const Editor& editor, Case minimal) {
  return Explainer(editor, std::move(minimal)).run();
}

}  // namespace layoutfuzz
