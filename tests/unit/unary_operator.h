// An operator of one tensor, with cases and findings of it, for the tests of triage.
#pragma once

#include "harness/process/subject.h"
#include "reports/formats/reproducer.h"
#include "support/text.h"

namespace layoutfuzz::unary {

inline const Subject& subject() {
  static const Subject own("aten::f", {{"schema", to_json(Schema{"aten::f", {{"x", "Tensor"}}})},
                                       {"spec", parse_json(R"json({
      "dtypes": "float32 float16", "args": {"x": "shape()"}})json")}});
  return own;
}

// `layout` has members of a tensor, as in a reproducer.
inline Json input(const std::string& layout) {
  return subject().domain().normalise(
      parse_json(fmt::format(R"({{"args": {{"x": {{"dtype": "float32", {}}}}}}})", layout)));
}

inline Json packed() { return input(R"("sizes": [6, 5])"); }
inline Json offset() { return input(R"("sizes": [6, 5], "offset": 7)"); }
inline Json stepped() { return input(R"("sizes": [6, 5], "strides": [10, 2])"); }
inline Json broadcast() { return input(R"("sizes": [6, 5], "strides": [0, 1])"); }
inline Json broadcast_at_offset() {
  return input(R"("sizes": [6, 5], "strides": [0, 1], "offset": 7)");
}

inline bool has_offset(const Call& call) {
  return call.tensors[0].layout.offset > 0 && call.elements() > 0;
}
inline bool broadcasts(const Call& call) {
  const Layout& layout = call.tensors[0].layout;
  for (std::size_t dim = 0; dim < layout.sizes.size(); ++dim) {
    if (layout.sizes[dim] > 1 && layout.strides[dim] == 0) return call.elements() > 0;
  }
  return false;
}

inline Verdict fails_if(bool condition, Kind kind = Kind::kWrongValue) {
  return condition ? Verdict::failure({kind}) : Verdict();
}

inline Reproducer finding(Kind kind, const char* trigger, Json given = packed()) {
  return {.op = subject().name(),
          .kind = kind,
          .trigger = Trigger::parse(trigger),
          .input = std::move(given),
          .definition = subject().definition(),
          .environment = Json::object()};
}

// "KIND (TRIGGER)" for each.
inline std::vector<std::string> titles(const std::vector<Reproducer>& findings) {
  std::vector<std::string> all;
  all.reserve(findings.size());
  for (const Reproducer& each : findings)
    all.push_back(fmt::format("{} ({})", name_of(each.kind), each.trigger.text()));
  return all;
}

using Titles = std::vector<std::string>;

}  // namespace layoutfuzz::unary
