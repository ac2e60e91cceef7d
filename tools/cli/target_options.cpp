#include "tools/cli/target_options.h"

#include "generators/text.h"

namespace layoutfuzz {

void TargetOptions::declare(Subcommand& command) {
  command.option("--target", "T", "aten, flaggems, py:FILE.py:NAME, py:module:NAME or lib:FILE.so",
                 [this](const std::string& text) { given_["target"] = text; });
  command.option("--device", "D", "cpu (the default), cuda, cuda:1, or a vendor's device",
                 [this](const std::string& text) { given_["device"] = lowercase(text); });
  command.repeated("--spec", "FILE", "Specs of your own operators",
                   [this](const std::string& text) { spec_files_.emplace_back(text); });
  command.repeated("--import", "MODULE", "A Python module to import before torch",
                   [this](const std::string& text) { given_["imports"].push_back(text); });
  command.option("--timeout", "10s", "The longest that one call may take",
                 [this](const std::string& text) { given_["timeout"] = parse_duration(text); });
  command.number("--threads", "Threads in each worker (default 1)", 1, 1024,
                 [this](std::int64_t count) { given_["threads"] = count; });
  command.repeated(
      "--tolerance", "OP:DTYPE=RTOL,ATOL", "Replace the computed error bound",
      [this](const std::string& text) { tolerances_.push_back(parse_tolerance(text)); });
  command.flag("--strict", "Report a kernel's refusal as a finding", strict_);
  command.option("--autotune", "pinned|native",
                 "Pin one configuration for each case (the default), or let the tuner choose",
                 [this](const std::string& text) {
                   if (text != "pinned" && text != "native")
                     throw InputError("expected pinned or native, not '" + text + "'");
                   given_["autotune"] = text;
                 });
}

Settings TargetOptions::settings(Settings base) const {
  base.strict = base.strict || strict_;
  base.tolerances.insert(base.tolerances.end(), tolerances_.begin(), tolerances_.end());
  Json merged = to_json(base);
  merged.update(given_);
  Settings settings = settings_from_json(merged);
  if (settings.target.empty())
    throw InputError(
        "say with --target what to test: aten, flaggems, py:FILE.py:NAME, py:module:NAME or "
        "lib:FILE.so");
  return settings;
}

Catalog TargetOptions::specs() const {
  Catalog catalog;
  catalog.add_bundled_specs();
  for (const std::filesystem::path& file : spec_files_)
    catalog.add_specs(read_json_file(file), file.string());
  return catalog;
}

}  // namespace layoutfuzz
