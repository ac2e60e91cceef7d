// Reads a definition into an Operator.
#include <algorithm>
#include <array>

#include "generators/case/case_json.h"
#include "generators/spec/argument_reader.h"
#include "generators/spec/binding.h"
#include "generators/spec/custom_schema.h"
#include "generators/spec/operator.h"
#include "generators/spec/sequences.h"
#include "generators/spec/spec_fields.h"
#include "generators/spec/target_name.h"
#include "support/json.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

constexpr auto kArithmeticNames =
    std::to_array<std::string_view>({"rounded", "exact", "matmul", "measured"});

class SpecReader {
 public:
  explicit SpecReader(const Json& definition)
      : spec_(required(definition, "spec")),
        inferred_(optional_as<std::vector<std::string>>(definition, "inferred_grads", {})) {
    refuse_unknown_keys(spec_, {"ops",
                                "args",
                                "let",
                                "require",
                                "dtypes",
                                "in_place_dtypes",
                                "results",
                                "arithmetic",
                                "max_elements",
                                "constant",
                                "may_alias",
                                "layout",
                                "reference",
                                "skip",
                                "backward",
                                "neg_bit",
                                "callable",
                                "imports",
                                "forms",
                                "guessed",
                                "random",
                                "from",
                                "objects",
                                "autocast",
                                "default_device",
                                "only_tensors",
                                "factorisation",
                                "cpu_kernel"});
    if (!spec_.value("args", Json::object()).is_object())
      throw InputError("args: expected an object");
    op_.dispatched = definition.contains("schema");
    op_.schema = op_.dispatched ? schema_from_json(definition["schema"])
                                : schema_from_spec(required_as<std::string>(definition, "name"),
                                                   required(spec_, "args"));
    if (op_.dispatched) add_hidden_parameters();
    op_.functional = optional_as<std::string>(definition, "functional", "");
    op_.in_place =
        op_.dispatched && !op_.schema.parameters.empty() && op_.schema.parameters[0].written;
  }

  Operator read() {
    read_reference();
    op_.constant = optional_as(spec_, "constant", false);
    op_.arithmetic =
        enum_from<Arithmetic>(spec_, "arithmetic", kArithmeticNames).value_or(op_.arithmetic);
    op_.has_cpu_kernel = optional_as(spec_, "cpu_kernel", true);
    op_.factorisation = enum_from<Factorisation>(spec_, "factorisation", kFactorisationNames);
    if (spec_.contains("max_elements")) {
      op_.max_elements = within("max_elements", [&] {
        return integer_between(spec_["max_elements"], 1, kMaxCaseElements);
      });
    }
    op_.may_alias =
        within("may_alias", [&] { return word_list(spec_.value("may_alias", Json::array())); });
    for (const std::string& name : op_.may_alias) expect_tensor(op_, "may_alias", name);
    read_dtypes();
    read_variables(spec_);
    read_arguments();
    mark_inferred_gradients();
    read_promised_bits();
    read_requirements(spec_);
    read_calling_convention();
    read_guesswork();
    read_results();
    read_forms();
    find_sequences(op_);
    return std::move(op_);
  }

 private:
  // Those that only a builder takes are in no schema.
  void add_hidden_parameters() {
    const Json arguments = spec_.value("args", Json::object());
    for (const auto& item : arguments.items()) {
      if (!item.value().is_object() || !optional_as(item.value(), "hidden", false) ||
          op_.schema.find(item.key()) != nullptr)
        continue;
      if (op_.is_aten())
        throw InputError(
            "an ATen operator takes no builder and no hidden argument; name it custom::NAME");
      op_.schema.parameters.push_back({.name = item.key(),
                                       .type = item.value().contains("shape") ? "Tensor" : "Any",
                                       .keyword_only = true});
    }
  }

  void read_requirements(const Json& owner) {
    op_.requirements.clear();
    const Json requirements = owner.value("require", Json::array());
    for (const Json& item : requirements)
      op_.requirements.push_back(checked_expression(op_, "require", item));
  }

