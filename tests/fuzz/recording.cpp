// Reads a recording, and makes a spec of each entry point, with values that are all zero.
#include "generators/recorded/definitions.h"
#include "generators/recorded/guessed_spec.h"
#include "generators/recorded/inference.h"
#include "generators/recorded/recorded_source.h"
#include "tests/fuzz/harness.h"

namespace layoutfuzz {
namespace {

void guess_spec(const Json& json) {
  constexpr std::int64_t kMostElements = 4096;
  const EntryPoint entry = entry_point_from_json(json);
  const Json definition = guessed_definition({"calls", entry});
  require(RecordedSource(definition).opening_groups() >= 0, "a plan has a length");
  if (json.contains("backward")) recorded_backward(definition);
  const RecordedCall& recorded = entry.calls[0];
  std::vector<Tensor> values = recorded.call.tensors;
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i].layout = Layout::packed(recorded.values[i].sizes);
    if (values[i].layout.numel() > kMostElements) return;
    values[i].values =
        std::make_shared<Bytes>(values[i].layout.numel() * element_bytes(values[i].dtype));
  }
  form_json({recorded, infer(recorded, values), values});
}

}  // namespace

void exercise(std::string_view input) {
  // Few mutants fit the file of values, so the entry points are first read without it.
  const Json json = parse_json(input);
  for (const Json& entry : required(json, "entry_points")) guess_spec(entry);

  if (input.find("zeros.bin") == std::string_view::npos) return;
  static const std::filesystem::path values =
      write_scratch_file("values/zeros.bin", std::string(24, '\0'));
  const std::filesystem::path folder = write_scratch_file("recording.json", input).parent_path();
  for (const EntryPoint& entry : load_recording(folder).entry_points) {
    for (const RecordedCall& call : entry.calls) load_values(folder, call);
  }
}

}  // namespace layoutfuzz
