#include "generators/recorded/definitions.h"
#include "harness/target/open_target.h"
#include "support/files.h"
#include "support/text.h"
#include "tools/cli/commands.h"
#include "tools/cli/terminal.h"

namespace layoutfuzz {

ExitStatus specs_command(const RunConfig& config) {
  const Specs given = config.target.specs();
  if (given.recordings.empty())
    throw InputError("say which recording to write out, as in --target recorded:calls");
  OpenTarget target(config.target.settings(), given, print_notice);
  Json specs = Json::array();
  for (const Subject& subject : target.select(config.search.patterns)) {
    if (!has_sizes_to_learn(subject.definition()) ||
        subject.definition().contains("inferred_grads"))
      continue;
    if (auto spec = editable_spec(target.sizes.learnt(target.runner, subject).definition())) {
      specs.push_back(std::move(*spec));
    } else {
      print_notice(
          fmt::format("Left out {}: no recorded call of it runs here, or its indices can "
                      "only be listed, and are too many",
                      subject.name()));
    }
  }
  if (specs.empty()) throw CannotTest("no recorded entry point could be written as a spec");
  print(pretty_json(specs));
  if (const std::string& device = target.settings().device; device != "cpu")
    print_notice(fmt::format("Specs name no device, so use them with --device {}", device));
  return kClean;
}

}  // namespace layoutfuzz