  void read_calling_convention() {
    op_.callable = optional_as<std::string>(spec_, "callable", "");
    const Scheme scheme =
        within("callable", [&] { return parse_target_name(op_.callable).scheme; });
    if (!op_.callable.empty() && op_.callable != "aten" && scheme != Scheme::kPython &&
        scheme != Scheme::kOperators)
      throw InputError("callable: '" + op_.callable +
                       "' should read py:module:NAME or ops:NAMESPACE");
    op_.imports = optional_as(spec_, "imports", op_.imports);
    op_.binding = read_binding(spec_);
    op_.random = optional_expression(op_, spec_, "random");
  }

  void read_guesswork() {
    const Json guessed = spec_.value("guessed", Json(false));
    if (guessed == false) return;
    Guesswork& guesswork = op_.guesswork.emplace();
    if (guessed == true) return;
    within("guessed", [&] {
      refuse_unknown_keys(guessed, {"recorded_calls", "strays_as_recorded", "may_hold_indices"});
      guesswork = {optional_as(guessed, "recorded_calls", guesswork.recorded_calls),
                   optional_as(guessed, "strays_as_recorded", false),
                   word_list(guessed.value("may_hold_indices", Json::array()))};
    });
  }

  // The spec itself is the first form. Each of the others starts as a copy of it.
  void read_forms() {
    constexpr std::size_t kMaxForms = 64;
    const Json listed = spec_.value("forms", Json::array());
    if (!listed.is_array() || listed.size() > kMaxForms)
      throw InputError(fmt::format("forms: expected a list of at most {} objects", kMaxForms));
    if (listed.empty()) return;
    std::vector<Operator> forms{op_};
    for (const Json& form : listed) {
      within(fmt::format("forms[{}]", forms.size() - 1), [&] { read_form(form); });
      forms.push_back(std::exchange(op_, forms[0]));
    }
    for (const Operator& form : forms) {
      for (const DType dtype : form.is_verbatim ? std::vector<DType>() : form.dtypes) {
        if (std::ranges::count(op_.dtypes, dtype) == 0) op_.dtypes.push_back(dtype);
      }
    }
    std::ranges::sort(op_.dtypes);
    op_.forms = std::move(forms);
  }

  void read_form(const Json& form) {
    refuse_unknown_keys(form, {"args", "let", "require", "dtypes", "verbatim"});
    op_.is_verbatim = optional_as(form, "verbatim", false);
    if (form.contains("dtypes"))
      op_.dtypes = within("dtypes", [&] { return parse_dtype_set(word_list(form["dtypes"])); });
    if (op_.dtypes.empty()) throw InputError("dtypes: names no dtype");
    read_variables(form);
    if (form.contains("require") || op_.is_verbatim) read_requirements(form);
    const Json arguments = form.value("args", Json::object());
    for (const auto& item : arguments.items()) {
      const Parameter* parameter = op_.schema.find(item.key());
      if (parameter == nullptr) throw InputError("args: the spec has no '" + item.key() + "'");
      ArgumentSpec& argument = op_.arguments[parameter - op_.schema.parameters.data()];
      argument = within("args." + item.key(),
                        [&] { return read_argument(op_, spec_, *parameter, item.value()); });
    }
  }

  void read_reference() {
    const bool is_aten = op_.dispatched && op_.is_aten();
    const auto name = optional_as<std::string>(spec_, "reference", is_aten ? "cpu" : "self");
    const bool is_native = name == "cpu" || name == "aten";
    if (is_native && !op_.dispatched)
      throw InputError("reference: PyTorch has no " + op_.name() + "; write py:FILE.py:NAME");
    if (!is_native && name != "self" && name.find(':') == std::string::npos)
      throw InputError("reference: '" + name + "' should read py:FILE.py:NAME, self or cpu");
    op_.reference = name == "cpu" ? "" : name;
  }

  void read_dtypes() {
    const std::string key =
        op_.in_place && spec_.contains("in_place_dtypes") ? "in_place_dtypes" : "dtypes";
    const Json fallback = op_.dispatched ? "floating" : "float32 float16 bfloat16";
    op_.dtypes =
        within(key, [&] { return parse_dtype_set(word_list(spec_.value(key, fallback))); });
    if (op_.dtypes.empty()) throw InputError(key + ": names no dtype");
  }

