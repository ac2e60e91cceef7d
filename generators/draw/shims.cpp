// SHIM: this whole file.
#include "generators/draw/group.h"
#include "generators/draw/spec_source.h"

namespace layoutfuzz {

Problem adopt(const Operator& op, const Call& given) { return SpecSource(&op).problem_of(given); }
Case adopt(const Operator& op, const Case& given) { return SpecSource(&op).with_defaults(given); }
std::optional<Problem> repair(const Operator& op, const Call& edited) {
  return SpecSource(&op).repair(edited);
}
ClassSet undrawable_classes(const Operator& op, ClassSet wanted) {
  return undrawable_classes(SpecSource(&op), wanted);
}
Group Group::numbered(const Operator& op, const DrawSettings& settings, std::int64_t number,
                      const Completion& complete) {
  return numbered(SpecSource(&op), settings, number, complete);
}
Group Group::from_choices(const Operator& op, const DrawSettings& settings, ChoiceSource& choices,
                          const Completion& complete) {
  return from_choices(SpecSource(&op), settings, choices, complete);
}

}  // namespace layoutfuzz
