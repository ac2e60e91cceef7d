#include "harness/process/target_options.h"

#include "generators/spec/target_name.h"
#include "support/text.h"

namespace layoutfuzz {

Settings TargetOptions::settings(Settings base) const {
  base.target = overrides.target.value_or(base.target);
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
  return base;
}

Specs TargetOptions::specs() const {
  Specs all;
  all.catalog.add_bundled_specs();
  for (const UserSpecs& each : user_specs) all.catalog.add_specs(each.specs, each.source);
  all.listed = backend.empty() ? listed : routed_to(backend, listed);
  return all;
}

}  // namespace layoutfuzz
