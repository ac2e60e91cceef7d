#include "generators/shrink/passes.h"

#include <algorithm>
#include <bit>

#include "generators/case/memory_order.h"
#include "generators/shrink/complexity.h"

namespace layoutfuzz {
namespace {

// An offset that overflows needs the whole span of the view, however few elements are left.
bool may_need_span(const Layout& layout) {
  constexpr std::int64_t kLeastSpan = 1 << 11;  // Of the widest elements, in 16-bit byte offsets.
  return layout.span() >= kLeastSpan && (classify_strides(layout) & kGapped) != 0;
}

bool has_wide_step(const Layout& layout) {
  const MemoryOrder order(layout);
  return order.size() > 1 && layout.strides[*order.begin()] > 2;
}

// Sizes at which behaviour tends to change: 1, 2, 3, 4, 5, 8, 9, 16, 17, ... below `size`.
Dims ladder_below(std::int64_t size) {
  Dims ladder{1, 2, 3};
  for (std::int64_t power = 4; power < size; power *= 2)
    ladder.insert(ladder.end(), {power, power + 1});
  std::erase_if(ladder, [&](std::int64_t rung) { return rung >= size; });
  return ladder;
}

std::vector<Value> simpler_values(const Value& value) {
  if (value.is<std::int64_t>()) return {0, 1, 2, value.integer() / 2, value.integer() - 1};
  if (value.is<double>() || value.is<Number>()) return {0, 1, 2, 0.5};
  if (!value.is<Value::List>()) return {};
  std::vector<Value> options;
  const Value::List& items = value.list();
  for (std::size_t i = 0; i < items.size(); ++i) {
    Value::List shorter = items;
    shorter.erase(shorter.begin() + static_cast<std::ptrdiff_t>(i));
    options.emplace_back(std::move(shorter));
    for (const Value& option : simpler_values(items[i])) {
      Value::List changed = items;
      changed[i] = option;
      options.emplace_back(std::move(changed));
    }
  }
  return options;
}

class Passes {
 public:
  Passes(const Editor& editor, Case failing)
      : editor_(editor),
        shrinker_(
            std::move(failing), [&](const Case& each) { return complexity_of(editor.op(), each); },
            [&](const Case& each) { return editor.fails(each); }) {}

  Case run() {
    drop_earlier_calls();
    simplify_dtypes();
    const auto all = [&] {
      pack_tensors();
      clamp_sizes();
      simplify_dtypes();
      reset_arguments();
      drop_dims();
      lower_sizes();
      simplify_operand_ranks();
      if (editor_.op().schema.pointwise) flatten();
      simplify_layouts();
      lower_arguments();
      simplify_values();
      cut_slices();
    };
    shrinker_.settle(all);
    // What is left may be left by luck, so try each edit again with other values.
    persistent_ = true;
    shrinker_.settle(all);
    return shrinker_.best();
  }

 private:
  const Call& call() const { return shrinker_.best().call; }
  const Layout& layout(std::size_t tensor) const { return call().tensors[tensor].layout; }
  // Each acceptance replaces the case, so loops ask again at every turn.
  bool has_dim(std::size_t tensor, int dim) const {
    return tensor < call().tensors.size() && dim < layout(tensor).rank();
  }

  bool consider(const std::optional<Case>& candidate) {
    if (!candidate || !shrinker_.is_simpler(*candidate)) return false;
    if (shrinker_.consider(candidate)) return true;
    if (!persistent_) return false;
    return std::ranges::any_of(editor_.refillings(*candidate, false),
                               [&](const Case& form) { return shrinker_.consider(form); });
  }
  bool attempt(const Edit& edit) { return consider(editor_.apply(shrinker_.best(), edit)); }
  bool attempt_once(const Edit& edit) {
    return shrinker_.consider(editor_.apply(shrinker_.best(), edit));
  }

  void drop_earlier_calls() {
    for (auto run = std::ssize(shrinker_.best().before); run > 0;
         run = run == 1 ? 0 : (run + 1) / 2) {
      for (std::ptrdiff_t start = 0; start < std::ssize(shrinker_.best().before);) {
        Case shorter = shrinker_.best();
        shorter.before.erase(
            shorter.before.begin() + start,
            shorter.before.begin() + std::min(start + run, std::ssize(shorter.before)));
        if (!shrinker_.consider(std::move(shorter))) start += run;
      }
    }
  }

