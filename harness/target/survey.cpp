#include "harness/target/survey.h"

#include <algorithm>

#include "generators/tile/tile_json.h"
#include "reports/formats/environment.h"
#include "support/text.h"

namespace layoutfuzz {

Survey::Survey(Runner& runner, Catalog specs, const std::vector<std::string>& other_names)
    : catalog(std::move(specs)) {
  std::vector<std::string> base_names = catalog.base_names();
  for (const std::string& name : other_names)
    base_names.push_back(Schema{qualified_name(name)}.base_name());
  const Json reply = runner.describe(base_names);
  for (const Json& schema : reply.at("schemas")) schemas.push_back(schema_from_json(schema));
  // A library's own specs are for the operators that have none yet.
  const std::vector<std::string> described = catalog.base_names();
  for (Json spec : reply.value("specs", Json::array())) {
    std::vector<std::string> names = word_list(spec.at("ops"));
    std::erase_if(names, [&](const std::string& name) {
      // PyTorch has transpose.int but no plain transpose, so that name is the library's own.
      const std::string full = qualified_name(name);
      if (!catalog.lists(full) && std::ranges::count(schemas, full, &Schema::name) == 0)
        return false;
      return std::ranges::binary_search(described, qualified_name(name.substr(0, name.find('.'))));
    });
    spec["ops"] = names;
    if (!names.empty()) catalog.add_specs(spec, "the library's specs");
  }
  catalog.resolve(schemas);
  for (const tile::Isa isa : {tile::Isa::kGmma, tile::Isa::kUmma})
    catalog.add_foreign(operator_name(isa), std::string(tile::kDomainName));
  if (reply.contains("operators")) offered = reply["operators"].get<std::vector<std::string>>();
  if (offered) std::ranges::sort(*offered);
  environment = record_environment(reply.at("environment"));
  const Json& code = reply.at("loaded_code");
  loaded.target = code.value("target", "");
  for (const Json& file : code.value("files", Json::array()))
    loaded.files.emplace_back(file.get<std::string>());
  const Json packages = code.value("packages", Json::object());
  for (const auto& item : packages.items())
    loaded.packages[item.key()] = item.value().get<std::string>();
  for (const Json& limit : reply.at("limits")) limits.push_back(limit.get<std::string>());
  has_guard_pages = reply.at("has_guard_pages");
  call_modes = reply.at("call_modes");
  is_interpreted = reply.at("is_interpreted");
  compiles = reply.at("compiles");
}

std::vector<Subject> Survey::select(const std::vector<std::string>& patterns,
                                    const std::string& target) const {
  std::vector<std::string> names =
      catalog.select(patterns.empty() ? std::vector<std::string>{"*"} : patterns);
  // No kernel is both a tensor operator and a descriptor encoder, so a wide glob means the former.
  const auto is_tile = tile::is_tile_operator;
  if (!offered && !std::ranges::all_of(names, is_tile) && std::ranges::none_of(patterns, is_tile))
    std::erase_if(names, is_tile);
  if (offered) {
    const std::string wanted = join(names);
    std::erase_if(names, [&](const std::string& name) {
      return !std::ranges::binary_search(*offered, name);
    });
    const std::string unspecified = fmt::format(
        "any operator with a spec; describe one with --spec FILE{}. It has: {}",
        target.starts_with("ops:") ? ", or give recorded calls with --recording DIR" : "",
        join(*offered).substr(0, 200));
    if (names.empty()) {
      std::vector<std::string> own = *offered;
      std::ranges::transform(own, own.begin(), without_namespace);
      const std::string named =
          patterns.empty() ? unspecified : wanted.substr(0, 200) + did_you_mean(patterns[0], own);
      throw CannotTest(fmt::format("the target {} does not have {}", target, named));
    }
  } else if (patterns.empty()) {
    std::erase_if(names, [&](const std::string& name) {
      return catalog.definitions().at(name).value("bundled", true);
    });
    if (names.empty())
      throw InputError(
          "say with --op which operator " + target +
          " implements, as in --op aten::argmin, or describe your own with --spec FILE");
  }
  std::vector<Subject> subjects;
  subjects.reserve(names.size());
  for (const std::string& name : names) subjects.emplace_back(name, catalog.definitions().at(name));
  return subjects;
}

Subject Survey::subject_of(const Reproducer& reproducer) const {
  const bool is_recorded = reproducer.definition.is_object();
  const bool is_known = catalog.definitions().contains(reproducer.op);
  if (is_recorded && (!is_known || !optional_as(reproducer.definition, "bundled", true)))
    return {reproducer.op, reproducer.definition};
  const std::vector<std::string> names = catalog.select({reproducer.op});
  if (names.size() > 1)
    throw InputError(
        fmt::format("op: '{}' may mean {}; name one", reproducer.op, join(names).substr(0, 200)));
  return {names[0], catalog.definitions().at(names[0])};
}

}  // namespace layoutfuzz
