#include "reports/export/dependencies.h"

#include <utility>

#include "reports/render/assets.h"
#include "support/json.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

constexpr std::string_view kFragmentMarker = "# Exported scripts carry the rest of this file.\n";

}  // namespace

std::string Dependencies::use(const std::string& fragment) {
  used_fragments_.insert(fragment);
  return fragment;
}

void Dependencies::append(const std::string& fragment, std::string& code) {
  if (!written_fragments_.insert(fragment).second) return;
  static const Json manifest = parse_json(std::string(asset("manifest.json")));
  const Json& entry = manifest.at(fragment);
  for (const Json& each : entry.at("imports")) add_import(each.get<std::string>());
  for (const Json& each : entry.at("fragments")) append(each.get<std::string>(), code);
  const std::string_view source = asset(fragment + ".py");
  code += source.substr(source.find(kFragmentMarker)).substr(kFragmentMarker.size());
  code += "\n\n";
}

void Dependencies::add_import(const std::string& entry) {
  if (!known_imports_.insert(entry).second) return;
  const std::size_t colon = entry.find(':');
  if (colon == std::string::npos) {
    modules_.insert(entry);
  } else {
    names_by_module_[entry.substr(0, colon)].insert(entry.substr(colon + 1));
  }
}

Dependencies::Code Dependencies::take() {
  Code code;
  for (const std::string& fragment : used_fragments_) append(fragment, code.fragments);
  for (const std::string& module : std::exchange(modules_, {}))
    code.imports += fmt::format("import {}\n", module);
  for (const auto& [module, names] : std::exchange(names_by_module_, {}))
    code.imports += fmt::format("from {} import {}\n", module, join(names));
  return code;
}

}  // namespace layoutfuzz
