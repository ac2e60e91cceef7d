#include "harness/replay/sanitized_replay.h"

#include "generators/tile/tile_json.h"
#include "harness/process/compute_sanitizer.h"
#include "support/files.h"
#include "support/text.h"

namespace layoutfuzz {

void check_can_sanitize(const std::vector<StoredCase>& cases) {
  for (const StoredCase& stored : cases) {
    const std::string& device = stored.reproducer.settings.device;
    if (!device.starts_with("cuda") || tile::is_tile_operator(stored.reproducer.op))
      throw InputError(fmt::format(
          "--sanitize is for tensor kernels on CUDA, but {} runs on {}; try --device cuda",
          stored.file.string(), device));
  }
  if (find_compute_sanitizer().empty())
    throw CannotTest("--sanitize needs compute-sanitizer, from the CUDA Toolkit, on the PATH");
}

std::string replay_sanitized(StoredCase stored, const TargetOptions& options,
                             const std::string& tool, const Notify& notify) {
  const ComputeSanitizer sanitizer(tool);
  Replayer replayer(options, notify, sanitizer.wrapper());
  stored.reproducer.settings.timeout *= ComputeSanitizer::kSlowdown;
  Runner& runner = replayer.open(stored).runner;
  return sanitizer.report(runner, stored.reproducer).value_or("no errors\n");
}

void save_sanitizer_report(const std::filesystem::path& file, const std::string& tool,
                           const std::string& report) {
  Json json = read_json_file(file);
  json["sanitizer"][tool] = report;
  write_atomically(file, pretty_json(json));
}

}  // namespace layoutfuzz
