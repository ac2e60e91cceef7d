#include <algorithm>
#include <cmath>
#include <numeric>

#include "generators/spec/functions.h"
#include "generators/spec/lengths.h"
#include "generators/spec/sizes.h"
#include "support/errors.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

std::int64_t rank_of(const Value& shape_or_rank) {
  const std::int64_t rank =
      shape_or_rank.is<Value::List>() ? std::ssize(shape_or_rank.list()) : shape_or_rank.integer();
  return std::clamp<std::int64_t>(rank, 0, kMaxRank + 1);
}

Value whole_number(const Invocation& call) {
  constexpr std::int64_t kLimit = std::int64_t{1} << 53;
  const std::int64_t low = std::clamp(call[0].integer(), -kLimit, kLimit);
  const std::int64_t high = std::clamp(call[1].integer(), low, kLimit);
  if (call.hint != nullptr && call.hint->is<std::int64_t>())
    return std::clamp(call.hint->integer(), low, high);
  const int place = call.choices().weighted({8, 1, 1});
  if (place == 0) return call.choices().between(low, high);
  return place == 1 ? low : high;
}

// Sixteenths of the range, which keep arithmetic exact where the bounds do.
Value real_number(const Invocation& call) {
  const double low = call[0].real();
  const double high = std::max(low, call[1].real());
  if (call.hint != nullptr && call.hint->is_real()) return std::clamp(call.hint->real(), low, high);
  return low + (high - low) * static_cast<double>(call.choices().below(17)) / 16;
}

Value flag(const Invocation& call) {
  return call.hint != nullptr && call.hint->is<bool>() ? *call.hint
                                                       : Value(call.choices().percent(50));
}

Value scalar(const Invocation& call) {
  const DType dtype =
      parse_dtype((call.arguments.empty() ? call.evaluator.lookup("T") : call[0]).text());
  const bool is_complex_hint = call.hint != nullptr && call.hint->is<Number>();
  if (is_complex_hint && is_complex(dtype)) return *call.hint;
  double number = 1;
  if (call.hint != nullptr && call.hint->is_real()) {
    number = call.hint->real();
    if (is_inexact(dtype) && !call.hint->is<bool>()) return *call.hint;
  } else {
    number = call.choices().pick({1.0, 1.0, 0.0, -1.0, 2.0, 3.0, -2.0, 0.5, 2.5, -1.5, 0.25});
    if (is_complex(dtype) && call.choices().percent(30)) return Number(number, 0.5);
  }
  if (dtype == DType::kBool) return number != 0;
  if (is_inexact(dtype) && number != std::trunc(number)) return number;
  if (dtype == DType::kUInt8) number = std::abs(number);
  return static_cast<std::int64_t>(std::clamp(std::isnan(number) ? 0 : number, -1e15, 1e15));
}

Value dim(const Invocation& call) {
  call.evaluator.note_dim_argument();
  const std::int64_t count = std::max<std::int64_t>(rank_of(call[0]), 1);
  if (call.hint != nullptr && call.hint->is<std::int64_t>())
    return std::clamp(call.hint->integer(), -count, count - 1);
  const std::int64_t chosen = call.choices().percent(30) ? count - 1 : call.choices().below(count);
  return call.choices().percent(30) ? chosen - count : chosen;
}

// Distinct dims of a rank: between `least` and `most` of them, as far as there are that many.
Value distinct_dims(const Invocation& call, std::int64_t least, std::int64_t most) {
  call.evaluator.note_dim_argument();
  const std::int64_t rank = rank_of(call[0]);
  most = std::clamp<std::int64_t>(most, 0, rank);
  least = std::clamp<std::int64_t>(least, 0, most);
  Dims unused(rank);
  std::iota(unused.begin(), unused.end(), 0);
  Dims chosen;
  if (call.hint != nullptr && call.hint->is_dims()) {
    for (const std::int64_t hinted : call.hint->dims()) {
      if (std::ssize(chosen) < most && std::erase(unused, hinted < 0 ? hinted + rank : hinted) != 0)
        chosen.push_back(hinted);
    }
  } else {
    call.choices().shuffle(unused);
    least = call.choices().percent(50) ? call.choices().between(least, most)
                                       : std::clamp<std::int64_t>(1, least, most);
    for (std::int64_t& free_dim : unused) free_dim -= call.choices().percent(20) ? rank : 0;
  }
  for (std::size_t i = 0; std::ssize(chosen) < least; ++i) chosen.push_back(unused[i]);
  return chosen;
}

