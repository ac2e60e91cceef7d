#include "support/json.h"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <set>
#include <sstream>

#include "support/text.h"

namespace layoutfuzz {
namespace {

// PowerShell's `>` writes UTF-16. Escapes keep non-ASCII text exact inside JSON strings.
std::string from_utf16(std::string_view bytes) {
  const bool little_endian = bytes.starts_with("\xFF\xFE");
  std::ostringstream out;
  for (std::size_t i = 2; i + 1 < bytes.size(); i += 2) {
    const unsigned low = static_cast<unsigned char>(bytes[little_endian ? i : i + 1]);
    const unsigned high = static_cast<unsigned char>(bytes[little_endian ? i + 1 : i]);
    if (high == 0 && low < 0x80) {
      out << static_cast<char>(low);
    } else {
      out << "\\u" << std::hex << high / 16 << high % 16 << low / 16 << low % 16;
    }
  }
  return out.str();
}

// The position of the last character of the string or comment that starts at `start`, if one does.
std::size_t end_of_token(const std::string& text, std::size_t start) {
  if (text[start] == '"') {
    std::size_t end = start + 1;
    while (end < text.size() && text[end] != '"') end += text[end] == '\\' ? 2 : 1;
    return end;
  }
  if (text.compare(start, 2, "//") == 0) return std::min(text.find('\n', start), text.size());
  if (text.compare(start, 2, "/*") == 0) {
    return std::min(text.find("*/", start + 2), text.size()) + 1;
  }
  return start;
}

void blank_trailing_commas(std::string& text) {
  std::size_t comma = std::string::npos;
  for (std::size_t i = 0; i < text.size(); i = end_of_token(text, i) + 1) {
    const char letter = text[i];
    if ((letter == ']' || letter == '}') && comma != std::string::npos) text[comma] = ' ';
    if (std::isspace(static_cast<unsigned char>(letter)) == 0 && letter != '/') {
      comma = letter == ',' ? i : std::string::npos;
    }
  }
}

// Checks depth and keys in one linear pass, before anything is built.
class StructureCheck final : public nlohmann::json_sax<Json> {
 public:
  bool null() override { return true; }
  bool boolean(bool) override { return true; }
  bool number_integer(number_integer_t) override { return true; }
  bool number_unsigned(number_unsigned_t) override { return true; }
  bool number_float(number_float_t, const string_t&) override { return true; }
  bool string(string_t&) override { return true; }
  bool binary(binary_t&) override { return true; }
  bool start_object(std::size_t) override { return open(); }
  bool start_array(std::size_t) override { return open(); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }

  bool key(string_t& name) override {
    constexpr std::size_t kMaxKeys = 20'000;
    if (!keys_.back().insert(name).second) {
      throw InputError("the key '" + name + "' appears twice in one object; keep one");
    }
    if (keys_.back().size() > kMaxKeys) {
      throw InputError(fmt::format("an object has more than {} keys", kMaxKeys));
    }
    return true;
  }

  bool parse_error(std::size_t, const std::string& read, const Json::exception& error) override {
    const std::string_view message = error.what();
    // Reading stops at the first letter of NaN, None, Infinity, True, False or 'text'.
    const bool is_python =
        !read.empty() && std::string_view("NITF'").find(read.back()) != std::string_view::npos;
    throw InputError(fmt::format(
        "not valid JSON: {}{}", message.substr(message.find("] ") + 2, 300),
        is_python ? R"(; write true, false, null, "nan", "inf" and "text", unlike in Python)"
                  : ""));
  }

 private:
  bool open() {
    keys_.emplace_back();
    if (keys_.size() > kMaxJsonDepth) {
      throw InputError(fmt::format("nested deeper than the limit of {} levels", kMaxJsonDepth));
    }
    return true;
  }
  bool close() {
    keys_.pop_back();
    return true;
  }

  std::vector<std::set<std::string>> keys_;
};

void expect_object(const Json& json) {
  if (!json.is_object())
    throw InputError(fmt::format("expected an object, not {}", json.type_name()));
}

}  // namespace

Json parse_json(std::string_view text) {
  const bool utf16 = text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF");
  std::string cleaned = utf16 ? from_utf16(text) : std::string(text);
  blank_trailing_commas(cleaned);
  StructureCheck check;
  Json::sax_parse(cleaned, &check, Json::input_format_t::json, true, /*ignore_comments=*/true);
  return Json::parse(cleaned, nullptr, true, /*ignore_comments=*/true);
}

std::string read_text_file(const std::filesystem::path& path) {
  std::error_code error;
  if (std::filesystem::is_directory(path, error)) {
    throw InputError(path.string() + ": is a folder, not a file");
  }
  const std::uintmax_t size = std::filesystem::file_size(path, error);
  std::ifstream file(path, std::ios::binary);
  if (!file) throw InputError(path.string() + ": cannot read it: " + std::strerror(errno));
  std::string text;
  std::string block(1U << 16U, '\0');
  bool too_large = !error && size > kMaxFileBytes;
  while (file && !too_large) {  // A pipe has no size, so count while reading too.
    file.read(block.data(), static_cast<std::streamsize>(block.size()));
    text.append(block, 0, file.gcount());
    too_large = text.size() > kMaxFileBytes;
  }
  if (too_large) {
    throw InputError(
        fmt::format("{}: larger than the limit of {} MiB", path.string(), kMaxFileBytes >> 20U));
  }
  return text;
}

Json read_json_file(const std::filesystem::path& path) {
  const std::string text = read_text_file(path);
  return within(path.string(), [&] { return parse_json(text); });
}

std::string dump_json(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

const Json& required(const Json& object, const std::string& key) {
  expect_object(object);
  const auto member = object.find(key);
  if (member == object.end()) throw InputError("the key '" + key + "' is missing");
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
