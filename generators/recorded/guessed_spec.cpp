#include "generators/recorded/guessed_spec.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "generators/case/case_json.h"
#include "generators/case/contents.h"
#include "generators/recorded/integer_rules.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

// Room for a few blocks of any small kernel, however small the recorded size.
constexpr std::int64_t kLeastHighSize = 64;
constexpr std::int64_t kMostVerbatimValues = 1 << 16;

std::string unused_name(const Call& call, std::string name) {
  while (call.find(name) != nullptr) name += '_';
  return name;
}

// To two digits, away from the other end.
double rounded_outward(double bound, bool is_upper) {
  if (bound == 0) return 0;
  const double unit = std::pow(10.0, std::floor(std::log10(std::abs(bound))) - 1);
  const double rounded = (is_upper ? std::ceil(bound / unit) : std::floor(bound / unit)) * unit;
  return std::stod(fmt::format("{:.2g}", rounded));
}

// Values of both signs and of ordinary size need no rule. Others, such as scales, probabilities
// and logarithms, keep their range.
void add_range(const Tensor& values, Json& tensor) {
  constexpr double kExtreme = 1e30;
  double low = INFINITY;
  double high = -INFINITY;
  bool is_all_finite = true;
  for (std::int64_t i = 0; i < values.layout.numel(); ++i) {
    const double number = values.at(i).real();
    is_all_finite = is_all_finite && std::abs(number) < kExtreme;
    low = std::min(low, number);
    high = std::max(high, number);
  }
  if (!is_all_finite) return;
  tensor["finite"] = true;
  if (low > high || (low <= -1 && high >= 1) || (low == 0 && high == 0)) return;
  // A weight that is all ones would hide every wrong address.
  const double widening = low == high ? std::abs(low) / 2 : 0;
  if (std::max(std::abs(low), std::abs(high)) < 1 / kExtreme) return;
  const auto flushed = [](double bound) { return std::abs(bound) < 1 / kExtreme ? 0 : bound; };
  tensor["min"] = rounded_outward(flushed(low - widening), false);
  tensor["max"] = rounded_outward(flushed(high + widening), true);
}

class FormWriter {
 public:
  explicit FormWriter(const GuessedForm& form)
      : call_(form.recorded.call), guess_(form.guess), values_(form.values) {
    // `T` cannot stand for a dtype where it names an argument.
    const bool has_main_dtype = call_.find("T") == nullptr;
    dtypes_ = form.recorded.dtypes;
    if (!has_main_dtype) dtypes_.resize(1);
    if (has_main_dtype) main_dtype_ = name_of(dtypes_[0]);
  }

  Json write() {
    Json arguments = Json::object();
    for (std::size_t i = 0; i < call_.arguments.size(); ++i)
      arguments[call_.arguments[i].name] = argument(i);
    Json variables = Json::object();
    for (std::size_t i = 0; i < guess_.symbols.size(); ++i) {
      if (guess_.symbols[i].varies()) variables[symbol_name(call_, i)] = choice_of(i);
    }
    variables.update(lengths_);
    std::vector<std::string> dtypes;
    for (const DType dtype : dtypes_) dtypes.push_back(name_of(dtype));
    return {{"dtypes", join(dtypes, " ")},
            {"let", variables},
            {"require", requirements_},
            {"args", arguments}};
  }

 private:
  std::string text_of(std::size_t symbol, bool is_factor = false) const {
    const Symbol& own = guess_.symbols[symbol];
    if (own.varies()) return symbol_name(call_, symbol);
    if (own.freedom == Symbol::Freedom::kFixed) return std::to_string(own.recorded());
    return is_factor && own.term.addend != 0 ? "(" + text_of(own.term) + ")" : text_of(own.term);
  }

  std::string text_of(const Term& term) const {
    std::vector<std::string> factors;
    if (term.factor != 1 || term.symbols.empty()) factors.push_back(std::to_string(term.factor));
    for (const std::size_t symbol : term.symbols)
      factors.push_back(text_of(symbol, term.factor != 1 || term.symbols.size() > 1));
    return join(factors, " * ") + (term.addend == 0 ? "" : fmt::format(" + {}", term.addend));
  }