  void pack_tensors() {
    const auto pack_all_but = [](std::size_t kept) {
      return [kept](Call& edited) {
        edited.tuning = 0;
        for (std::size_t i = 0; i < edited.tensors.size(); ++i) {
          if (i != kept) pack_tensor(edited, i);
        }
      };
    };
    if (attempt(pack_all_but(SIZE_MAX))) return;
    for (std::size_t i = 0; i < call().tensors.size() && !attempt(pack_all_but(i)); ++i) {
    }
    for (std::size_t i = 0; i < call().tensors.size(); ++i)
      attempt([i](Call& edited) { pack_tensor(edited, i); });
    for (std::int64_t tuning = 0; tuning < std::min<std::int64_t>(call().tuning, 8); ++tuning) {
      attempt_once([tuning](Call& edited) { edited.tuning = tuning; });
    }
  }

  // Most faults show at a handful of elements: one leap saves many steps, and many compiles.
  void clamp_sizes() {
    for (const std::int64_t limit : {2, 3, 5}) {
      const Edit clamp = [limit](Call& edited) {
        for (Tensor& tensor : edited.tensors) {
          Dims sizes = tensor.layout.sizes;
          for (std::int64_t& size : sizes) size = std::min(size, limit);
          resize_tensor(tensor, sizes);
        }
      };
      if (attempt(clamp)) return;
    }
  }

  void simplify_dtypes() {
    const std::vector<DType>& dtypes = editor_.op().dtypes;
    for (std::size_t i = 0; i < call().tensors.size(); ++i) {
      const DType from = call().tensors[i].dtype;
      for (const DType to : dtypes) {
        // Within a category or a width, or the first of another category.
        const bool leads = to == dtypes.front() || to == DType::kInt64 || to == DType::kFloat16;
        const bool is_akin =
            info(to).category == info(from).category || element_bytes(to) == element_bytes(from);
        if (to >= from || (!leads && !is_akin)) continue;
        if (attempt_retype(from, to, 1) ||
            (element_bytes(to) < element_bytes(from) && attempt_retype(from, to, 2)))
          break;
      }
    }
  }

  // A fault that depends on a count of bytes needs more elements of a narrower type, or wider
  // strides.
  bool attempt_retype(DType from, DType to, std::int64_t growth) {
    return attempt([=](Call& edited) {
      for (Tensor& tensor : edited.tensors) {
        if (tensor.dtype != from) continue;
        retype_tensor(tensor, to);
        Layout& view = tensor.layout;
        if (growth > 1 && may_need_span(view)) {
          view.stretch_to_span(view.span() * (element_bytes(from) / element_bytes(to)));
          continue;
        }
        Dims sizes = view.sizes;
        if (!sizes.empty()) sizes.back() *= growth;
        resize_tensor(tensor, sizes);
      }
      for (Argument& argument : edited.arguments) {
        if (argument.value == Value(name_of(from))) argument.value = name_of(to);
      }
    });
  }

  void reset_arguments() {
    for (std::size_t i = 0; i < call().arguments.size(); ++i) {
      const std::optional<Value> baseline = baseline_of(editor_.op().schema.parameters[i]);
      if (baseline && *baseline != call().arguments[i].value) attempt(set_argument(i, *baseline));
    }
  }

  void lower_arguments() {
    for (std::size_t i = 0; i < call().arguments.size(); ++i) {
      const auto accepted = [&](const Value& option) {
        // Counting starts indices at 0, and an argument may have to equal one of them.
        const Edit edit = set_argument(i, option);
        return option == Value(0) ? attempt(edit) : attempt_once(edit);
      };
      while (std::ranges::any_of(simpler_values(call().arguments[i].value), accepted)) {
      }
    }
  }

