#include "harness/gate/source_names.h"

#include <algorithm>
#include <cctype>
#include <span>

#include "support/text.h"

namespace layoutfuzz {
namespace {

// A word, a symbol, a line end, or a string with its opening quote only.
using Token = std::string_view;
using Tokens = std::span<const Token>;

bool is_letter(char letter) {
  const auto byte = static_cast<unsigned char>(letter);
  return std::isalnum(byte) != 0 || letter == '_' || byte > 127;
}
bool is_word(Token token) { return is_letter(token[0]); }
bool is_string(Token token) { return token[0] == '"' || token[0] == '\''; }

bool is_one_of(Token token, std::initializer_list<Token> choices) {
  return std::ranges::find(choices, token) != choices.end();
}

int nesting(Token token) {
  return is_one_of(token, {"(", "[", "{"}) ? 1 : is_one_of(token, {")", "]", "}"}) ? -1 : 0;
}

void add(NameKeys& keys, std::string_view name) {
  if (std::string key = name_key(std::string(name)); !key.empty()) keys.insert(std::move(key));
}

void add_words(NameKeys& keys, Tokens tokens) {
  for (const Token token : tokens) {
    if (is_word(token)) add(keys, token);
  }
}

// An indented line starts with the token " ".
std::vector<Token> tokens_of(std::string_view text, bool is_python) {
  std::vector<Token> tokens;
  for (std::size_t at = 0; at < text.size();) {
    const std::string_view rest = text.substr(at);
    std::size_t size = 1;
    if (rest.starts_with(is_python ? "#" : "//")) {
      size = std::min(rest.find('\n'), rest.size());
    } else if (!is_python && rest.starts_with("/*")) {
      size = std::min(rest.find("*/", 2), rest.size()) + 2;
    } else if (rest.starts_with("\\\n") || rest.starts_with("\\\r\n")) {
      size = rest.find('\n') + 1;
    } else if (is_string(rest)) {
      const bool is_long = is_python && (rest.starts_with("'''") || rest.starts_with(R"(""")"));
      const std::string_view quote = rest.substr(0, is_long ? 3 : 1);
      size = quote.size();
      while (size < rest.size() && !rest.substr(size).starts_with(quote) &&
             (is_long || rest[size] != '\n'))
        size += rest[size] == '\\' ? 2 : 1;
      tokens.push_back(rest.substr(quote.size() - 1, size - quote.size() + 1));
      size += quote.size();
    } else if (is_word(rest)) {
      const bool is_number = !is_python && rest[0] >= '0' && rest[0] <= '9';  // As in 1'000.
      while (size < rest.size() && (is_letter(rest[size]) || (is_number && rest[size] == '\'')))
        ++size;
      tokens.push_back(rest.substr(0, size));
    } else if (rest[0] != ' ' && rest[0] != '\t' && rest[0] != '\r') {
      tokens.push_back(rest.substr(0, 1));
    } else if (is_python && at > 0 && text[at - 1] == '\n') {
      tokens.emplace_back(" ");
    }
    at += size;
  }
  return tokens;
}

void read_mention(Token token, SourceNames& names) {
  if (is_word(token)) add(names.words, token);
  if (!is_string(token) || token.find_first_of(" \n") != Token::npos) return;
  for (const std::string& word : split(token, "\"'./:{}*%")) add(names.quoted, word);
}

void read_import(Tokens before, Tokens after, const std::string& package, SourceNames& names) {
  add_words(names.imported, before);
  add_words(names.imported, after);
  SourceNames::Link link;
  if (std::ranges::count(before, "from") != 0)
    link.module = name_key(is_word(before.back()) ? std::string(before.back()) : package);
  // "from .. import *" names no module, and is too rare to follow.
  if (std::ranges::count(after, "*") != 0) {
    link.takes.insert(link.module);
    names.is_dynamic |= before.empty() || before.back() == ".";
  }
  for (std::size_t i = 0; i < after.size(); ++i) {
    if (!is_word(after[i]) || after[i] == "as") continue;
    const bool is_alias = i > 0 && after[i - 1] == "as";
    if (!is_alias) add(link.takes, after[i]);
    if (is_alias || !link.module.empty()) add(link.gives, after[i]);
  }
  names.links.push_back(std::move(link));
}

bool loads_by_name(Token previous, Token token) {
  if (token == "modules") return previous == "sys";
  if (is_one_of(token, {"exec", "eval", "globals"})) return previous != "." && previous != "def";
  return is_one_of(token, {"__import__", "import_module", "exec_module", "load_module", "runpy",
                           "pkgutil", "pydoc", "entry_points", "lazy_loader", "__globals__"});
}

void read_statement(Tokens tokens, bool is_global, const std::string& package, SourceNames& names) {
  int depth = 0;
  Token word;
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    const Token token = tokens[i];
    const Token previous = i == 0 ? "" : tokens[i - 1];
    const Tokens rest = tokens.subspan(i + 1);
    depth += nesting(token);
    read_mention(token, names);
    names.has_functions |= is_one_of(token, {"def", "lambda"});
    names.is_dynamic |= loads_by_name(token == "modules" ? word : previous, token) ||
                        (token == "__getattr__" && is_global);
    if (is_word(token) && token != "import") word = token;
    if (token == "import") read_import(tokens.first(i), rest, package, names);
    if (previous == "def" || previous == "class") add(names.defined, token);
    if (token == "global") add_words(names.defined, rest);
    if (token == "=" && depth == 0 && is_global && tokens[0] != "__all__")
      add_words(names.defined, tokens.first(i));
    if (is_string(token) && is_global && !rest.empty() && is_one_of(rest[0], {",", ":"})) {
      const auto end = std::find_if(rest.begin() + 1, rest.end(),
                                    [](Token next) { return next == "," || nesting(next) < 0; });
      SourceNames::Link row;
      add_words(row.takes, {rest.begin(), end});
      add(row.gives, token.substr(1));
      if (!row.takes.empty()) names.links.push_back(std::move(row));
    }
  }
}

void read_include(Tokens tokens, SourceNames& names) {
  names.is_dynamic |= tokens.empty() || is_word(tokens[0]);  // A macro chooses the file.
  const std::vector<std::string> parts = split(join(tokens, ""), "\"<>/");
  for (const std::string& part : parts) add(names.imported, part);
  if (!parts.empty()) names.links.push_back({.takes = {name_key(parts.back())}});
}

}  // namespace

std::string name_key(std::string name) {
  if (const std::size_t colon = name.rfind(':'); colon != std::string::npos)
    name.erase(0, colon + 1);
  std::string key = lowercase(name.substr(0, name.find('.')));
  std::erase(key, '_');
  for (const std::string_view suffix : {"kernels", "kernel"}) {
    if (key.size() > suffix.size() && key.ends_with(suffix)) key.erase(key.size() - suffix.size());
  }
  return key;
}

SourceNames python_names(std::string_view text, const std::string& package) {
  SourceNames names;
  std::vector<Token> tokens = tokens_of(text, true);
  tokens.emplace_back("\n");
  std::vector<Token> statement;
  int depth = 0;
  bool is_indented = false;
  bool in_definition = false;
  for (const Token token : tokens) {
    depth = std::max(0, depth + nesting(token));
    if (!is_one_of(token, {" ", "\n", ";"})) statement.push_back(token);
    is_indented |= token == " " && statement.empty();
    if (depth > 0 || !is_one_of(token, {"\n", ";"})) continue;
    if (!statement.empty()) {
      read_statement(statement, !is_indented || !in_definition, package, names);
      if (!is_indented) in_definition = is_one_of(statement[0], {"def", "class", "async"});
    }
    statement.clear();
    is_indented &= token == ";";
  }
  names.is_dynamic |= !statement.empty();  // A bracket was misread, so imports may have been too.
  return names;
}

SourceNames c_names(std::string_view text) {
  SourceNames names;
  const std::vector<Token> tokens = tokens_of(text, false);
  int depth = 0;  // Within parameters or a function's body, where nothing is defined for others.
  Token previous;
  for (auto at = tokens.begin(); at != tokens.end(); ++at) {
    const Token token = *at;
    const Token next = at + 1 == tokens.end() ? "" : at[1];
    if (token == "#" && next == "include") {
      const auto end = std::find(at, tokens.end(), "\n");
      read_include({at + 2, end}, names);
      at = end - 1;
      continue;
    }
    read_mention(token, names);
    names.is_dynamic |= token == "dlsym";
    // A binding gives its Python name as a string: "total", or "total(Tensor x) -> Tensor".
    if (is_string(token)) add(names.defined, token.substr(1, token.find('(') - 1));
    if (is_word(token) && depth == 0 && previous != "namespace" &&
        (token == "operator" || is_one_of(next, {"(", "<", "[", "{", "=", ",", ";", "\n"})))
      add(names.defined, token);
    if (token != "{" || depth > 0 || previous == ")") depth = std::max(0, depth + nesting(token));
    if (token != "\n") previous = token;
  }
  // Conditional compilation can unbalance the brackets, and so hide definitions.
  if (depth != 0) names.defined.insert(names.words.begin(), names.words.end());
  return names;
}

}  // namespace layoutfuzz
