// Changing bytes rarely leaves valid JSON, so most mutations edit the tree.
#include <algorithm>
#include <random>

#include "support/json.h"

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t room);

namespace layoutfuzz {
namespace {

std::string_view text_of(const std::uint8_t* data, std::size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

void collect(Json& json, std::vector<Json*>& nodes) {
  nodes.push_back(&json);
  if (!json.is_structured()) return;
  for (Json& item : json) collect(item, nodes);
}

std::string mutated(std::string text) {
  const std::size_t size = text.size();
  text.resize(size + 16);
  text.resize(LLVMFuzzerMutate(reinterpret_cast<std::uint8_t*>(text.data()), size, text.size()));
  return text;
}

void mutate(Json& root, std::minstd_rand& random) {
  static const Json extremes = Json::parse(R"([0, 1, -1, 2, 3, 17, 255, 65536, 2147483648,
    68719476736, 9223372036854775807, -9223372036854775808, 18446744073709551615, 0.5, 1e308,
    null, true, "", "nan", "inf", [], {}, [[]], {"float": "nan"}, "'\"\n</script>```"])");
  std::vector<Json*> nodes;
  collect(root, nodes);
  Json& node = *nodes[random() % nodes.size()];
  Json other = *nodes[random() % nodes.size()];
  const auto way = random() % 8;
  if (way < 6 && node.is_string()) {
    node = mutated(node.get<std::string>());
  } else if (way < 2 && node.is_array()) {
    node.push_back(node.empty() || way == 0 ? other : node.back());
  } else if (way < 2 && node.is_object()) {
    node[mutated(node.empty() ? "" : node.begin().key())] = other;
  } else if (way < 6 && node.is_structured() && !node.empty()) {
    node.erase(std::next(node.begin(), static_cast<std::ptrdiff_t>(random() % node.size())));
  } else {
    node = way == 7 ? other : extremes[random() % extremes.size()];
  }
}

}  // namespace
}  // namespace layoutfuzz

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size,
                                               std::size_t room, unsigned seed) {
  std::minstd_rand random(seed);
  auto json = layoutfuzz::Json::parse(layoutfuzz::text_of(data, size), nullptr, false, true);
  if (json.is_discarded() || random() % 8 == 0) return LLVMFuzzerMutate(data, size, room);
  layoutfuzz::mutate(json, random);
  const std::string text = layoutfuzz::dump_json(json);
  if (text.size() > room) return size;
  std::ranges::copy(text, data);
  return text.size();
}
