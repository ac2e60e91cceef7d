#include "generators/shrink/editor.h"

#include <algorithm>

#include "generators/case/case_json.h"
#include "support/json.h"

namespace layoutfuzz {
namespace {

bool has_same_tensors(const Call& a, const Call& b) {
  return std::ranges::equal(a.tensors, b.tensors, [](const Tensor& x, const Tensor& y) {
    return x.argument == y.argument && x.layout.sizes == y.layout.sizes;
  });
}

bool edit_and_repair(const Operator& op, Call& call, const Edit& edit) {
  edit(call);
  try {
    std::optional<Problem> repaired = repair(op, call);
    if (repaired) call = std::move(repaired->call);
    return repaired.has_value();
  } catch (const InputError&) {
    return false;  // The edit led where the spec's arithmetic is undefined.
  }
}

Value renumbered(const Value& dims, const std::function<Value(std::int64_t)>& renumber) {
  if (dims.is<std::int64_t>()) return renumber(dims.integer());
  if (!dims.is<Value::List>()) return dims;
  Value::List kept;
  for (const Value& dim : dims.list()) kept.push_back(renumbered(dim, renumber));
  return kept;
}

void renumber_dims(Call& call, const std::vector<std::string>& names,
                   const std::function<Value(std::int64_t)>& renumber) {
  for (Argument& argument : call.arguments) {
    if (std::ranges::count(names, argument.name) != 0)
      argument.value = renumbered(argument.value, renumber);
  }
}

void remove_dim(Tensor& tensor, int dim, bool merge) {
  Dims sizes = tensor.layout.sizes;
  if (merge && dim + 1 < tensor.layout.rank()) {
    sizes[dim + 1] *= sizes[dim];
    sizes[dim] = 1;
    tensor.layout = tensor.layout.refitted(sizes);
  } else {
    const Dims strides = tensor.layout.strides;
    const bool sliced = !tensor.layout.is_contiguous();
    sizes[dim] = 1;
    resize_tensor(tensor, sizes);
    if (sliced) tensor.layout.strides = strides;
  }
  tensor.layout.sizes.erase(tensor.layout.sizes.begin() + dim);
  tensor.layout.strides.erase(tensor.layout.strides.begin() + dim);
}

void remove_slices(Tensor& tensor, int dim, std::int64_t start, std::int64_t count) {
  Dims sizes = tensor.layout.sizes;
  const std::int64_t slice = Layout::packed(sizes).strides[dim] * element_bytes(tensor.dtype);
  auto kept = std::make_shared<Bytes>();
  for (auto line = tensor.values->begin(); line != tensor.values->end();
       line += slice * sizes[dim]) {
    kept->insert(kept->end(), line, line + slice * start);
    kept->insert(kept->end(), line + slice * (start + count), line + slice * sizes[dim]);
  }
  sizes[dim] -= count;
  tensor.layout = tensor.layout.refitted(sizes);
  tensor.values = std::move(kept);
}

// Counting puts the extremes at the ends, where a wrong stride may still find them.
void move_ends_inward(Call& call) {
  for (Tensor& tensor : call.tensors) {
    auto values = std::make_shared<Bytes>(*tensor.values);
    const std::int64_t half = tensor.layout.numel() / 2 * element_bytes(tensor.dtype);
    std::rotate(values->begin(), values->begin() + half, values->end());
    tensor.values = std::move(values);
  }
}

}  // namespace

std::optional<Case> Editor::completed(Case edited) const {
  if (!op_.needs_completion() || probe_ == nullptr) return edited;
  const std::optional<Json> json =
      probe_->exhausted() ? std::nullopt : probe_->complete(to_json(edited));
  if (!json && probe_->exhausted()) {
    met_unknown_ = true;
    return edited;  // It is never run, so it may stay incomplete.
  }
  if (!json) return std::nullopt;
  Case whole = case_from_json(*json);
  return adopt(op_, whole.call).is_valid() ? std::optional(std::move(whole)) : std::nullopt;
}

std::optional<Case> Editor::apply(const Case& original, const Edit& edit) const {
  Case edited = original;
  for (Call& earlier : edited.before) {
    if (has_same_tensors(earlier, original.call) && !edit_and_repair(op_, earlier, edit))
      return std::nullopt;
  }
  return apply_to(edited, edited.before.size(), edit);
}

std::optional<Case> Editor::apply_to(const Case& original, std::size_t call,
                                     const Edit& edit) const {
  if (when_exhausted_ == WhenExhausted::kRefuseEdits && probe_ != nullptr && probe_->exhausted())
    return std::nullopt;
  Case edited = original;
  if (!edit_and_repair(op_, call < edited.before.size() ? edited.before[call] : edited.call, edit))
    return std::nullopt;
  return completed(std::move(edited));
}

Edit Editor::counting(bool descending) const {
  return [this, descending](Call& call) {
    const Problem problem = adopt(op_, call);
    double first = 1;
    for (std::size_t i = 0; i < call.tensors.size(); ++i) {
      Tensor& tensor = call.tensors[i];
      const auto last = static_cast<double>(tensor.layout.numel() - 1);
      // Operands start apart, so that swapping or dropping one shows.
      const double start = (is_inexact(tensor.dtype) || !problem.rules[i].max ? first++ : 0);
      tensor.values = counting_values(tensor.dtype, tensor.layout.sizes, problem.rules[i],
                                      descending ? start + last : start, descending ? -1 : 1);
    }
  };
}

Edit Editor::counting_in(std::size_t tensor) const {
  return [this, tensor](Call& call) {
    Call counted = call;
    counting(false)(counted);
    call.tensors[tensor].values = counted.tensors[tensor].values;
  };
}

Edit Editor::constant() const {
  return [this](Call& call) {
    const Problem problem = adopt(op_, call);
    for (std::size_t i = 0; i < call.tensors.size(); ++i) {
      Tensor& tensor = call.tensors[i];
      if (has_ties(tensor))
        tensor.values = counting_values(tensor.dtype, tensor.layout.sizes, problem.rules[i], 1, 0);
    }
  };
}

Edit Editor::drawn(std::uint64_t seed) const {
  return [this, seed](Call& call) {
    const Problem problem = adopt(op_, call);
    for (std::size_t i = 0; i < call.tensors.size(); ++i) {
      Tensor& tensor = call.tensors[i];
      tensor.values = draw_values(tensor.dtype, tensor.layout.sizes, problem.rules[i],
                                  ValueStyle::kDistinct, combine_seeds(seed, i));
    }
  };
}

std::optional<Case> Editor::filled(const Case& original, std::size_t tensor,
                                   const ValueKind& kind) const {
  const std::shared_ptr<const Bytes> values = kind.plainest_for(original.call.tensors[tensor]);
  if (!values || values->empty()) return std::nullopt;
  std::optional<Case> form = apply_to(original, original.before.size(),
                                      [&](Call& call) { call.tensors[tensor].values = values; });
  // Repairing draws other values where the spec forbids these.
  for (std::int64_t i = 0; form && i < form->call.tensors[tensor].layout.numel(); ++i) {
    if (!kind.holds(form->call.tensors[tensor].at(i).real())) return std::nullopt;
  }
  return form;
}

bool Editor::needs_its_values(const Case& failing) const {
  return !failing_form(apply(failing, counting(false)));
}

std::vector<Case> Editor::refillings(const Case& original, bool keep_ties) const {
  std::vector<Case> forms;
  const auto add = [&](const Edit& values, Poison poison) {
    auto form = apply_to(original, original.before.size(), [&](Call& call) {
      values(call);
      set_poison(poison)(call);
      // Fresh memory may happen to hold the right answer, above all a boolean one.
      if (poison == Poison::kHigh) call.fresh_fill = call.fresh_fill == 0 ? 0xFF : 0;
    });
    if (form) forms.push_back(std::move(*form));
  };
  const bool special = std::ranges::any_of(original.call.tensors, has_non_finite);
  const Edit unchanged = [](Call&) {};
  add(special || keep_ties ? unchanged : counting(false), Poison::kLow);
  add(special || keep_ties ? unchanged : counting(true), Poison::kHigh);
  // Other poison is all true, and no valid index.
  const auto is_integer = [](const Tensor& tensor) { return !is_inexact(tensor.dtype); };
  const bool has_few_values = std::ranges::any_of(
      op_.arguments, [](const ArgumentSpec& spec) { return !spec.choices.is_none(); });
  if (has_few_values || std::ranges::any_of(original.call.tensors, is_integer))
    add(special || keep_ties ? unchanged : counting(true), Poison::kZero);
  // A result that is only an index hides the most.
  const auto is_long = [](const Tensor& tensor) { return tensor.layout.numel() > 2; };
  if (!special && !keep_ties && op_.returns_indices() &&
      std::ranges::any_of(original.call.tensors, is_long)) {
    const Edit inward = [&](Call& call) {
      counting(false)(call);
      move_ends_inward(call);
    };
    add(inward, Poison::kPattern);
  }
  return forms;
}

bool Editor::fails(const Case& candidate) const {
  if (met_unknown_) return false;
  const ProbeResult result = probe_->run(to_json(candidate));
  met_unknown_ = result == ProbeResult::kUnknown;
  return result == ProbeResult::kFails;
}

std::optional<Case> Editor::failing_form(const std::optional<Case>& candidate,
                                         bool keep_values) const {
  if (!candidate || fails(*candidate)) return candidate;
  if (met_unknown_) return std::nullopt;
  for (Case& form : refillings(*candidate, keep_values)) {
    if (fails(form)) return std::move(form);
  }
  return std::nullopt;
}

Edit Editor::resize(std::size_t tensor, int dim, std::int64_t size) const {
  return [=](Call& call) {
    Dims sizes = call.tensors[tensor].layout.sizes;
    sizes[dim] = size;
    resize_tensor(call.tensors[tensor], sizes);
  };
}

Edit Editor::shorten(std::size_t tensor, int dim, std::int64_t count) const {
  return [=](Call& call) {
    const int rank = call.tensors[tensor].layout.rank();
    for (Tensor& each : call.tensors) {
      Dims sizes = each.layout.sizes;
      if (each.layout.rank() != rank || sizes[dim] <= count) continue;
      sizes[dim] -= count;
      resize_tensor(each, sizes);
    }
  };
}

Edit Editor::cut(std::size_t tensor, int dim, std::int64_t start, std::int64_t count) const {
  return [=](Call& call) {
    const Dims sizes = call.tensors[tensor].layout.sizes;
    for (Tensor& each : call.tensors) {
      const auto own = static_cast<int>(dim - (std::ssize(sizes) - each.layout.rank()));
      if (own >= 0 && each.layout.sizes[own] == sizes[dim]) remove_slices(each, own, start, count);
    }
  };
}

Edit Editor::drop_dim(const Call& call, std::size_t tensor, int dim, bool merge) const {
  const Dims sizes = call.tensors[tensor].layout.sizes;
  return [names = adopt(op_, call).dim_arguments, sizes, dim, merge](Call& edited) {
    const int rank = static_cast<int>(sizes.size());
    for (Tensor& each : edited.tensors) {
      // Broadcasting aligns shapes from the right.
      const int own = dim - (rank - each.layout.rank());
      if (own < 0 || each.layout.rank() > rank) continue;
      if (each.layout.rank() == rank || each.layout.sizes[own] == sizes[dim])
        remove_dim(each, own, merge);
    }
    renumber_dims(edited, names, [&](std::int64_t named) -> Value {
      if (named < 0) return named + rank < dim + (merge ? 1 : 0) ? named + 1 : named;
      return named > dim ? named - 1 : named;
    });
  };
}

Edit Editor::add_leading_dim(const Call& call, std::size_t tensor, std::int64_t size) const {
  const int rank = call.tensors[tensor].layout.rank();
  return [names = adopt(op_, call).dim_arguments, rank, size](Call& edited) {
    for (Tensor& each : edited.tensors) {
      Dims sizes = each.layout.sizes;
      sizes.insert(sizes.begin(), size);
      if (each.layout.rank() == rank && rank < kMaxRank) resize_tensor(each, sizes);
    }
    renumber_dims(edited, names, [&](std::int64_t named) -> Value {
      return named < 0 || rank == 0 ? named : named + 1;
    });
  };
}

Edit set_poison(Poison poison) {
  return [poison](Call& call) {
    for (Storage& storage : call.storages) storage.poison = poison;
  };
}

Edit set_argument(std::size_t argument, const Value& value) {
  return [=](Call& call) { call.arguments[argument].value = value; };
}

Edit set_strides(std::size_t tensor, const Dims& strides) {
  return [=](Call& call) {
    const Tensor edited = call.tensors[tensor];
    for (Tensor& each : call.tensors) {
      if (each.storage == edited.storage && each.layout == edited.layout)
        each.layout.strides = strides;
    }
  };
}

Dims broadcast_shape(const Call& call) {
  Dims full;
  for (const Tensor& each : call.tensors) {
    const Dims& sizes = each.layout.sizes;
    if (sizes.size() > full.size()) full.insert(full.begin(), sizes.size() - full.size(), 1);
    std::transform(sizes.rbegin(), sizes.rend(), full.rbegin(), full.rbegin(),
                   [](std::int64_t own, std::int64_t other) { return own == 1 ? other : own; });
  }
  return full;
}

}  // namespace layoutfuzz
