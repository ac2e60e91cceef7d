#include "generators/spec/binding.h"

#include <algorithm>

#include "generators/spec/target_name.h"
#include "support/json.h"

namespace layoutfuzz {
namespace {

// Checks an object's description, and adds the modules that it names.
void visit_object(const Json& node, const Json& arguments, std::vector<std::string>& modules) {
  if (node.is_object()) {
    refuse_unknown_keys(node, {"arg", "device", "dict", "import", "args", "state"});
    if (node.contains("arg") && !arguments.contains(required_as<std::string>(node, "arg")))
      throw InputError("arg: " + dump_json(node["arg"]) + " is not an argument");
    if (!node.contains("arg") && !node.contains("device") && !node.contains("dict")) {
      const auto name = required_as<std::string>(node, "import");
      if (name.find(':') == std::string::npos) throw InputError("import: expected module:NAME");
      modules.push_back(name.substr(0, name.find(':')));
    }
    for (const char* key : {"dict", "args", "state"}) {
      if (!node.contains(key)) continue;
      for (const Json& item : node[key]) visit_object(item, arguments, modules);
    }
  } else if (node.is_array()) {
    for (const Json& item : node) visit_object(item, arguments, modules);
  }
}

std::vector<std::string> modules_of_objects(const Json& spec) {
  std::vector<std::string> modules;
  const Json objects = spec.value("objects", Json::object());
  if (!objects.is_object()) throw InputError("objects: expected an object, keyed by label");
  const Json arguments = spec.value("args", Json::object());
  for (const auto& item : objects.items())
    within("objects." + item.key(), [&] { visit_object(item.value(), arguments, modules); });
  return modules;
}

bool names_builder(const Json& owner) {
  return owner.is_object() && owner.contains("from") && owner["from"].is_string() &&
         owner["from"].get_ref<const std::string&>().starts_with("py:");
}

}  // namespace

std::string read_binding(const Json& spec) {
  Json binding = Json::object();
  const Json arguments = spec.value("args", Json::object());
  for (const auto& item : arguments.items()) {
    for (const char* key : {"hidden", "optional", "tuple", "host"}) {
      const auto is_set = [&] { return optional_as(item.value(), key, false); };
      if (item.value().is_object() && within("args." + item.key(), is_set))
        binding[key].push_back(item.key());
    }
  }
  modules_of_objects(spec);
  if (spec.contains("objects")) binding["objects"] = spec["objects"];
  if (spec.contains("random")) binding["random"] = true;
  if (spec.contains("autocast")) binding["autocast"] = required_as<std::string>(spec, "autocast");
  for (const char* key : {"default_device", "only_tensors"}) {
    if (optional_as(spec, key, false)) binding[key] = true;
  }
  return binding.empty() ? "" : dump_json(binding);
}

std::vector<std::string> modules_of(const Json& spec) {
  std::vector<std::string> modules = optional_as<std::vector<std::string>>(spec, "imports", {});
  const TargetName callable = parse_target_name(optional_as<std::string>(spec, "callable", ""));
  if (callable.scheme == Scheme::kPython) modules.push_back(callable.source);
  std::ranges::copy(modules_of_objects(spec), std::back_inserter(modules));
  return modules;
}

void for_each_named_code(Json& spec,
                         const std::function<std::string(const std::string&)>& replace) {
  const auto visit = [&](Json& owner, const char* key) {
    if (owner.contains(key) && owner[key].is_string()) owner[key] = replace(owner[key]);
  };
  for (const char* key : {"callable", "reference", "from"}) visit(spec, key);
  if (!spec.contains("args") || !spec["args"].is_object()) return;
  for (Json& argument : spec["args"]) visit(argument, "from");
}

Json with_builder_seed(Json spec) {
  if (!spec.contains("args") || spec["args"].contains(kBuilderSeed)) return spec;
  if (names_builder(spec) || std::ranges::any_of(spec["args"], names_builder))
    spec["args"][kBuilderSeed] = {{"value", "int(0, 1023)"}, {"hidden", true}, {"keyword", true}};
  return spec;
}

}  // namespace layoutfuzz
