#include "reports/formats/verdict_json.h"

#include <algorithm>
#include <cmath>

#include "reports/formats/site_json.h"
#include "reports/formats/verdict_evidence_json.h"
#include "reports/formats/verdict_migration.h"
#include "reports/formats/verdict_text.h"
#include "support/json.h"

namespace layoutfuzz {
namespace {

void put_unless_empty(Json& json, const char* key, const std::string& text) {
  if (!text.empty()) json[key] = text;
}

std::string text_or_empty(const Json& json, const char* key) {
  return optional_as<std::string>(json, key, "");
}

Json symptom_to_json(const Symptom& symptom) {
  Json json{{"kind", name_of(symptom.kind)}, {"summary", summary_of(symptom)}};
  if (const WrongElements* wrong = symptom.elements()) {
    json["result"] = wrong->result;
    json["sizes"] = wrong->sizes;
    json["wrong_elements"] = wrong->positions;
    json["tolerance"] = std::isfinite(wrong->tolerance) ? wrong->tolerance : 0;
  }
  put_unless_empty(json, "expected", expected_text(symptom));
  put_unless_empty(json, "actual", actual_text(symptom));
  put_unless_empty(json, "log", symptom.log);
  if (symptom.as<FreeText>() == nullptr) json["evidence"] = evidence_to_json(symptom.evidence);
  if (symptom.site) json["site"] = to_json(*symptom.site);
  return json;
}

FreeText stored_words(const Json& json) {
  FreeText stored{text_or_empty(json, "summary"), text_or_empty(json, "expected"),
                  text_or_empty(json, "actual")};
  WrongElements elements{.result = optional_as(json, "result", -1),
                         .sizes = optional_as<Dims>(json, "sizes", {}),
                         .positions = optional_as<Dims>(json, "wrong_elements", {}),
                         .tolerance = optional_as(json, "tolerance", 0.0)};
  if (elements.result >= 0) stored.elements = std::move(elements);
  return stored;
}

Symptom symptom_from_json(const Json& json) {
  Symptom symptom{.kind = parse_kind(required_as<std::string>(json, "kind")),
                  .log = text_or_empty(json, "log")};
  const FreeText stored = stored_words(json);
  if (json.contains("evidence"))
    symptom.evidence =
        within("evidence", [&] { return evidence_from_json(json["evidence"], stored); });
  if (!json.contains("evidence") || !has_words(symptom, stored))
    symptom.evidence = migrate_evidence(symptom.kind, stored);
  if (json.contains("site"))
    symptom.site = within("site", [&] { return site_from_json(json["site"]); });
  return symptom;
}

// Words that name no opinion were always accepted, so they count as none.
Opinion opinion_from_json(const Json& json, const char* key) {
  const std::string name = text_or_empty(json, key);
  for (const Opinion opinion :
       {Opinion::kRight, Opinion::kWrong, Opinion::kSameAnswer, Opinion::kRefused}) {
    if (name_of(opinion) == name) return opinion;
  }
  return Opinion::kNotAsked;
}

Verdict reason_from_json(const Json& json) {
  const Outcome outcome = parse_outcome(required_as<std::string>(json, "outcome"));
  const std::string reason = text_or_empty(json, "reason");
  const auto wordings = reason_wordings();
  const auto named = std::ranges::find(wordings, text_or_empty(json, "why"), &ReasonWording::name);
  if (named != wordings.end()) {
    Verdict verdict{outcome, named->reason, text_or_empty(json, "detail")};
    if (reason_of(verdict) == reason) return verdict;
  }
  return migrate_reason(outcome, reason);
}

}  // namespace

Json to_json(const Verdict& verdict) {
  Json json{{"outcome", name_of(verdict.outcome)}};
  put_unless_empty(json, "reason", reason_of(verdict));
  if (verdict.why != Reason::kNone) json["why"] = wording_of(verdict.why).name;
  put_unless_empty(json, "detail", verdict.detail);
  put_unless_empty(json, "origin", verdict.origin);
  for (const Symptom& symptom : verdict.symptoms)
    json["symptoms"].push_back(symptom_to_json(symptom));
  put_unless_empty(json, "twin", name_of(verdict.opinions.twin));
  put_unless_empty(json, "native", name_of(verdict.opinions.native));
  if (!verdict.remarks.empty()) json["remarks"] = verdict.remarks;
  if (!verdict.remarks.empty() || verdict.launch != LaunchMode()) {
    json["launch"] = {{"interpreted", verdict.launch.is_interpreted},
                      {"autotuned", verdict.launch.is_autotuned}};
    if (verdict.launch.combines_masks) json["launch"]["combines_masks"] = true;
  }
  if (!verdict.kernels.empty()) json["kernels"] = verdict.kernels;
  return json;
}

Verdict verdict_from_json(const Json& json) {
  Verdict verdict = reason_from_json(json);
  verdict.origin = text_or_empty(json, "origin");
  verdict.opinions = {opinion_from_json(json, "twin"), opinion_from_json(json, "native")};
  verdict.remarks = optional_as<std::vector<std::string>>(json, "remarks", {});
  verdict.launch =
      !json.contains("launch") ? migrate_launch_mode(verdict.remarks) : within("launch", [&] {
        return LaunchMode{required_as<bool>(json["launch"], "interpreted"),
                          required_as<bool>(json["launch"], "autotuned"),
                          optional_as(json["launch"], "combines_masks", false)};
      });
  verdict.kernels = optional_as<std::vector<std::string>>(json, "kernels", {});
  for (const Json& symptom : json.value("symptoms", Json::array()))
    verdict.add(symptom_from_json(symptom));
  return verdict;
}

}  // namespace layoutfuzz