  void drop_dims() {
    for (std::size_t i = 0; i < call().tensors.size(); ++i) {
      if (layout(i).rank() == 0) attempt(editor_.add_leading_dim(call(), i, 1));
      for (int dim = 0; has_dim(i, dim);) {
        const bool dropped = attempt(editor_.drop_dim(call(), i, dim, false)) ||
                             (has_dim(i, dim + 1) && layout(i).sizes[dim] > 1 &&
                              attempt(editor_.drop_dim(call(), i, dim, true)));
        if (!dropped) ++dim;
      }
    }
  }

  // Refitted strides keep a layout's character; the old ones keep its addresses.
  bool attempt_size(std::size_t tensor, int dim, std::int64_t size) {
    if (!has_dim(tensor, dim)) return false;
    const Edit resize = editor_.resize(tensor, dim, size);
    if (attempt(resize)) return true;
    const Layout old = layout(tensor);
    const auto with_span = [&](std::int64_t span) {
      return attempt_once([&](Call& edited) {
        resize(edited);
        edited.tensors[tensor].layout.strides = old.strides;
        edited.tensors[tensor].layout.stretch_to_span(span);
      });
    };
    return (!old.is_contiguous() && with_span(0)) || (may_need_span(old) && with_span(old.span()));
  }

  // A fault may need one operand to be longer than another.
  bool shorten_all(std::size_t tensor, int dim) {
    const std::int64_t size = layout(tensor).sizes[dim];
    const auto is_a_little_longer = [&](const Tensor& other) {
      return other.layout.rank() == layout(tensor).rank() && other.layout.sizes[dim] > size &&
             other.layout.sizes[dim] < 2 * size;
    };
    return size > 1 && std::ranges::any_of(call().tensors, is_a_little_longer) &&
           (attempt(editor_.shorten(tensor, dim, size - 1)) ||
            attempt(editor_.shorten(tensor, dim, size - 2)));
  }

  void lower_size(std::size_t tensor, int dim) {
    const std::int64_t size = layout(tensor).sizes[dim];
    if (size == 0 && (attempt_size(tensor, dim, 1) || attempt_size(tensor, dim, 2))) return;
    const Dims ladder = ladder_below(size);
    constexpr std::size_t kFirstRungs = 3;
    for (std::size_t rung = 0; rung < std::min(ladder.size(), kFirstRungs); ++rung) {
      if (attempt_size(tensor, dim, ladder[rung])) return;
    }
    if (shorten_all(tensor, dim)) return;
    // Then downwards, until two rungs in a row hold: a power of two alone often does.
    int misses = 0;
    for (std::size_t rung = ladder.size(); rung > kFirstRungs && misses < 2; --rung) {
      misses = attempt_size(tensor, dim, ladder[rung - 1]) ? 0 : misses + 1;
    }
    if (!has_dim(tensor, dim)) return;
    const std::int64_t reached = layout(tensor).sizes[dim];
    std::int64_t passing = std::ssize(ladder_below(reached)) > 0 ? ladder_below(reached).back() : 0;
    while (has_dim(tensor, dim) && layout(tensor).sizes[dim] - passing > 1) {
      const std::int64_t middle = (passing + layout(tensor).sizes[dim]) / 2;
      if (!attempt_size(tensor, dim, middle)) passing = middle;
    }
  }

  void lower_sizes() {
    for (std::size_t i = 0; i < call().tensors.size(); ++i) {
      for (int dim = 0; has_dim(i, dim); ++dim) lower_size(i, dim);
    }
  }

  // Where operands broadcast, each has a rank of its own.
  void simplify_operand_ranks() {
    const bool is_pointwise = editor_.op().schema.pointwise;
    for (std::size_t i = 0; call().tensors.size() > 1 && i < call().tensors.size(); ++i) {
      // The first keeps the rank of a pointwise result, so that it is always the one to be named.
      const bool is_idle =
          layout(i).rank() > 2 && layout(i).numel() == 1 && (i > 0 || !is_pointwise);
      if (is_idle || layout(i).rank() == 0)
        attempt([i](Call& edited) { resize_tensor(edited.tensors[i], {1}); });
    }
  }

