#include "generators/recorded/definitions.h"

#include <algorithm>

#include "generators/recorded/guessed_spec.h"
#include "generators/recorded/inference.h"
#include "generators/spec/backward.h"
#include "generators/spec/schema.h"

namespace layoutfuzz {
namespace {

constexpr std::int64_t kMostCheapElements = 1 << 21;
// The interpreter runs each program of a grid in Python.
constexpr std::int64_t kMostInterpretedElements = 1 << 12;
constexpr double kMostInterpretedSeconds = 0.1;

Json to_json(const RecordedPart& part) {
  Json json{{"folder", part.folder.string()},
            {"entry", part.entry.description},
            {"is_interpreted", part.is_interpreted}};
  for (const KnownSizes& sizes : part.sizes)
    json["sizes"].push_back({{"small", sizes.small}, {"recorded", sizes.recorded}});
  return json;
}

Json definition_of(const RecordedPart& part, std::span<const GuessedForm> forms) {
  return {{"name", part.entry.op},
          {"spec", spec_json(part.entry, forms)},
          {"bundled", false},
          {kRecordedKey, to_json(part)}};
}

// Calls that differed only in their sizes give the same form.
void drop_repeated_forms(Json& spec) {
  Json own{{"dtypes", spec["dtypes"]}, {"let", spec["let"]}};
  if (spec.contains("require")) own["require"] = spec["require"];
  own["args"] = Json::object();
  Json kept = Json::array();
  for (const Json& form : spec.value("forms", Json::array())) {
    if (form != own && std::ranges::count(kept, form) == 0) kept.push_back(form);
  }
  spec["forms"] = kept;
  if (kept.empty()) spec.erase("forms");
}

KnownSizes known_sizes(const RecordedCall& recorded, const Guess& guess) {
  KnownSizes sizes;
  for (std::size_t i = 0; i < guess.symbols.size(); ++i) {
    if (!guess.symbols[i].varies()) continue;
    sizes.small[symbol_name(recorded.call, i)] = guess.symbols[i].small;
    sizes.recorded[symbol_name(recorded.call, i)] = guess.symbols[i].recorded();
  }
  return sizes;
}

bool is_worth_keeping(const GuessedForm& form) {
  constexpr std::int64_t kMostKeptIntegers = 1024;
  return form.guess.runs && std::ranges::none_of(form.guess.integers, [&](const auto& each) {
           return each.second.meaning == IntegerRule::Meaning::kVerbatim &&
                  form.values[each.first].layout.numel() > kMostKeptIntegers;
         });
}

Call with_values(Call call, const std::vector<Tensor>& values) {
  call.tensors = values;
  return call;
}

}  // namespace

bool RecordedPart::is_cheap(const RecordedCall& call) const {
  const std::int64_t elements = call.call.elements();
  if (!call.is_whole() || elements > kMostCheapElements) return false;
  return !is_interpreted || elements <= kMostInterpretedElements ||
         (entry.device == "cpu" && call.seconds <= kMostInterpretedSeconds);
}

RecordedPart recorded_part_of(const Json& definition) {
  const Json& json = definition.at(kRecordedKey);
  RecordedPart part{json.at("folder").get<std::string>(), entry_point_from_json(json.at("entry")),
                    json.at("is_interpreted")};
  for (const Json& sizes : json.value("sizes", Json::array()))
    part.sizes.push_back({sizes.at("small"), sizes.at("recorded")});
  return part;
}

Json guessed_definition(const RecordedPart& part) {
  std::vector<Guess> guesses;
  std::vector<GuessedForm> forms;
  guesses.reserve(part.entry.calls.size());
  for (const RecordedCall& call : part.entry.calls)
    forms.push_back({call, guesses.emplace_back(equal_sizes(call))});
  return definition_of(part, forms);
}

Json with_recorded_calls(Json definition, const RecordedPart& part) {
  Json& spec = definition["spec"];
  const Schema schema = schema_from_json(definition["schema"]);
  for (const RecordedCall& call : part.entry.calls) {
    Json form = form_json({call, equal_sizes(call)});
    form.erase("let");
    form["verbatim"] = true;
    for (const Parameter& parameter : schema.parameters) {
      Json& argument = form["args"][parameter.name];
      // A number may stand where the schema has a tensor, but a spec cannot say so.
      if (parameter.is_tensor() && !argument.contains("shape")) argument = {{"shape", "None"}};
    }
    spec["forms"].push_back(std::move(form));
  }
  if (part.entry.description.contains("imports"))
    spec["imports"] = part.entry.description["imports"];
  definition[kRecordedKey] = to_json(part);
  return definition;
}

std::optional<Json> recorded_backward(const Json& forward) {
  std::optional<Json> backward = derive_backward(forward);
  if (!backward) return std::nullopt;
  (*backward)[kRecordedKey] = forward[kRecordedKey];
  const Json& request = forward[kRecordedKey]["entry"].at("backward");
  infer_gradients(*backward, required_as<std::vector<bool>>(request, "results"));
  return backward;
}

bool has_sizes_to_learn(const Json& definition) {
  return definition.contains(kRecordedKey) && definition["spec"].contains("guessed") &&
         !definition[kRecordedKey].contains("sizes");
}

Json learn_definition(const Json& forward, const Receiver& receive) {
  RecordedPart part = recorded_part_of(forward);
  const std::size_t count = part.entry.calls.size();
  std::vector<std::vector<Tensor>> values(count);
  std::vector<Guess> guesses(count);
  std::vector<GuessedForm> forms;
  Json recorded_calls = Json::array();
  for (std::size_t i = 0; i < count; ++i) {
    const RecordedCall& call = part.entry.calls[i];
    values[i] = load_values(part.folder, call);
    guesses[i] = learn_by_trying(part.entry, call, values[i], receive);
    forms.push_back({call, guesses[i], values[i]});
    part.sizes.push_back(known_sizes(call, guesses[i]));
    recorded_calls.push_back(digest_of_call(with_values(call.call, values[i])));
  }
  Json learnt = definition_of(part, forms);
  Json& guessed = learnt["spec"]["guessed"];
  if (guessed == true) guessed = Json::object();
  guessed["recorded_calls"] = std::move(recorded_calls);
  if (std::ranges::all_of(guesses, &Guess::strays_as_recorded))
    guessed["strays_as_recorded"] = true;
  learnt["spec"]["reference"] = forward["spec"].value("reference", "self");
  std::vector<GuessedForm> editable;
  std::ranges::copy_if(forms, std::back_inserter(editable), is_worth_keeping);
  if (!editable.empty()) learnt[kRecordedKey]["editable"] = spec_json(part.entry, editable);
  return learnt;
}

std::optional<Json> editable_spec(const Json& learnt) {
  if (!learnt[kRecordedKey].contains("editable")) return std::nullopt;
  Json spec = learnt[kRecordedKey]["editable"];
  if (learnt["spec"]["reference"] != "self") spec["reference"] = learnt["spec"]["reference"];
  drop_repeated_forms(spec);
  Json guessed = learnt["spec"]["guessed"];
  guessed.erase("recorded_calls");
  if (!guessed.empty()) spec["guessed"] = std::move(guessed);
  return spec;
}

}  // namespace layoutfuzz