  void read_variables(const Json& owner) {
    const Json variables = owner.value("let", Json::object());
    if (!variables.is_object()) throw InputError("let: expected an object");
    for (const auto& item : variables.items()) {
      if (op_.schema.find(item.key()) != nullptr)
        throw InputError("let: '" + item.key() + "' already names an argument; rename it");
      op_.variables[item.key()];
    }
    for (const auto& item : variables.items()) {
      op_.variables[item.key()] = checked_expression(op_, "let." + item.key(), item.value());
    }
  }

  void read_arguments() {
    const std::vector<Parameter>& parameters = op_.schema.parameters;
    const Json listed = spec_.value("args", Json::object());
    std::vector<std::string> names;
    for (const Parameter& parameter : parameters) names.push_back(parameter.name);
    op_.arguments.resize(parameters.size());
    for (const auto& item : listed.items()) {
      const std::size_t index = std::ranges::find(names, item.key()) - names.begin();
      if (index < names.size()) {
        op_.draw_order.push_back(index);
      } else if (!spec_.contains("ops") || word_list(spec_["ops"]).size() == 1) {
        // In a family, an argument need not belong to every member.
        throw InputError(
            fmt::format("args: {} has no argument '{}'{} (it takes {}; an operator of your own is "
                        "named custom::NAME)",
                        op_.name(), item.key(), did_you_mean(item.key(), names), join(names)));
      }
    }
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      const bool is_listed = listed.contains(names[i]);
      if (!is_listed) op_.draw_order.push_back(i);
      op_.arguments[i] = within("args." + names[i], [&] {
        return read_argument(op_, spec_, parameters[i],
                             is_listed ? listed[names[i]] : implied_spec(op_, parameters[i]));
      });
    }
  }

  void mark_inferred_gradients() {
    for (std::size_t result = 0; result < inferred_.size(); ++result) {
      expect_tensor(op_, "inferred_grads", inferred_[result]);
      const auto index = op_.schema.find(inferred_[result]) - op_.schema.parameters.data();
      op_.arguments[index].gradient_of = result;
      // A stored case may have a gradient for the first result alone.
      if (result > 0) op_.schema.parameters[index].type = "Tensor?";
    }
  }

  void read_promised_bits() {
    if (optional_as(spec_, "neg_bit", false)) op_.promised_bits |= set_of(LayoutClass::kNeg);
    for (const ArgumentSpec& argument : op_.arguments) {
      if (argument.example && argument.example->tensor.conj)
        op_.promised_bits |= set_of(LayoutClass::kConj);
    }
  }

  void read_results() {
    const Json results = spec_.value("results", Json::object());
    if (!results.is_object())
      throw InputError(R"(results: expected an object by number, as in {"1": {"ignore": true}})");
    for (const auto& item : results.items()) {
      within("results." + item.key(), [&] {
        if (item.key().find_first_not_of("0123456789") != std::string::npos)
          throw InputError(R"(results are numbered from "0")");
        op_.results[integer_between(parse_json(item.key()), 0, 63)] = read_result(item.value());
      });
    }
  }

  ResultSpec read_result(const Json& json) const {
    refuse_unknown_keys(json, {"below", "ignore", "unordered_along", "gathers", "along", "span",
                               "equals", "distinct", "strides"});
    ResultSpec result{.below = optional_expression(op_, json, "below"),
                      .ignore = optional_expression(op_, json, "ignore"),
                      .unordered_along = optional_expression(op_, json, "unordered_along"),
                      .gathers = optional_as<std::string>(json, "gathers", ""),
                      .along = optional_expression(op_, json, "along"),
                      .span = integer_between(json.value("span", Json(1)), 1, kMaxRank),
                      .equals = optional_as<std::size_t>(json, "equals", 0),
                      .distinct = optional_expression(op_, json, "distinct"),
                      .strides = optional_expression(op_, json, "strides")};
    if (result.gathers.empty()) return result;
    expect_tensor(op_, "gathers", result.gathers);
    if (op_.schema.find(result.gathers)->type != "Tensor")
      throw InputError("gathers: '" + result.gathers + "' must be one tensor that is always given");
    return result;
  }

  const Json& spec_;
  std::vector<std::string> inferred_;
  Operator op_;
};

}  // namespace

Operator make_operator(const Json& definition) { return SpecReader(definition).read(); }

}  // namespace layoutfuzz
