#include "generators/domain/catalog.h"

#include <fnmatch.h>

#include <algorithm>
#include <set>

#include "generators/draw/dry_run.h"
#include "generators/spec/backward.h"
#include "generators/spec/binding.h"
#include "generators/spec/bundled_specs.h"
#include "generators/spec/operator.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

// "aten::add" gives "aten::add_", and "aten::__or__" gives "aten::__ior__".
std::string in_place_name(const std::string& base) {
  const std::size_t dunder = base.find("::__");
  return dunder == std::string::npos ? base + "_" : std::string(base).insert(dunder + 4, "i");
}

// Whether `form` takes the same arguments as `functional`, out= arguments apart.
bool has_same_inputs(const Schema& functional, const Schema& form) {
  std::vector<Parameter> inputs = form.parameters;
  std::erase_if(inputs, [](const Parameter& parameter) { return parameter.is_out(); });
  return std::ranges::equal(
      functional.parameters, inputs,
      [](const Parameter& a, const Parameter& b) { return a.name == b.name && a.type == b.type; });
}

bool is_out_form(const Schema& schema) {
  const auto is_single_out = [](const Parameter& parameter) {
    return parameter.is_out() && !parameter.is_list();
  };
  return std::ranges::any_of(schema.parameters, is_single_out);
}

std::vector<std::string> names_in(const Json& spec) {
  if (spec.is_object() && !spec.contains("ops"))
    throw InputError(R"(the key 'ops' is missing; name the operator, as in "ops": "my_kernel")");
  const Json& names = required(spec, "ops");
  std::vector<std::string> words = within("ops", [&] { return word_list(names); });
  if (words.empty()) throw InputError("ops: names no operator");
  return words;
}

// An argument need not belong to every member of a family, but one that none has is misspelt.
void check_family_arguments(const Json& spec, const std::vector<Schema>& schemas) {
  std::vector<std::string> known;
  for (const std::string& name : names_in(spec)) {
    const auto schema = std::ranges::find(schemas, qualified_name(name), &Schema::name);
    if (schema == schemas.end()) return;  // A custom operator takes them all.
    for (const Parameter& parameter : schema->parameters) known.push_back(parameter.name);
  }
  const Json arguments = spec.value("args", Json::object());
  for (const auto& item : arguments.items()) {
    if (std::ranges::count(known, item.key()) != 0) continue;
    throw InputError(fmt::format("args: none of {} has an argument '{}'{}", join(names_in(spec)),
                                 item.key(), did_you_mean(item.key(), known)));
  }
}

// A spec with "ranks" stands for one spec per rank, in which R and each # of "ops" are that rank.
std::vector<Json> one_for_each_rank(Json spec) {
  if (!spec.contains("ranks")) return std::vector<Json>(1, spec);
  const Json ranks = spec["ranks"];
  if (!ranks.is_array() || ranks.empty()) throw InputError("ranks: expected a list, as in [1, 2]");
  if (!spec.value("let", Json::object()).is_object()) throw InputError("let: expected an object");
  const std::string names = join(names_in(spec), " ");
  spec.erase("ranks");
  std::vector<Json> specs;
  for (const Json& item : ranks) {
    const std::int64_t rank = within("ranks", [&] { return integer_between(item, 0, 9); });
    std::string numbered = names;
    std::ranges::replace(numbered, '#', static_cast<char>('0' + rank));
    spec["ops"] = numbered;
    spec["let"]["R"] = rank;
    specs.push_back(spec);
  }
  return specs;
}

}  // namespace

std::string without_namespace(const std::string& name) {
  const std::size_t colons = name.find("::");
  return colons == std::string::npos ? name : name.substr(colons + 2);
}

bool matches_operator(const std::string& pattern, const std::string& name) {
  return name == pattern || fnmatch(qualified_name(pattern).c_str(), name.c_str(), 0) == 0 ||
         fnmatch(pattern.c_str(), without_namespace(name).c_str(), 0) == 0;
}

