#include "harness/target/collection.h"

#include <algorithm>
#include <set>

#include "generators/recorded/definitions.h"
#include "generators/spec/backward.h"
#include "generators/spec/operator.h"
#include "generators/spec/target_name.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

// One entry point that cannot be described must not keep a library from being fuzzed.
template <class Define>
void define_or_skip(Catalog& catalog, const std::string& name, Define define) {
  try {
    const std::optional<Json> definition = within("its recording cannot be used", define);
    if (!definition) return;
    within("its recording cannot be used", [&] { make_operator(*definition); });
    catalog.put(name, *definition);
  } catch (const InputError& error) {
    catalog.skip(name, error.what());
  }
}

void define_recorded(const RecordedPart& part, Catalog& catalog) {
  const std::string& name = part.entry.op;
  const auto known = catalog.definitions().find(name);
  if (known == catalog.definitions().end()) {
    if (catalog.reason_skipped(name).empty())
      define_or_skip(catalog, name, [&] { return guessed_definition(part); });
  } else if (known->second.value("bundled", true)) {  // A user's own spec replaces the recording.
    define_or_skip(catalog, name, [&] { return with_recorded_calls(known->second, part); });
  }
}

void set_references(const std::map<std::string, std::string>& references, Catalog& catalog) {
  for (const auto& [pattern, reference] : references) {
    within("--reference", [&, &pattern = pattern, &reference = reference] {
      std::vector<std::string> names = catalog.select({pattern});
      std::erase_if(names, [&](const std::string& name) {
        return !has_sizes_to_learn(catalog.definitions().at(name));
      });
      if (names.empty())
        throw InputError(pattern +
                         " is no recorded entry point; a spec names its own \"reference\"");
      for (const std::string& name : names) {
        Json definition = catalog.definitions().at(name);
        definition["spec"]["reference"] = reference;
        make_operator(definition);
        catalog.put(name, std::move(definition));
      }
    });
  }
}

}  // namespace

void survey_collection(const std::string& target, const Specs& specs, Survey& survey) {
  const bool is_namespace = parse_target_name(target).scheme == Scheme::kOperators;
  Catalog& catalog = survey.catalog;
  if (!is_collection(target) && !is_namespace) {
    if (!specs.recordings.empty()) throw InputError("--recording goes with --target ops:NAMESPACE");
    return set_references(specs.references, catalog);
  }
  const std::vector<std::string> own = survey.offered.value_or(std::vector<std::string>());
  std::set<std::string> offered(own.begin(), own.end());
  for (const auto& [name, definition] : catalog.definitions()) {
    if (!is_namespace && definition.contains("/spec/callable"_json_pointer)) offered.insert(name);
  }
  for (const Recording& recording : specs.recordings) {
    std::map<std::string, std::string> left_out = recording.left_out;
    for (const EntryPoint& entry : recording.entry_points) {
      if (!is_namespace && !entry.inside.empty()) {
        left_out[entry.op] = "it runs inside " + entry.inside;
      } else if (!is_namespace || offered.contains(entry.op)) {
        offered.insert(entry.op);
        define_recorded({recording.folder, entry, survey.is_interpreted}, catalog);
      }
    }
    for (const auto& [name, reason] : left_out) {
      if (is_namespace ? !offered.contains(name) || catalog.definitions().contains(name)
                       : !offered.insert(name).second)
        continue;
      catalog.skip(name, reason);
    }
  }
  set_references(specs.references, catalog);
  for (const std::string& name : std::set(offered)) {
    const auto forward = catalog.definitions().find(name);
    if (forward == catalog.definitions().end()) continue;
    const std::string backward = backward_name(name);
    if (has_sizes_to_learn(forward->second))
      define_or_skip(catalog, backward, [&] { return recorded_backward(forward->second); });
    if (forward->second["spec"].value("backward", Json(false)) != false) offered.insert(backward);
  }
  survey.offered.emplace(offered.begin(), offered.end());
}

}  // namespace layoutfuzz
