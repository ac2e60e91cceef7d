// Recorded entry points as the definitions of operators.
//
// Beside its spec, such a definition has the key "recorded", which only a search needs: the calls,
// and where their values lie. A reproducer leaves it out, and so needs no recording.
#pragma once

#include "generators/recorded/trying.h"

namespace layoutfuzz {

inline constexpr const char* kRecordedKey = "recorded";

// The sizes of one call's symbols, by name.
struct KnownSizes {
  std::map<std::string, std::int64_t> small;  // At which it is known to run.
  std::map<std::string, std::int64_t> recorded;
};

// What "recorded" holds.
struct RecordedPart {
  std::filesystem::path folder;
  EntryPoint entry;
  bool is_interpreted = false;
  std::vector<KnownSizes> sizes;  // For each call, once they have been learnt.

  // Whether a call is small enough to run in every layout of every argument.
  bool is_cheap(const RecordedCall& call) const;
};

RecordedPart recorded_part_of(const Json& definition);

// With only the recorded shapes, until learn_definition() has tried others.
Json guessed_definition(const RecordedPart& part);
// An operator that has a spec already, with the recorded calls beside what that draws.
Json with_recorded_calls(Json definition, const RecordedPart& part);
// Nothing where the entry point has no backward pass. Throws an InputError if it cannot be fuzzed.
std::optional<Json> recorded_backward(const Json& forward);

// Of a forward definition from guessed_definition().
bool has_sizes_to_learn(const Json& definition);
Json learn_definition(const Json& forward, const Receiver& receive);

// As a user would keep it: nothing of the recording, and no call that does not run.
std::optional<Json> editable_spec(const Json& learnt);

// Whether layouts are tallied by argument. A thousand bundled operators would only lengthen the
// summary.
inline bool tells_arguments_apart(const Json& definition) {
  return !optional_as(definition, "bundled", true) || definition.contains(kRecordedKey);
}

}  // namespace layoutfuzz