  std::string shape_of(std::size_t tensor) const {
    std::vector<std::string> sizes;
    for (const std::size_t symbol : guess_.shapes[tensor]) sizes.push_back(text_of(symbol));
    return "[" + join(sizes) + "]";
  }

  bool depends_on(const std::vector<std::size_t>& symbols, std::size_t wanted) const {
    return std::ranges::any_of(symbols, [&](std::size_t symbol) {
      return symbol == wanted || depends_on(guess_.symbols[symbol].term.symbols, wanted);
    });
  }

  // Raises one symbol's least size where it can, so that few draws fail and shrinking follows.
  void require_room(const Term& room, const std::vector<std::size_t>& needed,
                    const std::string& count) {
    for (const std::size_t symbol : room.symbols) {
      Term others = room;
      std::erase(others.symbols, symbol);
      const auto is_involved = [&](const auto& floor) {
        return depends_on(needed, floor.first) || depends_on(others.symbols, floor.first);
      };
      if (guess_.symbols[symbol].freedom != Symbol::Freedom::kFree || depends_on(needed, symbol) ||
          others.symbols.size() + 1 != room.symbols.size() || depends_on(others.symbols, symbol) ||
          std::ranges::any_of(floors_, is_involved))
        continue;
      others.addend = 0;
      floors_[symbol].push_back(others.symbols.empty()
                                    ? count
                                    : fmt::format("({} - 1) // ({}) + 1", count, text_of(others)));
      return;
    }
    if (count != text_of(room)) requirements_.push_back(count + " <= " + text_of(room));
  }

  std::string choice_of(std::size_t index) const {
    const Symbol& symbol = guess_.symbols[index];
    const auto longest = static_cast<std::uint64_t>(std::ranges::max(symbol.seen));
    const std::int64_t high =
        std::max(kLeastHighSize, 2 * static_cast<std::int64_t>(std::bit_ceil(longest)));
    if (symbol.freedom == Symbol::Freedom::kPowersOfTwo) {
      Dims sizes{symbol.recorded()};
      for (std::int64_t size = symbol.low; size < symbol.recorded(); size *= 2)
        sizes.push_back(size);
      std::ranges::sort(sizes);
      return "one_of(" + join(sizes) + ")";
    }
    const auto floors = floors_.find(index);
    const std::string low = floors == floors_.end()
                                ? std::to_string(symbol.low)
                                : fmt::format("max({}, {})", symbol.low, join(floors->second));
    return fmt::format("size({}, {}{})", low, high,
                       symbol.multiple == 1 ? "" : fmt::format(", {}", symbol.multiple));
  }

  std::string lengths_name(std::size_t tensor) const {
    return unused_name(call_, "lengths_of_" + call_.name_of(call_.tensors[tensor]));
  }

  std::string least_of(const std::vector<Term>& terms) const {
    std::vector<std::string> bounds;
    for (const Term& bound : terms) bounds.push_back(text_of(bound));
    return bounds.size() == 1 ? bounds[0] : "min(" + join(bounds) + ")";
  }

  void add_lengths(std::size_t index, const IntegerRule& rule, Json& tensor) {
    const bool are_offsets = rule.meaning == IntegerRule::Meaning::kOffsets;
    const std::size_t own = guess_.shapes[index][0];
    const std::size_t count = are_offsets ? guess_.symbols[own].term.symbols.at(0) : own;
    const std::string name = lengths_name(index);
    lengths_[name] =
        fmt::format("lengths({}, {}, None, {})", text_of(count), rule.low, text_of(rule.total));
    tensor["values"] = are_offsets ? "offsets(" + name + ")" : name;
    if (rule.low > 0) require_room({{rule.total}}, {count}, text_of(count));
  }

