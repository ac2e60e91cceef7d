#include "harness/process/warm_processes.h"

#include <set>
#include <utility>

#include "generators/spec/target_name.h"
#include "support/json.h"

namespace layoutfuzz {
namespace {

KeepWarm* keeper = nullptr;

std::string file_or_package(const std::string& source) {
  return source.ends_with(".py") ? source : source.substr(0, source.find('.'));
}

}  // namespace

std::string sharing_key(const Settings& settings) {
  const TargetName name = parse_target_name(settings.target);
  if (!settings.vendor_route.empty()) return "";
  std::set code{name.scheme == Scheme::kPython ? file_or_package(name.source) : name.source};
  for (const std::string& module : settings.preloads) code.insert(file_or_package(module));
  return dump_json(
      Json::array({static_cast<int>(name.scheme), code, settings.device, settings.threads,
                   settings.tunes_itself, settings.imports, settings.env}));
}

KeepWarm::KeepWarm() { keeper = this; }
KeepWarm::~KeepWarm() { keeper = nullptr; }

WarmProcesses KeepWarm::take(const std::string& key) {
  if (keeper == nullptr || key.empty()) return {};
  WarmProcesses kept = std::exchange(keeper->kept_, {});
  return kept.key == key ? std::move(kept) : WarmProcesses{key};
}

void KeepWarm::leave(WarmProcesses processes) {
  if (keeper != nullptr && !processes.key.empty()) keeper->kept_ = std::move(processes);
}

}  // namespace layoutfuzz
