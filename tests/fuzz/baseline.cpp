// A baseline that is accepted must survive being written and read again.
#include "reports/formats/baseline.h"

#include "support/files.h"
#include "tests/fuzz/harness.h"

namespace layoutfuzz {

void exercise(std::string_view input) {
  const Json json = parse_json(input);
  const auto read = [](const Json& given) {
    return within("file", [&] { return baseline_from_json(given); });
  };
  const std::string written = pretty_json(to_json(read(json)));
  try {
    require(pretty_json(to_json(read(parse_json(written)))) == written, "it reads back the same");
  } catch (const InputError& error) {
    require(false, error.what());
  }
}

}  // namespace layoutfuzz
