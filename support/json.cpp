#include "support/json.h"

#include <algorithm>

#include "support/text.h"
#include "support/text_file.h"

namespace layoutfuzz {
namespace {

void expect_object(const Json& json) {
  if (!json.is_object())
    throw InputError(fmt::format("expected an object, not {}", json.type_name()));
}

}  // namespace

Json read_json_file(const std::filesystem::path& path) {
  const std::string bytes = read_file_bytes(path);
  return within(path.string(), [&] { return parse_json(bytes); });
}

std::string dump_json(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

const Json& required(const Json& object, std::string_view key) {
  expect_object(object);
  const auto member = object.find(std::string(key));
  if (member == object.end()) throw InputError(fmt::format("the key '{}' is missing", key));
  return *member;
}

void refuse_unknown_keys(const Json& object, const std::vector<std::string>& known) {
  expect_object(object);
  for (const auto& member : object.items()) {
    if (std::ranges::find(known, member.key()) != known.end()) continue;
    const std::string hint = did_you_mean(member.key(), known);
    throw InputError("unknown key '" + member.key() + "'" +
                     (hint.empty() ? "; the keys are " + join(known) : hint));
  }
}

std::int64_t integer_between(const Json& json, std::int64_t low, std::int64_t high) {
  const bool fits = json.is_number_integer() &&
                    (!json.is_number_unsigned() || json.get<std::uint64_t>() <= INT64_MAX);
  if (!fits || json.get<std::int64_t>() < low || json.get<std::int64_t>() > high) {
    throw InputError(fmt::format("expected a whole number from {} to {}, not {}", low, high,
                                 dump_json(json).substr(0, 40)));
  }
  return json.get<std::int64_t>();
}

std::vector<std::string> word_list(const Json& json) {
  if (json.is_string()) return split(json.get<std::string>());
  if (!json.is_array() ||
      !std::all_of(json.begin(), json.end(), [](const Json& item) { return item.is_string(); })) {
    throw InputError("expected a string or a list of strings");
  }
  return json.get<std::vector<std::string>>();
}

}  // namespace layoutfuzz
