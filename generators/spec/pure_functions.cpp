#include <algorithm>
#include <numeric>

#include "generators/spec/arithmetic.h"
#include "generators/spec/functions.h"
#include "generators/spec/lengths.h"
#include "support/errors.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

Value extreme(const Invocation& call, const std::string& beats) {
  const Value::List& items = call.arguments.size() == 1 ? call[0].list() : call.arguments;
  Value best = item_at(items, 0);
  for (const Value& item : items) {
    if (apply_operator(beats, item, best).truthy()) best = item;
  }
  return best;
}

Value total(const Invocation& call) {
  Value sum = 0;
  for (const Value& item : call[0].list()) sum = apply_operator("+", sum, item);
  return sum;
}

Value greatest_common_divisor(const Invocation& call) {
  return std::gcd(std::max(call[0].integer(), -INT64_MAX), std::max(call[1].integer(), -INT64_MAX));
}

Value range(const Invocation& call) {
  const bool has_start = call.arguments.size() == 2;
  Dims numbers;
  for (std::int64_t i = has_start ? call[0].integer() : 0; i < call[has_start ? 1 : 0].integer();
       ++i) {
    if (std::ssize(numbers) == kMaxListLength) throw InputError("a range is too long");
    numbers.push_back(i);
  }
  return numbers;
}

Value replace(const Invocation& call) {
  Value::List items = call[0].list();
  if (!items.empty()) items[wrap_dim(call[1].integer(), std::ssize(items))] = call[2];
  return items;
}

Value remove(const Invocation& call) {
  Value::List items = call[0].list();
  if (!items.empty()) items.erase(items.begin() + wrap_dim(call[1].integer(), std::ssize(items)));
  return items;
}

Value insert(const Invocation& call) {
  Value::List items = call[0].list();
  items.insert(items.begin() + wrap_dim(call[1].integer(), std::ssize(items) + 1), call[2]);
  return items;
}

Value wrap(const Invocation& call) {
  return wrap_dim(call[0].integer(),
                  call[1].is<Value::List>() ? std::ssize(call[1].list()) : call[1].integer());
}

// window(size, kernel, stride, padding, dilation, ceil_mode): how often a sliding window fits.
Value window(const Invocation& call) {
  const auto small = [&](std::size_t index, std::int64_t fallback) {
    return std::clamp<std::int64_t>(call.integer_or(index, fallback), 0, INT32_MAX);
  };
  const std::int64_t size = small(0, 0);
  const std::int64_t stride = std::max<std::int64_t>(1, small(2, 1));
  const std::int64_t padding = small(3, 0);
  const bool ceil_mode = small(5, 0) != 0;
  const std::int64_t slack =
      size + 2 * padding - small(4, 1) * (small(1, 1) - 1) - 1 + (ceil_mode ? stride - 1 : 0);
  if (slack < 0) return 0;
  const std::int64_t count = slack / stride + 1;
  return ceil_mode && (count - 1) * stride >= size + padding ? count - 1 : count;
}

Value dtype_in(const Invocation& call) {
  return std::ranges::count(parse_dtype_set(split(call[1].text())), parse_dtype(call[0].text())) !=
         0;
}

}  // namespace

Dims broadcast_shapes(const Value::List& shapes) {
  Dims result;
  for (const Value& shape : shapes) {
    if (!shape.is_none()) result = broadcast_with(std::move(result), shape.dims());
  }
  return result;
}

const FunctionTable& pure_functions() {
  static const FunctionTable table{
      {"len", {1, 1, [](const Invocation& call) -> Value { return std::ssize(call[0].list()); }}},
      {"numel", {1, 1, [](const Invocation& call) -> Value { return product(call[0].dims()); }}},
      {"sum", {1, 1, total}},
      {"offsets",
       {1, 1, [](const Invocation& call) -> Value { return offsets_of(call[0].dims()); }}},
      {"min", {1, 16, [](const Invocation& call) { return extreme(call, "<"); }}},
      {"max", {1, 16, [](const Invocation& call) { return extreme(call, ">"); }}},
      {"abs",
       {1, 1,
        [](const Invocation& call) {
          return call[0].real() < 0 ? apply_operator("-", 0, call[0]) : call[0];
        }}},
      {"gcd", {2, 2, greatest_common_divisor}},
      {"range", {1, 2, range}},
      {"replace", {3, 3, replace}},
      {"remove", {2, 2, remove}},
      {"insert", {3, 3, insert}},
      {"wrap", {2, 2, wrap}},
      {"window", {2, 6, window}},
      {"broadcast",
       {0, 16, [](const Invocation& call) -> Value { return broadcast_shapes(call.arguments); }}},
      {"dtype_in", {2, 2, dtype_in}},
      {"real_dtype", {1, 1, [](const Invocation& call) -> Value {
                        return name_of(real_dtype(parse_dtype(call[0].text())));
                      }}}};
  return table;
}

}  // namespace layoutfuzz