void Catalog::add_specs(const Json& specs, const std::string& source, bool is_bundled) {
  within(source, [&] {
    for (const Json& family : specs.is_array() ? specs : Json::array({specs})) {
      if (family.contains("aliases")) {
        add_aliases(family, source, is_bundled);
        continue;
      }
      for (const Json& spec : one_for_each_rank(family)) {
        if (spec.contains("skip") && !spec["skip"].is_string())
          throw InputError("skip: expected the reason, as a string");
        for (const std::string& name : names_in(spec)) {
          Entry& entry = entries_[qualified_name(name)];
          if (entry.is_bundled && !is_bundled) replaced_[qualified_name(name)] = entry;
          entry = {with_builder_seed(spec), source, is_bundled};
        }
      }
    }
  });
}

void Catalog::add_aliases(const Json& table, const std::string& source, bool is_bundled) {
  refuse_unknown_keys(table, {"aliases"});
  const Json& aliases = table["aliases"];
  if (!aliases.is_object())
    throw InputError(R"(aliases: expected an object, as in {"special_erf": "erf"})");
  for (const auto& item : aliases.items()) {
    const auto original =
        within("aliases", [&] { return required_as<std::string>(aliases, item.key()); });
    aliases_[qualified_name(item.key())] = {qualified_name(original), source, is_bundled};
  }
}

// Each overload takes the spec of that overload of the original which has the same arguments.
void Catalog::lend_specs_to_aliases(const std::vector<Schema>& schemas) {
  std::multimap<std::string, const Schema*> overloads;
  for (const Schema& schema : schemas) {
    if (!is_out_form(schema)) overloads.emplace(schema.base_name(), &schema);
  }
  for (const auto& [name, alias] : aliases_) {
    bool has_match = false;
    for (auto [own, own_end] = overloads.equal_range(name); own != own_end; ++own) {
      for (auto [other, end] = overloads.equal_range(alias.original); other != end; ++other) {
        const std::string& lender = other->second->name;
        if (!entries_.contains(lender) || !has_same_inputs(*other->second, *own->second)) continue;
        // A user's spec speaks only for the operators that the user names.
        const auto& specs =
            alias.is_bundled && !entries_.at(lender).is_bundled ? replaced_ : entries_;
        if (!specs.contains(lender)) continue;
        Json spec = specs.at(lender).spec;
        spec["ops"] = join(names_in(spec), " ") + " " + own->second->name;
        entries_.insert({own->second->name, {std::move(spec), alias.source, alias.is_bundled}});
        has_match = true;
      }
    }
    if (has_match || alias.is_bundled) continue;
    throw InputError(fmt::format(
        "{}: aliases: no overload of {} has the arguments of an overload of {} that has a spec",
        alias.source, name, alias.original));
  }
}

void Catalog::add_bundled_specs() {
  for (const SpecFile& file : bundled_specs()) {
    add_specs(within(file.name, [&] { return parse_json(file.text); }), file.name, true);
  }
}

std::vector<std::string> Catalog::base_names() const {
  std::set<std::string> names;
  for (const auto& entry : entries_) {
    const std::string base = entry.first.substr(0, entry.first.find('.'));
    names.insert({base, in_place_name(base)});
  }
  for (const auto& alias : aliases_) names.insert({alias.first, in_place_name(alias.first)});
  return {names.begin(), names.end()};
}

void Catalog::define(const std::string& name, const Entry& entry, Json definition) {
  definition["spec"] = entry.spec;
  definition["bundled"] = entry.is_bundled;
  // Bundled specs are checked by the tests, which keeps start-up short.
  if (!entry.is_bundled) {
    const std::string place = entry.source + ": " + name;
    const Operator op = within(place, [&] { return make_operator(definition); });
    const auto backward = within(place, [&] { return derive_backward(definition); });
    within(entry.source, [&] { dry_run_spec(backward ? make_operator(*backward) : op); });
    if (backward) definitions_[backward_name(name)] = *backward;
  }
  definitions_[name] = std::move(definition);
}