  // A fault may need a number of elements, which broadcasting reaches with small operands.
  void flatten() {
    const Dims full = broadcast_shape(call());
    const Dims ladder = ladder_below(product(full));
    constexpr std::ptrdiff_t kShortRungs = 3;
    for (auto rung = std::ssize(ladder) - 1;
         full.size() > 1 && rung >= std::max(kShortRungs, std::ssize(ladder) - 2); --rung) {
      const bool flattened = attempt([&](Call& edited) {
        for (Tensor& tensor : edited.tensors) resize_tensor(tensor, {ladder[rung]});
      });
      if (flattened) return;
    }
  }

  // Cropping keeps the first elements, but the values that matter may lie anywhere.
  void cut_slices() {
    const bool all_matter = editor_.needs_its_values(shrinker_.best());
    const auto matters = [all_matter](const Tensor& tensor) {
      return all_matter || has_non_finite(tensor) ||
             (has_ties(tensor) && !tensor.layout.may_overlap());
    };
    constexpr std::int64_t kMostParts = 8;
    for (std::size_t i = 0; i < call().tensors.size(); ++i) {
      for (int dim = 0; has_dim(i, dim) && matters(call().tensors[i]); ++dim) {
        for (std::int64_t parts = 2; parts <= kMostParts; parts *= 2) cut_parts(i, dim, parts);
      }
    }
  }

  void cut_parts(std::size_t tensor, int dim, std::int64_t parts) {
    for (std::int64_t start = 0; has_dim(tensor, dim);) {
      const std::int64_t size = layout(tensor).sizes[dim];
      const std::int64_t count = (size + parts - 1) / parts;
      if (size < 2 || start + count > size) return;
      if (!attempt_once(editor_.cut(tensor, dim, start, count))) start += count;
    }
  }

  void simplify_layouts() {
    for (std::size_t which = 0; which <= shrinker_.best().before.size(); ++which) {
      for (std::size_t i = 0; i < call_at(which).tensors.size(); ++i) {
        simplify_address(which, i);
        simplify_strides(which, i);
      }
    }
  }

  const Call& call_at(std::size_t which) const {
    return which < shrinker_.best().before.size() ? shrinker_.best().before[which] : call();
  }

  void simplify_address(std::size_t which, std::size_t tensor) {
    const auto edit = [&](const std::function<void(Tensor&, Storage&)>& change) {
      return consider(editor_.apply_to(shrinker_.best(), which, [&](Call& edited) {
        change(edited.tensors[tensor], edited.storages[edited.tensors[tensor].storage]);
      }));
    };
    edit([](Tensor& view, Storage&) { view.conj = false; });
    edit([](Tensor& view, Storage&) { view.neg = false; });
    edit([](Tensor&, Storage& storage) { storage = {.poison = storage.poison}; });
    edit([](Tensor&, Storage& storage) { storage.spare = 0; });
    // An offset is the plainer way to have more storage than elements.
    edit([](Tensor& view, Storage& storage) {
      if (std::exchange(storage.spare, 0) != 0 && view.layout.offset == 0) view.layout.offset = 1;
    });
    edit([](Tensor&, Storage& storage) {
      storage.spare = std::min<std::int64_t>(storage.spare, 1);
    });
    edit([](Tensor&, Storage& storage) { storage.spare /= 2; });
    if (call_at(which).shares_storage(tensor)) move_sharers_to_start(which, tensor);
    const std::int64_t current = call_at(which).tensors[tensor].layout.offset;
    for (const std::int64_t offset :
         {std::int64_t{0}, std::int64_t{1}, std::int64_t{2}, current / 2}) {
      const bool moved = edit([offset](Tensor& view, Storage& storage) {
        view.layout.offset = offset;
        if (storage.guard == Guard::kNone) storage.misalignment = 0;
      });
      if (moved) break;
    }
  }

  // What matters may be that they start at one address.
  void move_sharers_to_start(std::size_t which, std::size_t tensor) {
    const Tensor lead = call_at(which).tensors[tensor];
    consider(editor_.apply_to(shrinker_.best(), which, [&](Call& edited) {
      for (Tensor& each : edited.tensors) {
        if (each.storage == lead.storage && each.layout.offset >= lead.layout.offset)
          each.layout.offset -= lead.layout.offset;
      }
    }));
  }

