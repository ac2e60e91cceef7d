// RapidJSON reads the text, since it takes trailing commas, and its events build a Json.
#include <rapidjson/error/en.h>
#include <rapidjson/reader.h>

#include <algorithm>
#include <set>

#include "support/escape.h"
#include "support/json.h"
#include "support/text.h"
#include "support/text_file.h"

namespace layoutfuzz {
namespace {

constexpr std::size_t kMaxKeys = 20'000;
constexpr unsigned kParseFlags =
    rapidjson::kParseCommentsFlag | rapidjson::kParseTrailingCommasFlag |
    rapidjson::kParseValidateEncodingFlag | rapidjson::kParseNumbersAsStringsFlag;

// NOLINTBEGIN(bugprone-derived-method-shadowing-base-method): RapidJSON's handlers work that way.
class JsonBuilder : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, JsonBuilder> {
 public:
  using Size = rapidjson::SizeType;

  explicit JsonBuilder(Json& root) : root_(root) {}

  bool Null() { return add(nullptr); }
  bool Bool(bool value) { return add(value); }
  bool String(const char* text, Size size, bool) { return add(std::string(text, size)); }
  // RapidJSON's own conversion may miss the nearest double.
  bool RawNumber(const char* text, Size size, bool) {
    Json number = Json::parse(text, text + size, nullptr, /*allow_exceptions=*/false);
    return !number.is_discarded() && add(std::move(number));
  }
  bool StartObject() { return open(Json::object()); }
  bool StartArray() { return open(Json::array()); }
  bool EndObject(Size) { return close(); }
  bool EndArray(Size) { return close(); }

  bool Key(const char* text, Size size, bool) {
    key_.assign(text, size);
    std::set<std::string>& keys = open_.back().keys;
    if (!keys.insert(key_).second)
      throw InputError("the key '" + key_ + "' appears twice in one object; keep one");
    if (keys.size() > kMaxKeys)
      throw InputError(fmt::format("an object has more than {} keys", kMaxKeys));
    return true;
  }

 private:
  struct Container {
    Json* json;
    std::set<std::string> keys;
  };

  Json& next_slot() {
    if (open_.empty()) return root_;
    Json& parent = *open_.back().json;
    if (parent.is_array()) return parent.emplace_back();
    return parent.get_ref<Json::object_t&>().emplace_back(key_, nullptr).second;
  }

  bool add(Json value) {
    next_slot() = std::move(value);
    return true;
  }

  bool open(Json empty) {
    if (open_.size() == kMaxJsonDepth)
      throw InputError(fmt::format("nested deeper than the limit of {} levels", kMaxJsonDepth));
    open_.push_back({&(next_slot() = std::move(empty)), {}});
    return true;
  }

  bool close() {
    open_.pop_back();
    return true;
  }

  Json& root_;
  std::vector<Container> open_;
  std::string key_;
};
// NOLINTEND(bugprone-derived-method-shadowing-base-method)

// `rest` is the text from the error on.
std::string cause_of(rapidjson::ParseErrorCode code, std::string_view rest) {
  if (code == rapidjson::kParseErrorTermination) code = rapidjson::kParseErrorNumberTooBig;
  if (code == rapidjson::kParseErrorStringEscapeInvalid && !rest.starts_with('\\'))
    return "a line break, tab or other control character in a string; is a closing quote missing?";
  std::string cause = lowercase(rapidjson::GetParseError_En(code));
  cause.pop_back();  // The full stop.
  if (rest.empty()) return cause + " at the end of the text";
  // The first letter of NaN, None, Infinity, True, False or 'text'.
  const bool is_python = std::string_view("NITF'").find(rest[0]) != std::string_view::npos;
  return fmt::format(
      "{} at `{}`{}", cause, one_line(rest.substr(0, rest.find('\n')), 30),
      is_python ? R"(; write true, false, null, "nan", "inf" and "text", unlike in Python)" : "");
}

}  // namespace

Json parse_json(std::string_view text) {
  const std::string decoded = decode_text(text);
  Json json;
  JsonBuilder builder(json);
  rapidjson::MemoryStream stream(decoded.data(), decoded.size());
  const rapidjson::ParseResult result = rapidjson::Reader().Parse<kParseFlags>(stream, builder);
  if (!result.IsError()) return json;
  const std::string_view before = std::string_view(decoded).substr(0, result.Offset());
  throw InputError(
      fmt::format("not valid JSON: parse error at line {}, column {}: {}",
                  std::ranges::count(before, '\n') + 1, before.size() - before.rfind('\n'),
                  cause_of(result.Code(), std::string_view(decoded).substr(before.size()))));
}

}  // namespace layoutfuzz