// A shape that broadcasts with the arguments; unless `may_widen`, one that broadcasts to them.
Value broadcastable(const Invocation& call, bool may_widen) {
  const Dims base = broadcast_shapes(call.arguments);
  const auto base_size = [&](std::size_t from_end) {
    return from_end <= base.size() ? base[base.size() - from_end] : 1;
  };
  ChoiceSource& choices = call.choices();
  Dims sizes = base;
  if (call.hint != nullptr && call.hint->is_dims()) {
    sizes = call.hint->dims();
  } else if (choices.percent(30)) {
    if (choices.percent(50))
      sizes.erase(sizes.begin(), sizes.begin() + choices.between(0, std::ssize(sizes)));
    if (sizes.size() == base.size() && sizes.size() < kMaxRank && choices.percent(20))
      sizes.insert(sizes.begin(), 1);
    for (std::int64_t& size : sizes) {
      if (choices.percent(40)) size = size == 1 ? choices.between(2, 5) : 1;
    }
  }
  while (!may_widen && sizes.size() > base.size()) sizes.erase(sizes.begin());
  for (std::size_t from_end = 1; from_end <= sizes.size(); ++from_end) {
    std::int64_t& size = sizes[sizes.size() - from_end];
    if (size != 1 && !(may_widen && base_size(from_end) == 1)) size = base_size(from_end);
  }
  return sizes;
}

Value any_dtype(const Invocation& call) {
  const std::vector<DType> dtypes = call.arguments.empty() ? call.evaluator.limits().dtypes
                                                           : parse_dtype_set(split(call[0].text()));
  if (dtypes.empty()) throw InputError("any_dtype() is given no dtype");
  return choose_dtype(call.choices(), dtypes, call.hint);
}

// Mostly T. An in-place operator cannot promote.
Value mixed(const Invocation& call) {
  Value main = call.evaluator.lookup("T");
  if (call.evaluator.op().in_place || (call.hint == nullptr && !call.choices().percent(12)))
    return main;
  return call.hint != nullptr && *call.hint == main ? main : any_dtype(call);
}

Value size(const Invocation& call) {
  return call.evaluator.sizes().size(call.integer_or(0, 0), call.integer_or(1, INT64_MAX),
                                     call.integer_or(2, 1), call.hint);
}

Value shape(const Invocation& call) {
  return call.evaluator.sizes().shape(call.integer_or(0, 0), call.integer_or(1, kDefaultMaxRank),
                                      call.integer_or(2, 0), call.hint);
}

}  // namespace

const FunctionTable& choice_functions() {
  static const FunctionTable table{
      {"size", {0, 3, size}},
      {"shape", {0, 3, shape}},
      {"lengths", {1, 4, choose_lengths}},
      {"int", {2, 2, whole_number}},
      {"real", {2, 2, real_number}},
      {"bool", {0, 0, flag}},
      {"scalar", {0, 1, scalar}},
      {"dim", {1, 1, dim}},
      {"dims",
       {1, 3,
        [](const Invocation& call) {
          return distinct_dims(call, call.integer_or(1, 1), call.integer_or(2, kMaxRank));
        }}},
      {"permutation",
       {1, 1, [](const Invocation& call) { return distinct_dims(call, kMaxRank, kMaxRank); }}},
      {"broadcast_to", {1, 8, [](const Invocation& call) { return broadcastable(call, false); }}},
      {"broadcast_with",
       {1, 8,
        [](const Invocation& call) { return broadcastable(call, !call.evaluator.op().in_place); }}},
      {"any_dtype", {0, 1, any_dtype}},
      {"mixed", {0, 1, mixed}}};
  return table;
}

}  // namespace layoutfuzz
