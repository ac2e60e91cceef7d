// Files as editors, shells and people write them.
#include <gtest/gtest.h>

#include <fstream>

#include "reports/formats/operator_list.h"
#include "support/escape.h"
#include "support/json.h"
#include "support/text.h"
#include "support/text_file.h"

namespace layoutfuzz {
namespace {

std::string utf16_bytes(std::u16string_view text, bool is_little_endian) {
  std::string bytes;
  for (const char16_t unit : text) {
    bytes += static_cast<char>(is_little_endian ? unit : unit >> 8U);
    bytes += static_cast<char>(is_little_endian ? unit >> 8U : unit);
  }
  return bytes;
}

std::string json_error(const std::string& text) {
  try {
    return "accepted as " + dump_json(parse_json(text));
  } catch (const InputError& error) {
    return error.what();
  }
}

std::string names_listed_in(const std::string& bytes) {
  const std::string file = fmt::format("{}layoutfuzz-list-{}", testing::TempDir(), getpid());
  std::ofstream(file, std::ios::binary) << bytes;
  std::vector<std::string> names;
  for (const ListedOperator& listed : read_operator_list(file)) names.push_back(listed.name);
  std::filesystem::remove(file);
  return join(names, " ");
}

TEST(TextInput, EveryEncodingAndLineEndGivesTheSameText) {
  const std::string expected = "a\n\u00E9\n\U0001F600\n";
  EXPECT_EQ(decode_text("\xEF\xBB\xBF"
                        "a\r\n\u00E9\r\U0001F600\n"),
            expected);
  for (const bool is_little_endian : {true, false}) {
    const std::string bytes = utf16_bytes(u"\uFEFFa\r\n\u00E9\r\U0001F600\n", is_little_endian);
    EXPECT_EQ(decode_text(bytes), expected);
    EXPECT_EQ(decode_text(bytes.substr(2)), expected) << "without a byte-order mark";
    EXPECT_EQ(decode_text(bytes + "\n"), expected) << "with half a code unit";
  }
}

TEST(TextInput, JsonMayHaveCommentsAndTrailingCommas) {
  const Json json =
      parse_json("// caf\xE9\r{\"b\": [1, /** , **/], \"a\" /* */ : \"//,]\", // }\n}");
  EXPECT_EQ(dump_json(json), R"({"b":[1],"a":"//,]"})");
}

TEST(TextInput, JsonNumbersAreExact) {
  const std::string numbers =
      "[-9223372036854775808,18446744073709551615,9007199254740993,2.0,-0.0,5e-324,"
      "2.2250738585072014e-308,1.7976931348623157e+308,0.30000000000000004]";
  EXPECT_EQ(dump_json(parse_json(numbers)), numbers);
  EXPECT_EQ(parse_json("1e-400"), 0.0);
}

TEST(TextInput, JsonErrorsGiveThePlaceAndTheCause) {
  const std::vector<std::pair<std::string, std::string>> mistakes{
      {"{\r\n  \"a\": 1\r\n  \"b\": 2}", "line 3, column 3: missing a comma"},
      {"{\"a\": \"open\n}", "line 1, column 12: a line break"},
      {"[\"caf\xE9\"]", "line 1, column 6: invalid encoding"},
      {"[1, 1.9e308]", "line 1, column 5: number too big"},
      {"[1,,]", "line 1, column 4: invalid value"},
      {"[1", "line 1, column 3: missing a comma or ']' after an array element at the end"},
      {"", "line 1, column 1: the document is empty"},
      {R"({"a": {"b": 1}, "b": 1, "a": 2})", "the key 'a' appears twice"},
      {std::string(33, '['), "nested deeper than the limit of 32"},
  };
  for (const auto& [text, message] : mistakes)
    EXPECT_PRED_FORMAT2(testing::IsSubstring, message, json_error(text));
  EXPECT_TRUE(parse_json(std::string(32, '[') + std::string(32, ']')).is_array());
}

TEST(TextInput, AnOperatorListMayHoldStrayMarks) {
  EXPECT_EQ(names_listed_in("# caf\xE9\r\u2022 neg\u200B\r\xEF\xBB\xBF\u201Crelu\u201D\r"),
            "neg relu");
  EXPECT_EQ(names_listed_in("neg\n" + utf16_bytes(u"relu\r\n", true)), "neg relu");
  EXPECT_EQ(names_listed_in(utf16_bytes(u"\uFEFF\u201Cneg\u201D\r\nrelu", false)), "neg relu");
}

TEST(TextInput, BrokenUtf8IsPrintedAsQuestionMarks) {
  EXPECT_EQ(printable("\u00E9\u20AC\U0001F600"), "\u00E9\u20AC\U0001F600");
  // A lone continuation, an overlong form, a surrogate, past U+10FFFF, and cut short.
  EXPECT_EQ(printable("\x80 \xC0\xAF \xED\xA0\x80 \xF4\x90\x80\x80 \xE2\x82"), "? ?? ??? ???? ??");
}

}  // namespace
}  // namespace layoutfuzz
