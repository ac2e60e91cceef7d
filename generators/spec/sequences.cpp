#include "generators/spec/sequences.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "generators/case/contents.h"
#include "generators/spec/arithmetic.h"
#include "generators/spec/evaluator.h"
#include "generators/spec/lengths.h"
#include "support/errors.h"

namespace layoutfuzz {
namespace {

using Node = Expression::Kind;
using SequenceForm = Sequences::Form;

bool is_call_of(const Expression& expression, std::string_view function) {
  return expression.kind == Node::kCall && expression.name == function;
}

bool has_part(const Expression& expression, const std::function<bool(const Expression&)>& is_it) {
  return is_it(expression) || std::ranges::any_of(expression.operands, [&](const Expression& each) {
           return has_part(each, is_it);
         });
}

bool is_sum_of(const Expression& expression, const std::string& variable) {
  return is_call_of(expression, "sum") && expression.operands.size() == 1 &&
         expression.operands[0].kind == Node::kName && expression.operands[0].name == variable;
}

bool builds_list(const Expression& expression) {
  return expression.kind == Node::kComprehension || expression.kind == Node::kList ||
         is_call_of(expression, "lengths");
}

// Whether the elements are drawn sizes. A comprehension's length is no sign: any list has one.
bool draws_sizes(const Expression& list) {
  return builds_list(list) && has_part(list.kind == Node::kComprehension ? list.operands[0] : list,
                                       [](const Expression& part) {
                                         return is_call_of(part, "size") ||
                                                is_call_of(part, "lengths");
                                       });
}

// Other lists of numbers are indices, say, of which a 0 is no empty sequence.
bool may_be_lengths(const Operator& op, const std::string& variable) {
  const auto adds_them = [&](const Expression& whole) {
    return has_part(whole, [&](const Expression& part) { return is_sum_of(part, variable); });
  };
  return draws_sizes(op.variables.at(variable)) ||
         std::ranges::any_of(op.arguments, adds_them, &ArgumentSpec::value) ||
         std::ranges::any_of(op.variables,
                             [&](const auto& each) { return adds_them(each.second); });
}

void gather_variables(const Operator& op, const Expression& expression,
                      std::vector<std::string>& names) {
  const auto variable = op.variables.find(expression.name);
  if (expression.kind == Node::kName && variable != op.variables.end() &&
      std::ranges::count(names, expression.name) == 0) {
    names.push_back(expression.name);
    gather_variables(op, variable->second, names);
  }
  for (const Expression& operand : expression.operands) gather_variables(op, operand, names);
}

Dims values_for(SequenceForm form, const Dims& lengths) {
  if (form == SequenceForm::kLengths) return lengths;
  Dims offsets = offsets_of(lengths);
  if (form == SequenceForm::kEnds) offsets.erase(offsets.begin());
  return offsets;
}

Dims lengths_from(SequenceForm form, Dims values) {
  if (form == SequenceForm::kLengths) return values;
  if (form == SequenceForm::kEnds) values.insert(values.begin(), 0);
  return lengths_between(values);
}

bool always_describes(const Operator& op, std::size_t argument, const Sequences& sequences) {
  constexpr std::uint64_t kDraws = 16;
  bool has_matched = false;
  for (std::uint64_t seed = 1; seed <= kDraws; ++seed) {
    ChoiceSource choices(seed);
    Evaluator evaluator(op, choices, {.elements = 1 << 12, .dtypes = op.dtypes});
    try {
      const Value lengths = evaluator.lookup(sequences.variable);
      const Value values = evaluator.evaluate(op.arguments[argument].values);
      if (values.is_none()) continue;
      if (!lengths.is_dims() || values != Value(values_for(sequences.form, lengths.dims())))
        return false;
      has_matched = has_matched || !lengths.list().empty();
    } catch (const InputError&) {
      continue;  // A mistake in the spec is reported when it is drawn from.
    }
  }
  return has_matched;
}

void name_lengths_drawn_in_place(Operator& op, std::size_t argument) {
  Expression& values = op.arguments[argument].values;
  Expression& list =
      is_call_of(values, "offsets") && values.operands.size() == 1 ? values.operands[0] : values;
  if (!draws_sizes(list)) return;
  const std::string name = op.schema.parameters[argument].name + kUnnamedLengthsSuffix;
  op.variables[name] = std::exchange(list, {.kind = Node::kName, .name = name});
}

std::optional<Sequences> sequences_of(const Operator& op, std::size_t argument) {
  std::vector<std::string> variables;
  gather_variables(op, op.arguments[argument].values, variables);
  // Lengths come last, since offsets that have a name of their own are equal to that list.
  for (const auto form : {SequenceForm::kOffsets, SequenceForm::kEnds, SequenceForm::kLengths}) {
    for (const std::string& variable : variables) {
      if (builds_list(op.variables.at(variable)) &&
          (form != SequenceForm::kLengths || may_be_lengths(op, variable)) &&
          always_describes(op, argument, {variable, form}))
        return Sequences{variable, form};
    }
  }
  return std::nullopt;
}

void let_sizes_follow(Evaluator& evaluator, const std::string& variable, const Dims& lengths) {
  evaluator.set_hint_of_sum(variable, sum_of(lengths));
  const Expression& list = evaluator.op().variables.at(variable);
  constexpr std::size_t kTotal = 3;
  if (is_call_of(list, "lengths") && list.operands.size() > kTotal &&
      list.operands[kTotal].kind == Node::kName &&
      evaluator.op().schema.find(list.operands[kTotal].name) == nullptr)
    evaluator.set_hint(list.operands[kTotal].name, sum_of(lengths));
}

void follow_sizes(Evaluator& evaluator, const std::string& variable, Dims& lengths) {
  const Value* total = evaluator.hint_of_sum(variable);
  for (const auto& [name, expression] : evaluator.op().variables) {
    if (total == nullptr && is_sum_of(expression, variable)) total = evaluator.hint_for(name);
  }
  if (total == nullptr || !total->is<std::int64_t>() || lengths.empty()) return;
  const std::int64_t sum = std::clamp<std::int64_t>(total->integer(), 0, INT32_MAX);
  evaluator.set_hint_of_sum(variable, sum);
  // lengths() does this itself, within its own bounds.
  if (!is_call_of(evaluator.op().variables.at(variable), "lengths"))
    fit_to_total(lengths, sum, INT32_MAX);
}

// In [New[i] + Cached[i] for i in range(B)], a list that no tensor holds is the difference.
void solve_for_unseen_list(Evaluator& evaluator, const Expression& list, const Batch& batch,
                           const Dims& sums) {
  if (list.kind != Node::kComprehension) return;
  const Expression& item = list.operands[0];
  const auto is_element = [](const Expression& each) {
    return each.kind == Node::kIndex && each.operands[0].kind == Node::kName;
  };
  if (item.kind != Node::kBinary || item.name != "+" ||
      !std::ranges::all_of(item.operands, is_element))
    return;
  for (const std::size_t side : {0, 1}) {
    const auto seen = batch.find(item.operands[side].operands[0].name);
    const std::string& unseen = item.operands[1 - side].operands[0].name;
    if (seen == batch.end() || batch.contains(unseen) || !evaluator.op().variables.contains(unseen))
      continue;
    Dims rest = sums;
    for (std::size_t i = 0; i < std::min(rest.size(), seen->second.size()); ++i)
      rest[i] -= seen->second[i];
    rest.resize(seen->second.size());
    evaluator.set_hint(unseen, rest);
  }
}

}  // namespace

void find_sequences(Operator& op) {
  for (Operator& form : op.forms) find_sequences(form);
  for (std::size_t i = 0; i < op.arguments.size(); ++i) {
    if (op.arguments[i].values.is_none() || op.schema.parameters[i].is_list()) continue;
    name_lengths_drawn_in_place(op, i);
    op.arguments[i].sequences = sequences_of(op, i);
  }
}

void follow_sequences(Evaluator& evaluator, Fit fit) {
  if (fit == Fit::kAsDrawn) return;
  const Operator& op = evaluator.op();
  Batch batch;
  for (const std::size_t index : op.draw_order) {
    const std::optional<Sequences>& sequences = op.arguments[index].sequences;
    if (!sequences) continue;
    if (const Value* values = evaluator.hint_for(op.schema.parameters[index].name + kValuesSuffix))
      batch.emplace(sequences->variable, lengths_from(sequences->form, values->dims()));
  }
  for (auto& [variable, lengths] : batch) {
    for (std::int64_t& length : lengths) length = std::clamp<std::int64_t>(length, 0, INT32_MAX);
    if (fit == Fit::kLengthsLead) {
      let_sizes_follow(evaluator, variable, lengths);
    } else {
      follow_sizes(evaluator, variable, lengths);
    }
    evaluator.set_hint(variable, lengths);
  }
  for (const auto& [variable, lengths] : batch)
    solve_for_unseen_list(evaluator, op.variables.at(variable), batch, lengths);
  // Evaluated before any shape, they decide the batch's size. A list that runs over another would
  // give that one a hint of its own, so it comes later.
  for (const bool is_later : {false, true}) {
    for (const auto& each : batch) {
      const Expression& list = op.variables.at(each.first);
      const bool runs_over_list =
          list.kind == Node::kComprehension && list.operands[1].kind == Node::kName;
      if (runs_over_list == is_later && (fit == Fit::kLengthsLead || !is_call_of(list, "lengths")))
        evaluator.lookup(each.first);
    }
  }
}

std::optional<Dims> lengths_in(const Operator& op, const Tensor& tensor) {
  const std::optional<Sequences>& sequences = op.arguments[tensor.argument].sequences;
  if (!sequences || is_inexact(tensor.dtype) || !tensor.values || tensor.layout.rank() != 1 ||
      tensor.layout.numel() > kMaxListLength)
    return std::nullopt;
  return lengths_from(sequences->form, integers_of(tensor));
}

Batch batch_of(const Operator& op, const Call& call) {
  Batch batch;
  for (const Tensor& tensor : call.tensors) {
    const std::optional<Sequences>& sequences = op.arguments[tensor.argument].sequences;
    if (auto lengths = lengths_in(op, tensor); lengths && sequences)
      batch.emplace(sequences->variable, std::move(*lengths));
  }
  return batch;
}

void write_batch(const Operator& op, const Batch& batch, Call& call) {
  for (Tensor& tensor : call.tensors) {
    const std::optional<Sequences>& sequences = op.arguments[tensor.argument].sequences;
    if (!sequences || !batch.contains(sequences->variable) || !lengths_in(op, tensor)) continue;
    const Dims numbers = values_for(sequences->form, batch.at(sequences->variable));
    resize_tensor(tensor, {std::ssize(numbers)});
    auto values = std::make_shared<Bytes>(numbers.size() * element_bytes(tensor.dtype));
    for (std::size_t i = 0; i < numbers.size(); ++i)
      write_integer(tensor.dtype, values->data() + i * element_bytes(tensor.dtype), numbers[i]);
    tensor.values = std::move(values);
  }
}

}  // namespace layoutfuzz
