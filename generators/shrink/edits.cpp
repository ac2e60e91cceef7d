#include "generators/shrink/edits.h"

#include <algorithm>

namespace layoutfuzz {
namespace {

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

}  // namespace

Edit resize_dim(std::size_t tensor, int dim, std::int64_t size) {
  return [=](Call& call) {
    Dims sizes = call.tensors[tensor].layout.sizes;
    sizes[dim] = size;
    resize_tensor(call.tensors[tensor], sizes);
  };
}

Edit shorten_dim(std::size_t tensor, int dim, std::int64_t count) {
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

Edit cut_dim(std::size_t tensor, int dim, std::int64_t start, std::int64_t count) {
  return [=](Call& call) {
    const Dims sizes = call.tensors[tensor].layout.sizes;
    for (Tensor& each : call.tensors) {
      const auto own = static_cast<int>(dim - (std::ssize(sizes) - each.layout.rank()));
      if (own >= 0 && each.layout.sizes[own] == sizes[dim]) {
        remove_slices(each, own, start, count);
      } else if (sizes.size() == 1 && each.layout.rank() > 1 && each.layout.sizes[0] == sizes[0]) {
        remove_slices(each, 0, start, count);  // A vector may have one entry for each row.
      }
    }
  };
}

Edit drop_dim(const Problem& problem, std::size_t tensor, int dim, bool merge) {
  const Dims sizes = problem.call.tensors[tensor].layout.sizes;
  return [names = problem.dim_arguments, sizes, dim, merge](Call& edited) {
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

Edit add_leading_dim(const Problem& problem, std::size_t tensor, std::int64_t size) {
  const int rank = problem.call.tensors[tensor].layout.rank();
  return [names = problem.dim_arguments, rank, size](Call& edited) {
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
  for (const Tensor& each : call.tensors) full = broadcast_with(std::move(full), each.layout.sizes);
  return full;
}

}  // namespace layoutfuzz
