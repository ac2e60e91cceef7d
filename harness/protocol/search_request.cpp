#include "harness/protocol/search_request.h"

#include "support/json.h"

namespace layoutfuzz {

Json to_json(const TrialRequest& request) {
  return {{"full", request.full},
          {"families", request.families},
          {"tries", request.tries},
          {"seconds", request.seconds}};
}

TrialRequest trial_request_from_json(const Json& json) {
  return {json.at("full"), json.at("families"), json.at("tries"), json.at("seconds")};
}

Json to_json(const DrawSettings& settings) {
  Json json{{"seed", settings.seed},   {"max_elements", settings.max_elements},
            {"dtypes", Json::array()}, {"large_bytes", settings.large_bytes},
            {"guard", settings.guard}, {"vary_tuning", settings.vary_tuning}};
  for (const DType dtype : settings.dtypes) json["dtypes"].push_back(name_of(dtype));
  return json;
}

DrawSettings draw_settings_from_json(const Json& json) {
  return {.seed = required_as<std::uint64_t>(json, "seed"),
          .max_elements = required_as<std::int64_t>(json, "max_elements"),
          .dtypes = parse_dtype_set(word_list(required(json, "dtypes"))),
          .large_bytes = required_as<std::int64_t>(json, "large_bytes"),
          .guard = required_as<bool>(json, "guard"),
          .vary_tuning = required_as<bool>(json, "vary_tuning")};
}

Json to_json(const SearchRequest& request) {
  Json json{{"draw", to_json(request.draw)}, {"first", request.first}, {"last", request.last},
            {"seconds", request.seconds},    {"steer", request.steer}, {"known", Json::array()}};
  for (const KnownFault& fault : request.known)
    json["known"].push_back({{"family", name_of(fault.family)}, {"trigger", fault.trigger}});
  return json;
}

SearchRequest search_request_from_json(const Json& json) {
  SearchRequest request{draw_settings_from_json(json.at("draw")), json.at("first"), json.at("last"),
                        json.at("seconds"), json.at("steer")};
  for (const Json& fault : json.at("known")) {
    request.known.push_back(
        {parse_kind(fault.at("family").get<std::string>()), fault.at("trigger")});
  }
  return request;
}

}  // namespace layoutfuzz
