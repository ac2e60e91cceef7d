// Every operator that can be fuzzed: specs joined with the dispatcher's schemas.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "generators/spec/schema.h"
#include "support/json.h"

namespace layoutfuzz {

class Catalog {
 public:
  // `specs` is one spec or a list. A later spec of an operator replaces an earlier one.
  // In place of a spec there may be a table of "aliases".
  void add_specs(const Json& specs, const std::string& source, bool is_bundled = false);
  void add_bundled_specs();

  // The base names whose overloads resolve() needs.
  std::vector<std::string> base_names() const;
  // Derives the aliases, and the in-place and out= forms. Bundled specs of operators that this
  // PyTorch lacks are passed over; a user's spec without a schema defines a custom operator.
  void resolve(const std::vector<Schema>& schemas);
  // An operator that is no tensor operator, with the name of its domain.
  void add_foreign(const std::string& name, const std::string& domain);
  // After resolve(): an operator with its whole definition, and one that cannot be fuzzed.
  void put(const std::string& name, Json definition);
  void skip(const std::string& name, const std::string& reason);

  // By qualified name; each is what make_operator takes.
  const std::map<std::string, Json>& definitions() const { return definitions_; }
  // Whether a spec lists this very name.
  bool lists(const std::string& name) const { return entries_.contains(name); }
  // Why the bundled specs leave an operator out, if they say.
  std::string reason_skipped(const std::string& name) const;

  // Names or globs, as `--op` takes them. "add" means every overload of aten::add unless there is
  // an overload without a name. Throws an InputError that suggests the nearest name.
  std::vector<std::string> select(const std::vector<std::string>& patterns) const;

 private:
  struct Entry {
    Json spec;
    std::string source;
    bool is_bundled = false;
  };

  struct Alias {
    std::string original;
    std::string source;
    bool is_bundled = false;
  };

  void add_aliases(const Json& table, const std::string& source, bool is_bundled);
  void lend_specs_to_aliases(const std::vector<Schema>& schemas);
  void define(const std::string& name, const Entry& entry, Json definition);

  std::map<std::string, Entry> entries_;
  std::map<std::string, Entry> replaced_;  // The bundled entries that a user's have replaced.
  std::map<std::string, Alias> aliases_;   // By base name.
  std::map<std::string, Json> definitions_;
};

bool matches_operator(const std::string& pattern, const std::string& name);

// "add.Tensor" for "aten::add.Tensor".
std::string without_namespace(const std::string& name);

}  // namespace layoutfuzz