void Catalog::resolve(const std::vector<Schema>& schemas) {
  lend_specs_to_aliases(schemas);
  std::multimap<std::string, const Schema*> overloads;
  for (const Schema& schema : schemas) overloads.emplace(schema.base_name(), &schema);
  for (const auto& [name, entry] : entries_) {
    if (entry.spec.contains("skip")) continue;
    const auto schema = std::ranges::find(schemas, name, &Schema::name);
    if (schema == schemas.end() || entry.spec.contains("callable")) {
      const bool is_own =
          name.starts_with("aten::") && entry.spec.value("callable", Json()) != "aten";
      const std::string custom = is_own ? "custom::" + without_namespace(name) : name;
      if (!entry.is_bundled) define(custom, entry, {{"name", custom}});
      continue;
    }
    if (!entry.is_bundled && names_in(entry.spec).size() > 1) {
      const Json& family = entry.spec;
      within(entry.source, [&] { check_family_arguments(family, schemas); });
    }
    define(name, entry, {{"schema", to_json(*schema)}});
    for (const std::string& base : {schema->base_name(), in_place_name(schema->base_name())}) {
      for (auto [form, end] = overloads.equal_range(base); form != end; ++form) {
        const Schema& derived = *form->second;
        if (entries_.contains(derived.name) || !has_same_inputs(*schema, derived)) continue;
        if (is_out_form(derived)) {
          define(derived.name, entry, {{"schema", to_json(derived)}, {"functional", name}});
        } else if (base != schema->base_name()) {
          define(derived.name, entry, {{"schema", to_json(derived)}});
        }
      }
    }
  }
}

void Catalog::add_foreign(const std::string& name, const std::string& domain) {
  definitions_[name] = {{"name", name}, {"domain", domain}};
}

void Catalog::put(const std::string& name, Json definition) {
  definitions_[name] = std::move(definition);
}

void Catalog::skip(const std::string& name, const std::string& reason) {
  entries_[name] = {{{"skip", reason}}};
  definitions_.erase(name);
}

std::string Catalog::reason_skipped(const std::string& name) const {
  const auto entry = entries_.find(name);
  if (entry != entries_.end()) return entry->second.spec.value("skip", "");
  // What keeps an operator out keeps its other overloads out too, unless they have a spec.
  const auto base = entries_.find(name.substr(0, name.find('.')));
  return base == entries_.end() || definitions_.contains(name)
             ? ""
             : base->second.spec.value("skip", "");
}

std::vector<std::string> Catalog::select(const std::vector<std::string>& patterns) const {
  std::vector<std::string> chosen;
  const auto take_matches = [&](const std::string& pattern) {
    bool any = false;
    for (const auto& definition : definitions_) {
      if (!matches_operator(pattern, definition.first)) continue;
      any = true;
      if (std::ranges::count(chosen, definition.first) == 0) chosen.push_back(definition.first);
    }
    return any;
  };
  for (const std::string& pattern : patterns) {
    if (take_matches(pattern) || take_matches(pattern + ".*")) continue;
    const auto skipped = std::ranges::find_if(
        entries_, [&](const auto& entry) { return without_namespace(entry.first) == pattern; });
    std::string reason = reason_skipped(qualified_name(pattern));
    if (reason.empty() && skipped != entries_.end()) reason = reason_skipped(skipped->first);
    if (!reason.empty())
      throw InputError(fmt::format("the operator '{}' cannot be fuzzed: {}", pattern, reason));
    std::vector<std::string> known;
    for (const auto& definition : definitions_) {
      known.push_back(without_namespace(definition.first));
      known.push_back(known.back().substr(0, known.back().find('.')));
    }
    throw InputError(
        fmt::format("unknown operator '{}'{} (`layoutfuzz ops` lists them; --spec adds your own)",
                    pattern, did_you_mean(without_namespace(pattern), known)));
  }
  return chosen;
}

}  // namespace layoutfuzz
