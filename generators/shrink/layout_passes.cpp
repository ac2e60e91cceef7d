#include "generators/shrink/layout_passes.h"

#include <algorithm>

#include "generators/case/memory_order.h"

namespace layoutfuzz {
namespace {

bool has_wide_step(const Layout& layout) {
  const MemoryOrder order(layout);
  return order.size() > 1 && layout.strides[*order.begin()] > 2;
}

// Moves the views of one storage together, since the fault may need them at one address.
void move_sharers_to_start(ShrinkRun& run, std::size_t which, std::size_t tensor) {
  const Tensor lead = run.call_at(which).tensors[tensor];
  run.consider(run.editor.apply_to(run.best(), which, [&](Call& edited) {
    for (Tensor& each : edited.tensors) {
      if (each.storage == lead.storage && each.layout.offset >= lead.layout.offset)
        each.layout.offset -= lead.layout.offset;
    }
  }));
}

void simplify_address(ShrinkRun& run, std::size_t which, std::size_t tensor) {
  const auto edit = [&](const std::function<void(Tensor&, Storage&)>& change) {
    return run.consider(run.editor.apply_to(run.best(), which, [&](Call& edited) {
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
  edit([](Tensor&, Storage& storage) { storage.spare = std::min<std::int64_t>(storage.spare, 1); });
  edit([](Tensor&, Storage& storage) { storage.spare /= 2; });
  if (run.call_at(which).shares_storage(tensor)) move_sharers_to_start(run, which, tensor);
  const std::int64_t current = run.call_at(which).tensors[tensor].layout.offset;
  for (const std::int64_t offset :
       {std::int64_t{0}, std::int64_t{1}, std::int64_t{2}, current / 2}) {
    const bool moved = edit([offset](Tensor& view, Storage& storage) {
      view.layout.offset = offset;
      if (storage.guard == Guard::kNone) storage.misalignment = 0;
    });
    if (moved) break;
  }
}

void simplify_strides(ShrinkRun& run, std::size_t which, std::size_t tensor) {
  const auto current = [&] { return run.call_at(which).tensors[tensor].layout; };
  const auto attempt_strides = [&](const Dims& strides) {
    return strides != current().strides &&
           run.consider(run.editor.apply_to(run.best(), which, set_strides(tensor, strides)));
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

// Rows that have to be aligned can be packed only at some lengths.
bool pack_aligned_rows(ShrinkRun& run) {
  const auto alignment_of = [&](const Tensor& tensor) {
    return run.editor.op().arguments[tensor.argument].contract.row_alignment /
           element_bytes(tensor.dtype);
  };
  const auto has_aligned_rows = [&](const Tensor& tensor) {
    return alignment_of(tensor) > 1 && tensor.layout.rank() > 1;
  };
  if (std::ranges::none_of(run.call().tensors, has_aligned_rows)) return false;
  return run.attempt([&](Call& edited) {
    for (std::size_t i = 0; i < edited.tensors.size(); ++i) {
      Tensor& tensor = edited.tensors[i];
      Dims sizes = tensor.layout.sizes;
      const std::int64_t unit = alignment_of(tensor);
      if (has_aligned_rows(tensor)) sizes.back() = (sizes.back() + unit - 1) / unit * unit;
      resize_tensor(tensor, sizes);
      pack_tensor(edited, i);
    }
  });
}

}  // namespace

void pack_tensors(ShrinkRun& run) {
  const auto pack_all_but = [](std::size_t kept) {
    return [kept](Call& edited) {
      edited.tuning = 0;
      for (std::size_t i = 0; i < edited.tensors.size(); ++i) {
        if (i != kept) pack_tensor(edited, i);
      }
    };
  };
  if (run.attempt(pack_all_but(SIZE_MAX))) return;
  if (pack_aligned_rows(run)) return;
  for (std::size_t i = 0; i < run.call().tensors.size() && !run.attempt(pack_all_but(i)); ++i) {
  }
  for (std::size_t i = 0; i < run.call().tensors.size(); ++i)
    run.attempt([i](Call& edited) { pack_tensor(edited, i); });
  for (std::int64_t tuning = 0; tuning < std::min<std::int64_t>(run.call().tuning, 8); ++tuning) {
    run.attempt_once([tuning](Call& edited) { edited.tuning = tuning; });
  }
}

void simplify_layouts(ShrinkRun& run) {
  for (std::size_t which = 0; which <= run.best().before.size(); ++which) {
    for (std::size_t i = 0; i < run.call_at(which).tensors.size(); ++i) {
      simplify_address(run, which, i);
      simplify_strides(run, which, i);
    }
  }
}

}  // namespace layoutfuzz