  void simplify_strides(std::size_t which, std::size_t tensor) {
    const auto current = [&] { return call_at(which).tensors[tensor].layout; };
    const auto attempt_strides = [&](const Dims& strides) {
      return strides != current().strides &&
             consider(editor_.apply_to(shrinker_.best(), which, set_strides(tensor, strides)));
    };
    const Dims canonical = Layout::packed(current().sizes).strides;
    if (attempt_strides(canonical)) return;
    Layout dense = current();  // The same order, without gaps or overlap.
    std::int64_t extent = 1;
    for (const int dim : MemoryOrder(dense)) {
      if (dense.strides[dim] != 0)
        dense.strides[dim] = std::exchange(extent, extent * dense.sizes[dim]);
    }
    attempt_strides(dense.strides);
    Layout cut_off = current();  // As in x[:, ::2] of an odd width, where no stride shrinks alone.
    if (has_wide_step(cut_off)) {
      extent = 2;
      for (const int dim : MemoryOrder(cut_off)) {
        const bool is_innermost = extent == 2;
        cut_off.strides[dim] =
            std::exchange(extent, extent * cut_off.sizes[dim] - (is_innermost ? 1 : 0));
      }
      attempt_strides(cut_off.strides);
    }
    for (int dim = current().rank() - 1; dim >= 0; --dim) {
      const std::int64_t inner =
          dim + 1 < current().rank() ? current().strides[dim + 1] * current().sizes[dim + 1] : 1;
      for (const std::int64_t stride :
           {canonical[dim], inner, inner + 1, inner + 2, current().strides[dim] / 2}) {
        Dims strides = current().strides;
        // A new zero stride would be another oddity, and perhaps another bug.
        if (stride == 0 ||
            (strides[dim] == 0 && current().sizes[dim] > 1 && stride != canonical[dim]))
          continue;
        strides[dim] = stride;
        const bool overlaps_anew =
            Layout{current().sizes, strides}.may_overlap() && !current().may_overlap();
        if (!overlaps_anew && attempt_strides(strides)) break;
      }
    }
  }

  void simplify_values() {
    if (attempt_once(editor_.counting(false)) || attempt_once(editor_.counting(true))) return;
    const bool special = std::ranges::any_of(call().tensors, has_non_finite);
    for (const Case& form :
         persistent_ || special ? refillings_without_specials() : std::vector<Case>()) {
      if (shrinker_.consider(form)) return;
    }
    if (attempt_once(editor_.constant())) return;
    if (editor_.needs_its_values(shrinker_.best())) try_value_kinds();
    constexpr std::int64_t kFewElements = 12;
    for (std::size_t i = 0; special && i < call().tensors.size(); ++i) {
      for (std::int64_t at = 0; layout(i).numel() <= kFewElements && at < layout(i).numel(); ++at) {
        attempt_once([&](Call& edited) {
          Tensor& tensor = edited.tensors[i];
          auto values = std::make_shared<Bytes>(*tensor.values);
          write_number(tensor.dtype, values->data() + at * element_bytes(tensor.dtype),
                       static_cast<double>(at + 1));
          tensor.values = std::move(values);
        });
      }
    }
  }

  void try_value_kinds() {
    for (std::size_t i = 0; i < call().tensors.size(); ++i) {
      if (call().tensors.size() > 1 && attempt_once(editor_.counting_in(i))) continue;
      for (const ValueKind& kind : value_kinds()) {
        if (shrinker_.consider(editor_.filled(shrinker_.best(), i, kind))) break;
      }
    }
  }

  std::vector<Case> refillings_without_specials() const {
    const std::optional<Case> finite = editor_.apply(shrinker_.best(), editor_.counting(false));
    return finite ? editor_.refillings(*finite, false) : std::vector<Case>();
  }

  const Editor& editor_;
  Shrinker<Case> shrinker_;
  bool persistent_ = false;
};

}  // namespace

Case shrink_case(const Editor& editor, Case failing) {
  return Passes(editor, std::move(failing)).run();
}

}  // namespace layoutfuzz
