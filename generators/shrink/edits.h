// Changes to a call's shapes, strides and arguments. An Editor makes the result valid again.
#pragma once

#include <functional>

#include "generators/draw/problem.h"

namespace layoutfuzz {

using Edit = std::function<void(Call&)>;

Edit resize_dim(std::size_t tensor, int dim, std::int64_t size);
// Shortens a dim alike in every tensor of the same rank, which keeps their differences.
Edit shorten_dim(std::size_t tensor, int dim, std::int64_t count);
// Takes `count` slices out of a dim, in every tensor that has it.
Edit cut_dim(std::size_t tensor, int dim, std::int64_t start, std::int64_t count);
// Removes a dim from every tensor that has it, and renumbers the arguments that name dims.
// With `merge`, the next dim takes over its elements; otherwise the first slice remains.
Edit drop_dim(const Problem& problem, std::size_t tensor, int dim, bool merge);
Edit add_leading_dim(const Problem& problem, std::size_t tensor, std::int64_t size);

Edit set_poison(Poison poison);
Edit set_argument(std::size_t argument, const Value& value);
Edit set_strides(std::size_t tensor, const Dims& strides);

// The shape of a pointwise operator's result.
Dims broadcast_shape(const Call& call);

}  // namespace layoutfuzz
