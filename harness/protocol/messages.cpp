#include "harness/protocol/messages.h"

#include "reports/formats/site_json.h"
#include "reports/formats/verdict_json.h"

namespace layoutfuzz {
namespace {

// Both ends are one build, so fields go by position.

template <class Draw>
auto members_of(Draw& draw) {
  return std::tie(draw.seed, draw.max_elements, draw.dtypes, draw.large_bytes, draw.guard,
                  draw.vary_tuning, draw.checks.modes, draw.checks.extreme_values,
                  draw.checks.dead_elements, draw.checks.large_dims, draw.max_outsize_elements,
                  draw.is_interpreted, draw.is_on_gpu, draw.launches_triton, draw.is_timed,
                  draw.checks.generic_kernels, draw.group_size);
}

Json fields_of(const DrawSettings& draw) { return members_of(draw); }
DrawSettings draw_settings_from_json(const Json& fields) {
  DrawSettings draw;
  std::size_t index = 0;
  std::apply([&](auto&... member) { (fields.at(index++).get_to(member), ...); }, members_of(draw));
  return draw;
}

Json fields_of(const DescribeRequest& request) { return request.base_names; }
void read_fields(const Json& json, DescribeRequest& request) { json.get_to(request.base_names); }

Json fields_of(const BenchRequest& request) { return Json::array({request.plan, request.layout}); }
void read_fields(const Json& json, BenchRequest& request) { request = {json.at(0), json.at(1)}; }

Json fields_of(const SearchRequest& request) {
  Json known = Json::array();
  for (const KnownFault& fault : request.known)
    known.push_back(Json::array({fault.family, fault.trigger.text()}));
  return Json::array({fields_of(request.draw), request.first, request.last, request.seconds,
                      request.steer, known, request.compile_credit});
}
void read_fields(const Json& json, SearchRequest& request) {
  request = {draw_settings_from_json(json.at(0)), json.at(1), json.at(2), json.at(3), json.at(4)};
  for (const Json& fault : json.at(5))
    request.known.push_back({fault.at(0), Trigger::parse(fault.at(1))});
  request.compile_credit = json.at(6);
}

Json fields_of(const RedrawRequest& request) {
  return Json::array({fields_of(request.draw), request.number});
}
void read_fields(const Json& json, RedrawRequest& request) {
  request = {draw_settings_from_json(json.at(0)), json.at(1)};
}

Json fields_of(const CompleteRequest& request) { return request.input; }
void read_fields(const Json& json, CompleteRequest& request) { request.input = json; }

Json fields_of(const DifferentiateRequest&) { return nullptr; }
void read_fields(const Json&, DifferentiateRequest&) {}

Json fields_of(const RetargetRequest& request) { return request.settings; }
void read_fields(const Json& json, RetargetRequest& request) { request.settings = json; }

Json fields_of(const TrialRequest& request) {
  const TrialOptions& options = request.options;
  return Json::array({request.input, options.full, options.families, options.tries, options.seconds,
                      options.is_generic});
}
void read_fields(const Json& json, TrialRequest& request) {
  request = {json.at(0), {json.at(1), json.at(2), json.at(3), json.at(4), json.at(5)}};
}

Json fields_of(const LocateRequest& request) {
  return Json::array({request.input, to_json(Verdict::failure(request.symptom))});
}
void read_fields(const Json& json, LocateRequest& request) {
  request = {json.at(0), verdict_from_json(json.at(1)).symptoms.at(0)};
}

Json fields_of(const NamesRequest&) { return nullptr; }
void read_fields(const Json&, NamesRequest&) {}

Json fields_of(const OperatorSetup& setup) {
  const std::optional<Guide>& guide = setup.guide;
  return Json::array(
      {setup.name, setup.definition, setup.target,
       guide ? Json::array({guide->corpus, guide->journal, guide->import}) : Json()});
}
void read_fields(const Json& json, OperatorSetup& setup) {
  setup = {json.at(0), json.at(1), json.at(2)};
  if (const Json& guide = json.at(3); !guide.is_null())
    setup.guide = {guide.at(0), guide.at(1), guide.at(2)};
}

template <std::size_t Index = 0>
Action empty_action(std::size_t index) {
  if constexpr (Index == std::variant_size_v<Action>) {
    throw CannotTest("the worker is of another build than the program; install layoutfuzz again");
  } else {
    return index == Index ? Action(std::in_place_index<Index>) : empty_action<Index + 1>(index);
  }
}

}  // namespace

Json to_json(const DrawSettings& settings) {
  Json json{{"seed", settings.seed},   {"max_elements", settings.max_elements},
            {"dtypes", Json::array()}, {"large_bytes", settings.large_bytes},
            {"guard", settings.guard}, {"vary_tuning", settings.vary_tuning}};
  for (const DType dtype : settings.dtypes) json["dtypes"].push_back(name_of(dtype));
  return json;
}

Json to_json(const Request& request) {
  return Json::array({request.action.index(),
                      std::visit([](const auto& each) { return fields_of(each); }, request.action),
                      request.operator_key, request.setup ? fields_of(*request.setup) : Json()});
}

Request request_from_json(const Json& json) {
  Request request{empty_action(json.at(0)), json.at(2)};
  std::visit([&](auto& each) { read_fields(json.at(1), each); }, request.action);
  if (!json.at(3).is_null()) read_fields(json.at(3), request.setup.emplace());
  return request;
}

Json to_json(const SearchReply& reply) {
  Json notes = Json::array();
  for (const Note& note : reply.notes) notes.push_back(to_json(note));
  return Json::array({reply.next, notes, reply.failing.value_or(Json()), to_json(reply.verdict)});
}

SearchReply search_reply_from_json(const Json& json) {
  SearchReply reply{.next = json.at(0), .verdict = verdict_from_json(json.at(3))};
  for (const Json& note : json.at(1)) reply.notes.push_back(note_from_json(note));
  if (!json.at(2).is_null()) reply.failing.emplace(json.at(2));
  return reply;
}

Json to_json(const Location& location) {
  return Json::array(
      {location.site ? to_json(*location.site) : Json(), location.kernels, location.was_watched});
}

Location location_from_json(const Json& json) {
  return {json.at(0).is_null() ? std::nullopt : std::optional(site_from_json(json.at(0))),
          json.at(1), json.at(2)};
}

}  // namespace layoutfuzz
