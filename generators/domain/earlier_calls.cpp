#include "generators/domain/earlier_calls.h"

#include "support/json.h"

namespace layoutfuzz {
namespace {

constexpr const char* kEarlierCallsKey = "before";

}  // namespace

bool has_earlier_calls(const Json& input) { return input.contains(kEarlierCallsKey); }

std::vector<Json> earlier_calls(const Json& input) {
  return optional_as<std::vector<Json>>(input, kEarlierCallsKey, {});
}

Json with_earlier_calls(Json input, const std::vector<Json>& earlier) {
  input[kEarlierCallsKey] = earlier;
  if (earlier.empty()) input.erase(kEarlierCallsKey);
  return input;
}

}  // namespace layoutfuzz
