#include "oracles/verdict/verdict.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "support/json.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

constexpr std::array<std::string_view, kOutcomeCount> kOutcomeNames{
    "passed",   "failed",  "declined",     "platform_difference", "reference_inconsistent",
    "numerics", "invalid", "not_exercised"};
constexpr std::array<std::string_view, kKindCount> kKindNames{"crash",
                                                              "timeout",
                                                              "error",
                                                              "stray_write",
                                                              "input_mutated",
                                                              "wrong_metadata",
                                                              "index_out_of_range",
                                                              "stray_read",
                                                              "unwritten_output",
                                                              "wrong_value",
                                                              "unexpected_alias"};

template <class Enum, class Names>
Enum parse_name(const Names& names, std::string_view name) {
  const auto found = std::ranges::find(names, name);
  if (found == names.end())
    throw InputError(fmt::format("'{}' is not one of {}", name.substr(0, 60), join(names)));
  return static_cast<Enum>(found - names.begin());
}

void put_text(Json& json, const char* key, const std::string& text) {
  if (!text.empty()) json[key] = text;
}

Json to_json(const Symptom& symptom) {
  Json json{{"kind", name_of(symptom.kind)}, {"summary", symptom.summary}};
  if (symptom.result >= 0) {
    json["result"] = symptom.result;
    json["sizes"] = symptom.sizes;
    json["wrong_elements"] = symptom.wrong_elements;
    json["tolerance"] = std::isfinite(symptom.tolerance) ? symptom.tolerance : 0;
  }
  put_text(json, "expected", symptom.expected);
  put_text(json, "actual", symptom.actual);
  put_text(json, "log", symptom.log);
  return json;
}

Symptom symptom_from_json(const Json& json) {
  return {.kind = parse_kind(required_as<std::string>(json, "kind")),
          .summary = optional_as<std::string>(json, "summary", ""),
          .result = optional_as(json, "result", -1),
          .sizes = optional_as<std::vector<std::int64_t>>(json, "sizes", {}),
          .wrong_elements = optional_as<std::vector<std::int64_t>>(json, "wrong_elements", {}),
          .expected = optional_as<std::string>(json, "expected", ""),
          .actual = optional_as<std::string>(json, "actual", ""),
          .tolerance = optional_as(json, "tolerance", 0.0),
          .log = optional_as<std::string>(json, "log", "")};
}

}  // namespace

std::string name_of(Outcome outcome) {
  return std::string(kOutcomeNames[static_cast<std::size_t>(outcome)]);
}
std::string name_of(Kind kind) { return std::string(kKindNames[static_cast<std::size_t>(kind)]); }
Outcome parse_outcome(std::string_view name) { return parse_name<Outcome>(kOutcomeNames, name); }
Kind parse_kind(std::string_view name) { return parse_name<Kind>(kKindNames, name); }

Kind family_of(Kind kind) {
  return kind >= Kind::kIndexOutOfRange && kind <= Kind::kWrongValue ? Kind::kWrongValue : kind;
}

std::string Verdict::reason_with_origin() const {
  return origin.empty() ? reason : fmt::format("{} ({})", reason, origin);
}

void Verdict::add(Symptom symptom) {
  outcome = Outcome::kFailed;
  if (in_family(family_of(symptom.kind)) != nullptr) return;
  const auto place = std::ranges::upper_bound(symptoms, symptom.kind, {}, &Symptom::kind);
  symptoms.insert(place, std::move(symptom));
}

const Symptom* Verdict::in_family(Kind family) const {
  const auto found = std::ranges::find(
      symptoms, family, [](const Symptom& symptom) { return family_of(symptom.kind); });
  return found == symptoms.end() ? nullptr : &*found;
}

Json to_json(const Verdict& verdict) {
  Json json{{"outcome", name_of(verdict.outcome)}};
  put_text(json, "reason", verdict.reason);
  put_text(json, "origin", verdict.origin);
  for (const Symptom& symptom : verdict.symptoms) json["symptoms"].push_back(to_json(symptom));
  put_text(json, "twin", verdict.twin);
  put_text(json, "native", verdict.native);
  if (!verdict.remarks.empty()) json["remarks"] = verdict.remarks;
  return json;
}

Verdict verdict_from_json(const Json& json) {
  Verdict verdict{.outcome = parse_outcome(required_as<std::string>(json, "outcome")),
                  .reason = optional_as<std::string>(json, "reason", ""),
                  .twin = optional_as<std::string>(json, "twin", ""),
                  .native = optional_as<std::string>(json, "native", ""),
                  .remarks = optional_as<std::vector<std::string>>(json, "remarks", {}),
                  .origin = optional_as<std::string>(json, "origin", "")};
  for (const Json& symptom : json.value("symptoms", Json::array()))
    verdict.add(symptom_from_json(symptom));
  return verdict;
}

}  // namespace layoutfuzz
