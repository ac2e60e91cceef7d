#include "generators/spec/expression.h"

#include <cctype>
#include <charconv>
#include <cmath>

#include "support/errors.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

using enum Expression::Kind;

bool is_name_letter(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_' || letter == '.';
}

template <class... Operands>
Expression node(Expression::Kind kind, std::string_view name, Operands... operands) {
  Expression expression{.kind = kind, .name = std::string(name)};
  (expression.operands.push_back(std::move(operands)), ...);
  return expression;
}

class Parser {
 public:
  explicit Parser(std::string_view text) : text_(text) {}

  Expression parse_all() {
    constexpr std::size_t kMaxLength = 1000;  // Also bounds the depth of recursion.
    if (text_.size() > kMaxLength)
      throw InputError(fmt::format("longer than {} characters", kMaxLength));
    Expression expression = conditional();
    if (peek() != '\0' || at_ < text_.size()) fail("expected the end");
    return expression;
  }

 private:
  [[noreturn]] void fail(std::string_view problem) const {
    throw InputError(fmt::format(R"({} at column {} of "{}")", problem, at_ + 1, text_));
  }

  char peek() {
    while (at_ < text_.size() && std::isspace(static_cast<unsigned char>(text_[at_])) != 0) ++at_;
    return at_ < text_.size() ? text_[at_] : '\0';
  }

  bool accept(std::string_view token) {
    peek();
    const std::size_t end = at_ + token.size();
    const bool inside_word =
        is_name_letter(token.back()) && end < text_.size() && is_name_letter(text_[end]);
    if (inside_word || !text_.substr(at_).starts_with(token)) return false;
    at_ = end;
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) fail(fmt::format("expected '{}'", token));
  }

  Expression conditional() {
    Expression chosen = disjunction();
    if (!accept("if")) return chosen;
    Expression condition = disjunction();
    expect("else");
    return node(kConditional, "", std::move(condition), std::move(chosen), conditional());
  }

  Expression chain(std::initializer_list<std::string_view> operators,
                   Expression (Parser::*operand)()) {
    Expression left = (this->*operand)();
    for (const auto* next = operators.begin(); next != operators.end();) {
      if (accept(*next)) {
        left = node(kBinary, *next, std::move(left), (this->*operand)());
        next = operators.begin();
      } else {
        ++next;
      }
    }
    return left;
  }

  Expression disjunction() { return chain({"or"}, &Parser::conjunction); }
  Expression conjunction() { return chain({"and"}, &Parser::negation); }
  Expression sum() { return chain({"+", "-"}, &Parser::term); }
  Expression term() { return chain({"*", "//", "/", "%"}, &Parser::signed_factor); }

  static Expression negated(Expression condition) {
    return node(kConditional, "", std::move(condition), Expression::constant(false),
                Expression::constant(true));
  }

  Expression negation() { return accept("not") ? negated(negation()) : comparison(); }

  // Empty when none comes next.
  std::string_view comparison_symbol() {
    if (accept("is")) return accept("not") ? "!=" : "==";
    if (accept("not")) {
      expect("in");
      return "not in";
    }
    for (const std::string_view symbol : {"==", "!=", "<=", ">=", "<", ">", "in"}) {
      if (accept(symbol)) return symbol;
    }
    return "";
  }

  Expression comparison() {
    Expression left = sum();
    const std::string_view symbol = comparison_symbol();
    if (symbol.empty()) return left;
    const bool negates = symbol == "not in";
    Expression compared = node(kBinary, negates ? "in" : symbol, std::move(left), sum());
    // Python would evaluate the middle operand once, which a choice here cannot promise.
    if (!comparison_symbol().empty()) fail("write a < b < c as a < b and b < c; found a chain");
    return negates ? negated(std::move(compared)) : compared;
  }

  Expression signed_factor() {
    if (accept("-")) return node(kBinary, "-", Expression::constant(0), signed_factor());
    Expression value = atom();
    while (accept("[")) {
      Expression first = peek() == ':' ? Expression() : conditional();
      if (accept(":")) {
        value = node(kSlice, "", std::move(value), std::move(first),
                     peek() == ']' ? Expression() : conditional());
      } else {
        value = node(kIndex, "", std::move(value), std::move(first));
      }
      expect("]");
    }
    return value;
  }

  Expression atom() {
    const char first = peek();
    if (accept("[")) return list();
    if (accept("(")) {
      Expression inner = conditional();
      if (peek() == ',') fail("lists are written in square brackets; found ','");
      expect(")");
      return inner;
    }
    if (first == '\'' || first == '"') return quoted(first);
    if (std::isdigit(static_cast<unsigned char>(first)) != 0) return number();
    if (accept("None")) return {};
    if (accept("True")) return Expression::constant(true);
    if (accept("False")) return Expression::constant(false);
    if (accept("inf")) return Expression::constant(double{INFINITY});
    Expression named = node(kName, identifier());
    if (accept("(")) {
      named.kind = kCall;
      items_until(")", named);
    }
    return named;
  }

  std::string_view identifier() {
    if (!is_name_letter(peek())) fail("expected a value");
    const std::size_t start = at_;
    while (at_ < text_.size() && is_name_letter(text_[at_])) ++at_;
    return text_.substr(start, at_ - start);
  }

  Expression quoted(char quote) {
    const std::size_t end = text_.find(quote, at_ + 1);
    if (end == std::string_view::npos) fail("unclosed string");
    std::string content(text_.substr(at_ + 1, end - at_ - 1));
    at_ = end + 1;
    return Expression::constant(std::move(content));
  }

  Expression number() {
    const char* begin = text_.data() + at_;
    const char* end = text_.data() + text_.size();
    std::int64_t whole = 0;
    double real = 0;
    const auto as_whole = std::from_chars(begin, end, whole);
    const auto as_real = std::from_chars(begin, end, real);
    const bool is_whole = as_whole.ptr == as_real.ptr;
    if ((is_whole ? as_whole.ec : as_real.ec) != std::errc()) fail("number out of range");
    at_ += as_real.ptr - begin;
    return is_whole ? Expression::constant(whole) : Expression::constant(real);
  }

  Expression item() { return accept("*") ? node(kSplat, "", conditional()) : conditional(); }

  void items_until(std::string_view closer, Expression& parent) {
    while (!accept(closer)) {
      if (!parent.operands.empty() && !accept(","))
        fail(fmt::format("expected ',' or '{}'", closer));
      if (accept(closer)) return;
      parent.operands.push_back(item());
    }
  }

  Expression list() {
    if (accept("]")) return node(kList, "");
    Expression first = item();
    if (accept("for")) {
      const std::string_view variable = identifier();
      expect("in");
      Expression comprehension = node(kComprehension, variable, std::move(first), disjunction());
      expect("]");
      return comprehension;
    }
    Expression items = node(kList, "", std::move(first));
    items_until("]", items);
    return items;
  }

  std::string_view text_;
  std::size_t at_ = 0;
};

}  // namespace

Expression parse_expression(std::string_view text) { return Parser(text).parse_all(); }

}  // namespace layoutfuzz
