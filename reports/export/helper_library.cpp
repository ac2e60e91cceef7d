#include "reports/export/helper_library.h"

#include <algorithm>
#include <set>
#include <utility>
#include <vector>

#include "reports/render/assets.h"
#include "support/escape.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

// A top-level statement of a formatted Python file.
struct Definition {
  std::string name;
  std::string text;
  bool is_import = false;
  bool is_repair = false;  // Part of the repairs to Triton's interpreter.
};

bool is_word_part(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
}

std::size_t end_of_string(const std::string& code, std::size_t start) {
  const std::string triple(3, code[start]);
  const std::string quote = code.compare(start, 3, triple) == 0 ? triple : triple.substr(2);
  std::size_t at = start + quote.size();
  while (at < code.size() && code.compare(at, quote.size(), quote) != 0)
    at += code[at] == '\\' ? 2 : 1;
  return at + quote.size();
}

// Outside comments and strings; "a.b.c" counts as "a" and as "a.b".
std::set<std::string> names_in(const std::string& code) {
  std::set<std::string> names;
  std::string previous;
  for (std::size_t at = 0; at < code.size();) {
    std::size_t end = at + 1;
    if (code[at] == '#') end = code.find('\n', at);
    if (code[at] == '"' || code[at] == '\'') end = end_of_string(code, at);
    if (is_word_part(code[at])) {
      while (end < code.size() && is_word_part(code[end])) ++end;
      const bool is_member = at > 0 && code[at - 1] == '.';
      const std::string word = code.substr(at, end - at);
      names.insert(is_member ? fmt::format("{}.{}", previous, word) : word);
      previous = word;
    }
    at = end;
  }
  return names;
}

void add_import(const std::string& statement, std::vector<Definition>& definitions) {
  const std::vector<std::string> words = split(statement.substr(0, statement.find('#')), " ,()\n");
  if (words[0] == "import") return definitions.push_back({words.back(), join(words, " "), true});
  if (words[1].starts_with("layoutfuzz") || words[1] == "__future__") return;
  for (std::size_t i = 3; i < words.size(); ++i) {
    std::string text = fmt::format("from {} import {}", words[1], words[i]);
    if (i + 2 < words.size() && words[i + 1] == "as") text += " as " + words[i += 2];
    definitions.push_back({words[i], text, true});
  }
}

std::vector<std::string> statements_of(const std::string& source) {
  std::vector<std::string> statements;
  bool is_open = false;  // After a decorator or a comment, which belong to what follows.
  std::istringstream lines(source.substr(end_of_string(source, 0)));
  for (std::string line; std::getline(lines, line);) {
    const bool is_top =
        !line.empty() && (is_word_part(line[0]) || line[0] == '@' || line[0] == '#');
    if (is_top && !is_open) statements.emplace_back();
    if (is_top) is_open = !is_word_part(line[0]);
    if (!statements.empty()) statements.back() += line + "\n";
  }
  for (std::string& statement : statements) statement.erase(statement.find_last_not_of('\n') + 1);
  return statements;
}

std::string name_defined_by(const std::string& statement) {
  std::size_t at = 0;
  while (!is_word_part(statement[at])) at = statement.find('\n', at) + 1;
  const std::vector<std::string> words = split(statement.substr(at), " (:=");
  return words[words[0] == "def" || words[0] == "class" ? 1 : 0];
}

const std::vector<Definition>& library() {
  static const std::vector<Definition> all = [] {
    std::vector<Definition> definitions;
    for (const std::string_view file :
         {"helpers.py", "library.py", "_modules.py", "_launches.py", "_refusal.py", "_libdevice.py",
          "_interpreter.py", "_flaggems.py"}) {
      std::string source = replace_all(std::string(asset(file)), "_libdevice.provide", "provide");
      source = replace_all(source, "import_or_explain(", "importlib.import_module(");
      for (const std::string& statement : statements_of(source)) {
        if (statement.starts_with("import ") || statement.starts_with("from ")) {
          add_import(statement, definitions);
        } else {
          definitions.push_back({name_defined_by(statement), statement, false,
                                 file[0] == '_' && file != "_modules.py"});
        }
      }
    }
    return definitions;
  }();
  return all;
}

}  // namespace

ScriptSupport support_for(const std::string& code) {
  std::set<const Definition*> used;
  std::set<std::string> wanted = names_in(code);
  std::set<std::string> defined{"DEVICE", "TUNING"};
  for (bool grew = true; std::exchange(grew, false);) {
    // Until the script asks for the repairs, a local variable must not be taken for one of them.
    const bool needs_repairs = wanted.contains("repair");
    for (const Definition& definition : library()) {
      if (!wanted.contains(definition.name) || (definition.is_repair && !needs_repairs) ||
          !defined.insert(definition.name).second)
        continue;
      used.insert(&definition);
      if (!definition.is_import) wanted.merge(names_in(definition.text));
      grew = true;
    }
  }
  ScriptSupport support;
  std::set<std::pair<bool, std::string>> imports;  // Sorted, with `from` last.
  for (const Definition* definition : used) {
    if (definition->is_import)
      imports.emplace(definition->text.starts_with("from"), definition->text);
    if (!definition->is_import) support.definitions += definition->text + "\n\n\n";
  }
  for (const auto& entry : imports) support.imports += entry.second + "\n";
  return support;
}

bool is_helper_name(const std::string& name) {
  return std::ranges::count(library(), name, &Definition::name) != 0;
}

}  // namespace layoutfuzz
