#include "generators/trigger/condition.h"

#include <algorithm>
#include <charconv>

#include "generators/trigger/properties.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

constexpr std::string_view kNumberPlace = "{}";
constexpr std::string_view kOr = " or ";

// Only the spelling that prints back the same, so not "007".
std::optional<std::int64_t> parse_number(std::string_view text) {
  std::int64_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return std::to_string(number) == text ? std::optional(number) : std::nullopt;
}

// The number that makes the row's spelling equal the text; 0 where it takes none.
std::optional<std::int64_t> match_spelling(const PropertyRow& row, std::string_view text) {
  if (row.property == Property::kDType) {
    const std::optional<DType> dtype = find_dtype(text);
    if (!dtype || name_of(*dtype) != text) return std::nullopt;
    return static_cast<std::int64_t>(*dtype);
  }
  const std::size_t place = row.spelling.find(kNumberPlace);
  if (place == std::string_view::npos)
    return text == row.spelling ? std::optional<std::int64_t>(0) : std::nullopt;
  const std::string_view suffix = row.spelling.substr(place + kNumberPlace.size());
  if (!text.starts_with(row.spelling.substr(0, place))) return std::nullopt;
  text.remove_prefix(place);
  if (!text.ends_with(suffix)) return std::nullopt;
  text.remove_suffix(suffix.size());
  return parse_number(text);
}

// An argument may be named "dtype" or "call" too, so the property tells which is meant.
ConditionSubject parse_subject(std::string_view text, Property property) {
  std::vector<std::string> words = split(text, " ");
  const bool has_dim = words.size() >= 2 && words[words.size() - 2] == "dim";
  if (const auto dim = has_dim ? parse_number(words.back()) : std::nullopt) {
    words.resize(words.size() - 2);
    return words.empty() ? ConditionSubject::result_dim(*dim)
                         : ConditionSubject::argument(join(words, " "), dim);
  }
  const std::string name = join(words, " ");
  for (const ConditionSubject& whole : {ConditionSubject::dtype(), ConditionSubject::call()}) {
    if (name == whole.text() &&
        (property == Property::kUnknown || row_of(property).subject == whole.kind))
      return whole;
  }
  return ConditionSubject::argument(name);
}

// As in "q dim 0: not_multiple_of k dim 0".
std::optional<Condition> parse_ratio(std::string_view subject, std::string_view spelling) {
  const std::size_t space = spelling.find(' ');
  if (space == std::string_view::npos) return std::nullopt;
  for (const PropertyRow& row : property_table()) {
    const auto number = match_spelling(row, spelling.substr(0, space));
    if (!number || !std::holds_alternative<RatioTest>(row.holds)) continue;
    return Condition{.subject = parse_subject(subject, row.property),
                     .property = row.property,
                     .number = *number,
                     .divisor = parse_subject(spelling.substr(space + 1), row.property)};
  }
  return std::nullopt;
}

bool is_literal_word(const std::string& word) {
  double number = 0;
  const char* end = word.data() + word.size();
  return word == "None" || word == "True" || word == "False" ||
         (word.size() > 1 && word.front() == '\'' && word.back() == '\'') ||
         std::from_chars(word.data(), end, number).ptr == end;
}

// As in "mode: 'sum' or 'mean'".
std::optional<Condition> parse_choices(std::string_view subject, std::string_view spelling) {
  std::vector<std::string> literals = split(spelling, " ");
  std::erase(literals, "or");
  if (literals.empty() || !std::ranges::all_of(literals, is_literal_word) ||
      join(literals, kOr) != spelling)
    return std::nullopt;
  return Condition{.subject = parse_subject(subject, Property::kOneOf),
                   .property = Property::kOneOf,
                   .literals = std::move(literals)};
}

}  // namespace

std::string ConditionSubject::text() const {
  if (kind == Kind::kDType) return "dtype";
  if (kind == Kind::kCall) return "call";
  if (!dim) return name;
  return kind == Kind::kResult ? fmt::format("dim {}", *dim) : fmt::format("{} dim {}", name, *dim);
}

std::optional<Condition> Condition::parse(std::string_view text) {
  const std::size_t colon = text.find(": ");
  if (colon == std::string_view::npos) return std::nullopt;
  const std::string_view subject = text.substr(0, colon);
  const std::string_view spelling = text.substr(colon + 2);
  for (const PropertyRow& row : property_table()) {
    const auto number = match_spelling(row, spelling);
    if (number && !row.spelling.empty() && !std::holds_alternative<RatioTest>(row.holds))
      return Condition{parse_subject(subject, row.property), row.property, *number};
  }
  if (auto ratio = parse_ratio(subject, spelling)) return ratio;
  if (auto choices = parse_choices(subject, spelling)) return choices;
  return Condition{parse_subject(subject, Property::kUnknown), Property::kUnknown, 0,
                   std::string(spelling)};
}

std::string Condition::property_text() const {
  if (property == Property::kUnknown) return unknown_spelling;
  if (property == Property::kDType) return name_of(static_cast<DType>(number));
  if (property == Property::kOneOf) return join(literals, kOr);
  const std::string spelling = fmt::format(fmt::runtime(row_of(property).spelling), number);
  return divisor ? spelling + " " + divisor->text() : spelling;
}

}  // namespace layoutfuzz
