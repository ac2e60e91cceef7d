#include "support/escape.h"
#include "support/text.h"
#include "tools/cli/commands.h"
#include "tools/cli/terminal.h"

namespace layoutfuzz {

ExitStatus bisect_command(const RunConfig& config) {
  const std::vector<Commit> suspects = bisect(config.target, config.bisect, print_notice);
  if (suspects.size() == 1) {
    print(fmt::format("The first bad commit is {}\n{}\n", one_line(suspects[0].description),
                      suspects[0].hash));
    return kClean;
  }
  print("The first bad commit is one of these:\n");
  for (const Commit& commit : suspects) print("  " + one_line(commit.description) + "\n");
  throw CannotTest("the commits before the fault could not be tested");
}

}  // namespace layoutfuzz
