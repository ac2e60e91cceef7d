#include "harness/target/target_options.h"

#include <algorithm>
#include <set>

#include "generators/spec/binding.h"
#include "generators/spec/target_name.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

std::vector<Recording> recordings_of(const TargetOptions& options) {
  std::vector<std::filesystem::path> folders = options.recordings;
  const TargetName target = parse_target_name(options.overrides.target.value_or(""));
  if (target.scheme == Scheme::kRecorded)
    folders.insert(folders.begin(), expand_home(target.source));
  std::vector<Recording> recordings;
  recordings.reserve(folders.size());
  for (const std::filesystem::path& folder : folders) recordings.push_back(load_recording(folder));
  return recordings;
}

// The user's specs that say themselves what to call.
std::vector<Json> callable_specs(const TargetOptions& options) {
  std::vector<Json> specs;
  for (const UserSpecs& each : options.user_specs) {
    std::ranges::copy_if(each.specs, std::back_inserter(specs),
                         [](const Json& spec) { return spec.contains("callable"); });
  }
  return specs;
}

// A collection runs where it was recorded, with the modules that it found there.
void add_collection(const TargetOptions& options, bool may_choose_device, Settings& settings) {
  std::vector<Json> callables = callable_specs(options);
  for (const Recording& recording : recordings_of(options)) {
    for (const EntryPoint& entry : recording.entry_points) {
      if (may_choose_device && entry.device != "cpu") settings.device = entry.device;
      Json& callable = callables.emplace_back(entry.description);
      callable["args"] = callable["calls"][0]["args"];
    }
    for (const std::string& folder : recording.search_path) {
      std::string& path = settings.env["PYTHONPATH"];
      if (std::ranges::count(split(path, ":"), folder) == 0)
        path += (path.empty() ? "" : ":") + folder;
    }
  }
  std::set<std::string> modules;
  for (const Json& callable : callables) {
    const std::string name = dump_json(callable.value("ops", callable.value("op", Json())));
    for (std::string& module : within(name, [&] { return modules_of(callable); }))
      modules.insert(std::move(module));
  }
  settings.preloads.assign(modules.begin(), modules.end());
}

}  // namespace

Settings TargetOptions::settings(Settings base) const {
  const bool may_choose_device = base.target.empty() && !overrides.device;
  base.target = overrides.target.value_or(base.target);
  if (base.target.empty() && !callable_specs(*this).empty()) base.target = "specs";
  if (base.target.empty()) {
    throw InputError(fmt::format(
        R"(say with --target, or "target" in a config file, what to test: {})", kTargetForms));
  }
  base.device = overrides.device.value_or(base.device);
  base.timeout = overrides.timeout.value_or(base.timeout);
  base.threads = overrides.threads.value_or(base.threads);
  base.tunes_itself = overrides.tunes_itself.value_or(base.tunes_itself);
  base.strict = base.strict || overrides.strict;
  if (!overrides.route.imports.empty()) base.imports = overrides.route.imports;
  if (!overrides.vendor_route.imports.empty())
    base.vendor_route.imports = overrides.vendor_route.imports;
  for (const auto& [name, value] : overrides.route.env) base.env[name] = value;
  for (const auto& [name, value] : overrides.vendor_route.env) base.vendor_route.env[name] = value;
  base.tolerances.insert(base.tolerances.end(), overrides.tolerances.begin(),
                         overrides.tolerances.end());
  if (is_collection(base.target) || !recordings.empty())
    add_collection(*this, may_choose_device, base);
  return base;
}

Specs TargetOptions::specs() const {
  Specs all;
  all.catalog.add_bundled_specs();
  for (const UserSpecs& each : user_specs) all.catalog.add_specs(each.specs, each.source);
  all.listed = backend.empty() ? listed : routed_to(backend, listed);
  all.recordings = recordings_of(*this);
  all.references = references;
  return all;
}

}  // namespace layoutfuzz
