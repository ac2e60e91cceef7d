// What `layoutfuzz record` saved. docs/formats.md describes the folder.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "generators/case/call.h"
#include "support/json.h"

namespace layoutfuzz {

inline constexpr int kRecordingVersion = 1;

// A call that was not kept, but shows which sizes go together.
struct Sighting {
  std::map<std::string, Value> sizes;           // By argument: shapes, and whole numbers.
  std::map<std::string, std::int64_t> largest;  // By argument: the largest index.
};

struct StoredValues {
  std::string file;  // In the folder "values".
  Dims sizes;        // The tensor's own, or those of a corner of it.
};

struct RecordedCall {
  // In its real layouts, but without values or storages: a tensor's `storage` is the first tensor
  // that it shares one with.
  Call call;
  std::vector<StoredValues> values;  // One for each tensor.
  std::vector<DType> dtypes;         // Its main dtype, then the others that were seen in its place.
  std::vector<Sighting> sightings;
  double seconds = 0;

  // Whether all its values were stored, so that it can run as it was.
  bool is_whole() const;
};

struct EntryPoint {
  std::string op;
  std::string device;
  std::string inside;  // For an operator: the entry point that called it, if one always did.
  Json description;    // As the file has it.
  std::vector<RecordedCall> calls;
};

struct Recording {
  std::filesystem::path folder;
  std::vector<std::string> search_path;  // Absolute.
  std::vector<EntryPoint> entry_points;
  std::map<std::string, std::string> left_out;  // Why, by name.
};

// The hidden argument that tells the calls that draw random numbers, where only some do.
inline constexpr const char* kIsRandom = "draws_at_random";

// Each throws an InputError that names the file and the key.
Recording load_recording(const std::filesystem::path& folder);
EntryPoint entry_point_from_json(const Json& json);
// The stored part of each tensor, packed.
std::vector<Tensor> load_values(const std::filesystem::path& folder, const RecordedCall& call);

// Of the shapes, numbers and values of a call, but not of its layouts or a backward pass's extras.
std::string digest_of_call(const Call& call);

}  // namespace layoutfuzz
