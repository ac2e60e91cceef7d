#include "generators/recorded/recording.h"

#include <algorithm>

#include "generators/case/case_json.h"
#include "generators/spec/backward.h"
#include "generators/spec/schema.h"
#include "support/files.h"
#include "support/text.h"
#include "support/text_file.h"

namespace layoutfuzz {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t kMaxRecordedSize = std::int64_t{1} << 36;
constexpr std::size_t kMaxRecordedCalls = 32;
constexpr std::size_t kMaxRecordedTensors = 56;

const Json& list_at(const Json& object, const char* key, std::size_t most) {
  const Json& list = required(object, key);
  if (!list.is_array() || list.size() > most)
    throw InputError(fmt::format("{}: expected a list of at most {}", key, most));
  return list;
}

Dims dims_at(const Json& object, const char* key) {
  Dims dims;
  for (const Json& item : list_at(object, key, kMaxRank))
    dims.push_back(within(key, [&] { return integer_between(item, 0, kMaxRecordedSize); }));
  return dims;
}

void read_recorded_tensor(const Json& json, RecordedCall& recorded) {
  Call& call = recorded.call;
  if (call.tensors.size() == kMaxRecordedTensors) throw InputError("too many tensors");
  const std::int64_t position = std::ssize(call.tensors);
  Tensor tensor{.argument = call.arguments.size(),
                .dtype = parse_dtype(required_as<std::string>(json, "dtype")),
                .layout = {dims_at(json, "sizes"), dims_at(json, "strides")}};
  tensor.layout.offset = integer_between(required(json, "offset"), 0, kMaxRecordedSize);
  tensor.storage = integer_between(required(json, "storage"), 0, position);
  StoredValues values{required_as<std::string>(json, "file"),
                      dims_at(json, json.contains("stored") ? "stored" : "sizes")};
  if (tensor.layout.strides.size() != tensor.layout.sizes.size() ||
      values.sizes.size() != tensor.layout.sizes.size())
    throw InputError("its sizes and strides differ in number");
  if (packed_extent(tensor.layout.sizes) > kMaxRecordedSize ||
      packed_extent(values.sizes) > kMaxCaseElements)
    throw InputError("sizes: too many elements");
  for (int dim = 0; dim < tensor.layout.rank(); ++dim) {
    if (product({tensor.layout.sizes[dim], tensor.layout.strides[dim]}) > kMaxRecordedSize << 4)
      throw InputError("strides: too large");
  }
  if (values.file != fs::path(values.file).filename()) throw InputError("file: expected a name");
  call.tensors.push_back(std::move(tensor));
  recorded.values.push_back(std::move(values));
}

Value read_recorded_value(const Json& json, RecordedCall& recorded, bool is_member) {
  if (json.is_object() && !json.contains("float")) {
    read_recorded_tensor(json, recorded);
    return TensorRef{recorded.call.tensors.size() - 1};
  }
  if (!json.is_array()) return value_from_json(json);
  if (is_member) throw InputError("lists cannot be nested");
  Value::List members;
  for (const Json& item : json) members.push_back(read_recorded_value(item, recorded, true));
  return members;
}

RecordedCall read_recorded_call(const Json& json) {
  RecordedCall recorded{.seconds = optional_as(json, "seconds", 0.0)};
  const Json& arguments = required(json, "args");
  if (!arguments.is_object()) throw InputError("args: expected an object");
  for (const auto& item : arguments.items()) {
    Value value = within("args." + item.key(),
                         [&] { return read_recorded_value(item.value(), recorded, false); });
    recorded.call.arguments.push_back({item.key(), std::move(value)});
  }
  if (recorded.call.tensors.empty()) throw InputError("args: there is no tensor");
  for (const std::string& name : word_list(required(json, "dtypes")))
    recorded.dtypes.push_back(parse_dtype(name));
  if (recorded.dtypes.empty()) throw InputError("dtypes: names no dtype");
  for (const Json& seen : json.value("sightings", Json::array())) {
    Sighting& sighting = recorded.sightings.emplace_back();
    for (const auto& item : required(seen, "sizes").items())
      sighting.sizes[item.key()] = value_from_json(item.value());
    sighting.largest = optional_as(seen, "largest", sighting.largest);
  }
  return recorded;
}

fs::path path_of(const fs::path& folder, const StoredValues& values) {
  return folder / "values" / values.file;
}

void check_stored_size(const fs::path& file, std::int64_t bytes, const Tensor& tensor,
                       const StoredValues& values) {
  const std::int64_t expected = product(values.sizes) * element_bytes(tensor.dtype);
  if (bytes == expected) return;
  throw InputError(fmt::format("{} {}; record again", file.string(),
                               bytes < 0 ? "is missing" : "does not hold its tensor's values"));
}

void check_files(const fs::path& folder, const EntryPoint& entry) {
  for (const RecordedCall& recorded : entry.calls) {
    for (std::size_t i = 0; i < recorded.values.size(); ++i) {
      const fs::path file = path_of(folder, recorded.values[i]);
      std::error_code ignored;
      check_stored_size(file, static_cast<std::int64_t>(fs::file_size(file, ignored)),
                        recorded.call.tensors[i], recorded.values[i]);
    }
  }
}

}  // namespace