  void add_integer_rule(std::size_t index, const IntegerRule& rule, Json& tensor) {
    using enum IntegerRule::Meaning;
    if (rule.meaning == kOffsets || rule.meaning == kLengths)
      return add_lengths(index, rule, tensor);
    std::vector<std::string> columns;
    for (const std::vector<Term>& bounds : rule.column_bounds) columns.push_back(least_of(bounds));
    if (!columns.empty() && rule.meaning != kVerbatim)
      tensor["columns_below"] = "[" + join(columns) + "]";
    if (rule.meaning == kVerbatim && values_[index].layout.numel() <= kMostVerbatimValues) {
      tensor["values"] = integers_of(values_[index]);
    } else if (rule.meaning != kIndices) {
      if (values_[index].dtype != DType::kBool)
        tensor.update({{"min", rule.low}, {"max", rule.high}});
    } else {
      if (rule.low != 0) tensor["min"] = rule.low;
      tensor["below"] = least_of(rule.bounds);
      if (rule.padding) tensor["padding"] = *rule.padding;
      if (rule.is_unique) tensor["unique"] = true;
      const Term count{guess_.shapes[index]};
      if (!rule.is_unique || rule.padding) return;
      for (const Term& bound : rule.bounds) require_room(bound, count.symbols, text_of(count));
    }
  }

  Json tensor(std::size_t index) {
    Json json{{"shape", shape_of(index)}};
    const std::string dtype = name_of(call_.tensors[index].dtype);
    if (dtype != main_dtype_) json["dtype"] = dtype;
    if (const auto rule = guess_.integers.find(index); rule != guess_.integers.end()) {
      add_integer_rule(index, rule->second, json);
    } else if (!values_.empty() && is_inexact(values_[index].dtype)) {
      add_range(values_[index], json);
    }
    return json;
  }

  std::string number(Place place, const Value& value) const {
    if (guess_.numbers.contains(place)) return text_of(guess_.numbers.at(place));
    if (!guess_.maxima.contains(place)) return value.repr();
    const std::size_t tensor = guess_.maxima.at(place);
    const IntegerRule& rule = guess_.integers.at(tensor);
    return rule.meaning == IntegerRule::Meaning::kIndices ? least_of(rule.bounds) + " - 1"
                                                          : "max(" + lengths_name(tensor) + ")";
  }

  // A list of tensors has one rule for all: the first one's, where that holds for the others.
  Json tensors(const Value::List& members) {
    Json json;
    std::vector<std::string> shapes;
    for (const Value& member : members) {
      const auto* own = member.get_if<TensorRef>();
      shapes.push_back(own == nullptr ? "None" : shape_of(own->index));
      if (own == nullptr) continue;
      const Json rules = tensor(own->index);
      if (json.is_null()) json = rules;
      for (const char* key :
           {"min", "max", "below", "columns_below", "values", "unique", "finite"}) {
        if (json.value(key, Json()) != rules.value(key, Json())) json.erase(key);
      }
    }
    json["shape"] = "[" + join(shapes) + "]";
    return json;
  }

  Json argument(std::size_t index) {
    const Value& value = call_.arguments[index].value;
    if (const auto* own = value.get_if<TensorRef>()) return tensor(own->index);
    if (value.is<std::string>())
      return {{"value", value.text() == main_dtype_ ? "T" : value.repr()}};
    if (value.is<Value::List>() && std::ranges::any_of(value.list(), &Value::is<TensorRef>))
      return tensors(value.list());
    if (!value.is<std::int64_t>() && !value.is_dims()) return {{"value", to_json(value)}};
    std::vector<std::string> numbers;
    for (const Value& member : value.is_dims() ? value.list() : Value::List{value})
      numbers.push_back(number({index, numbers.size()}, member));
    const std::string text = value.is_dims() ? "[" + join(numbers) + "]" : numbers[0];
    return {{"value", text == value.repr() ? to_json(value) : Json(text)}};
  }

  const Call& call_;
  const Guess& guess_;
  std::span<const Tensor> values_;
  std::vector<DType> dtypes_;
  std::string main_dtype_;
  std::map<std::size_t, std::vector<std::string>> floors_;  // By symbol.
  Json lengths_ = Json::object();
  Json requirements_ = Json::array();
};

