#include "harness/process/warm_processes.h"

#include <utility>

#include "generators/spec/target_name.h"
#include "support/json.h"

namespace layoutfuzz {
namespace {

KeepWarm* keeper = nullptr;

}  // namespace

std::string sharing_key(const Settings& settings) {
  const TargetName name = parse_target_name(settings.target);
  if (!settings.vendor_route.empty()) return "";
  const bool is_module = name.scheme == Scheme::kPython && name.file().empty();
  const std::string code = is_module ? name.source.substr(0, name.source.find('.')) : name.source;
  return dump_json(Json::array({static_cast<int>(name.scheme), code, settings.device, settings.threads,
                                settings.tunes_itself, settings.imports, settings.env, settings.preloads}));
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