bool RecordedCall::is_whole() const {
  return std::ranges::equal(call.tensors, values,
                            [](const Tensor& tensor, const StoredValues& own) {
                              return tensor.layout.sizes == own.sizes;
                            });
}

EntryPoint entry_point_from_json(const Json& json) {
  EntryPoint entry{qualified_name(required_as<std::string>(json, "op")),
                   optional_as<std::string>(json, "device", "cpu"),
                   optional_as<std::string>(json, "inside", ""), json};
  within(entry.op, [&] {
    const Json& calls = list_at(json, "calls", kMaxRecordedCalls);
    if (calls.empty()) throw InputError("calls: there is none");
    const auto is_random = [](const Json& call) { return optional_as(call, "is_random", false); };
    const bool is_mixed =
        std::ranges::any_of(calls, is_random) && !std::ranges::all_of(calls, is_random);
    for (const Json& call : calls) {
      std::vector<Argument>& arguments =
          entry.calls.emplace_back(read_recorded_call(call)).call.arguments;
      if (is_mixed) arguments.push_back({kIsRandom, is_random(call)});
      if (!std::ranges::equal(arguments, entry.calls[0].call.arguments, {}, &Argument::name,
                              &Argument::name))
        throw InputError("calls: they differ in the names of their arguments");
    }
  });
  return entry;
}

Recording load_recording(const fs::path& folder) {
  const fs::path file = folder / "recording.json";
  if (!fs::exists(file)) {
    throw InputError(
        fmt::format("{} holds no recording; make one with: layoutfuzz record --package NAME --out "
                    "{} -- COMMAND",
                    folder.string(), folder.string()));
  }
  const Json json = read_json_file(file);
  return within(file.string(), [&] {
    check_format_version(json, kRecordingVersion);
    Recording recording{.folder = folder};
    for (const auto& each : optional_as<std::vector<std::string>>(json, "search_path", {})) {
      const fs::path path = fs::weakly_canonical(fs::canonical(folder) / each);
      if (fs::is_directory(path)) recording.search_path.push_back((path / "").parent_path());
    }
    for (const Json& entry : list_at(json, "entry_points", SIZE_MAX))
      check_files(folder, recording.entry_points.emplace_back(entry_point_from_json(entry)));
    for (const Json& each : json.value("left_out", Json::array())) {
      recording.left_out[qualified_name(required_as<std::string>(each, "op"))] =
          required_as<std::string>(each, "reason");
    }
    return recording;
  });
}

std::vector<Tensor> load_values(const fs::path& folder, const RecordedCall& call) {
  std::vector<Tensor> tensors = call.call.tensors;
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    const fs::path file = path_of(folder, call.values[i]);
    const std::string text = read_file_bytes(file);
    check_stored_size(file, std::ssize(text), tensors[i], call.values[i]);
    const auto bytes = std::as_bytes(std::span(text));
    tensors[i].layout = Layout::packed(call.values[i].sizes);
    tensors[i].values = std::make_shared<const Bytes>(bytes.begin(), bytes.end());
  }
  return tensors;
}

std::string digest_of_call(const Call& call) {
  const auto end = std::ranges::find(call.arguments, kWrt, &Argument::name);
  std::string text;
  for (auto argument = call.arguments.begin(); argument != end; ++argument)
    text += argument->value.repr();
  for (const Tensor& tensor : call.tensors) {
    if (std::cmp_greater_equal(tensor.argument, end - call.arguments.begin())) continue;
    const std::string_view bytes(reinterpret_cast<const char*>(tensor.values->data()),
                                 tensor.values->size());
    text += fmt::format("{}{}{}", name_of(tensor.dtype), format_dims(tensor.layout.sizes),
                        stable_hash(bytes));
  }
  return fmt::format("{:016x}", stable_hash(text));
}

}  // namespace layoutfuzz