// An argument that is a tensor in any call is one in the spec, and None in the others.
void declare_tensors(const EntryPoint& entry, Json& arguments, bool is_first) {
  for (const RecordedCall& recorded : entry.calls) {
    for (const Tensor& tensor : recorded.call.tensors) {
      Json& argument = arguments[recorded.call.name_of(tensor)];
      if (!argument.contains("shape")) argument = {{"shape", "None"}};
      if (is_first && recorded.call.arguments[tensor.argument].value.is<Value::List>())
        argument["list"] = true;
    }
  }
}

void add_calling_convention(const EntryPoint& entry, Json& spec) {
  const Json& described = entry.description;
  Json& arguments = spec["args"];
  const auto argument_named = [&](const std::string& name) -> Json& {
    if (!arguments.contains(name)) throw InputError("'" + name + "' is not an argument");
    return arguments[name];
  };
  for (const char* key : {"keyword", "hidden", "optional", "tuple", "host"}) {
    for (const auto& name : optional_as<std::vector<std::string>>(described, key, {}))
      argument_named(name)[key] = true;
  }
  const Json roles = described.value("roles", Json::object());
  for (const auto& role : roles.items()) {
    if (argument_named(role.key()).contains("shape")) arguments[role.key()]["role"] = role.value();
  }
  if (arguments.contains(kIsRandom)) {
    arguments[kIsRandom].update({{"keyword", true}, {"hidden", true}});
    spec["random"] = kIsRandom;
  } else if (optional_as(described["calls"][0], "is_random", false)) {
    spec["random"] = true;
  }
  for (const char* key : {"imports", "objects", "only_tensors"}) {
    if (described.contains(key)) spec[key] = described[key];
  }
  if (described.contains("may_hold_indices"))
    spec["guessed"] = {{"may_hold_indices", described["may_hold_indices"]}};
  within("context", [&] { spec.update(described.value("context", Json::object())); });
  if (described.contains("backward"))
    spec["backward"] = {{"wrt", required(described["backward"], "wrt")}};
  // Nothing says which further results of PyTorch's own operator are workspaces.
  const std::int64_t results = integer_between(described.value("results", Json(1)), 0, INT32_MAX);
  for (std::int64_t i = 1; spec["callable"] == "aten" && i < std::min<std::int64_t>(results, 64);
       ++i)
    spec["results"][std::to_string(i)] = {{"ignore", true}};
}

}  // namespace

std::string symbol_name(const Call& call, std::size_t symbol) {
  constexpr std::string_view kLetters = "ABCDEFGHJKLMNPQRSUVWXYZ";
  const std::size_t round = symbol / kLetters.size();
  return unused_name(
      call, kLetters[symbol % kLetters.size()] + (round == 0 ? "" : std::to_string(round)));
}

Json form_json(const GuessedForm& form) { return FormWriter(form).write(); }

Json spec_json(const EntryPoint& entry, std::span<const GuessedForm> forms) {
  Json spec{{"ops", entry.op},
            {"callable", required_as<std::string>(entry.description, "callable")},
            {"arithmetic", "measured"},
            {"guessed", true}};
  spec.update(form_json(forms[0]));
  declare_tensors(entry, spec["args"], true);
  Json others = Json::array();
  for (const GuessedForm& form : forms.subspan(1)) {
    Json own = form_json(form);
    declare_tensors(entry, own["args"], false);
    // What a form leaves out stays as the spec has it.
    for (const auto& item : spec["args"].items()) {
      if (own["args"][item.key()] == item.value()) own["args"].erase(item.key());
    }
    if (own["require"].empty() && spec["require"].empty()) own.erase("require");
    others.push_back(std::move(own));
  }
  if (spec["require"].empty()) spec.erase("require");
  add_calling_convention(entry, spec);
  if (!others.empty()) spec["forms"] = std::move(others);
  return spec;
}

}  // namespace layoutfuzz
