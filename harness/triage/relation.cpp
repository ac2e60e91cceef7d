#include "harness/triage/relation.h"

#include <algorithm>

#include "generators/domain/earlier_calls.h"

namespace layoutfuzz {
namespace {

class FaultPair {
 public:
  FaultPair(const Fault& known, const Fault& other, const Subject& subject)
      : known_(known), other_(other), subject_(subject) {}

  bool has(Relation relation) const {
    switch (relation) {
      case Relation::kSame:
        return known_.kind == other_.kind && share_trigger();
      case Relation::kOtherKind:
        return known_.kind != other_.kind && shows_others_family() && share_trigger();
      case Relation::kStaleState:
        return known_.needs_earlier_call && other_.needs_earlier_call;
      case Relation::kAftermath:
        return is_aftermath();
      case Relation::kNarrower:
        return is_narrower();
      case Relation::kUnsteady:
        return is_unsteady();
      case Relation::kMeetsTrigger:
        return shows_others_family() && meets(other_.input, known_.trigger);
      case Relation::kFatalForm:
        return is_fatal_form();
      case Relation::kDistinct:
        break;
    }
    return false;
  }

 private:
  bool have_triggers() const { return known_.trigger != nullptr && other_.trigger != nullptr; }
  bool share_trigger() const { return have_triggers() && *known_.trigger == *other_.trigger; }
  bool share_family() const { return family_of(known_.kind) == family_of(other_.kind); }
  bool shows_others_family() const {
    return share_family() ||
           std::ranges::count(known_.also, family_of(other_.kind), family_of) != 0;
  }
  // A file written by hand need not record its operator.
  bool meets(const Json* input, const Trigger* trigger) const {
    return input != nullptr && trigger != nullptr && subject_.definition().is_object() &&
           subject_.domain().may_meet(*input, *trigger);
  }

  bool is_aftermath() const {
    const bool strays = known_.kind == Kind::kStrayWrite || known_.kind == Kind::kStrayRead;
    return strays && other_.kind == Kind::kCrash && other_.input != nullptr &&
           std::ranges::any_of(earlier_calls(*other_.input),
                               [&](const Json& call) { return meets(&call, known_.trigger); });
  }

  bool is_narrower() const {
    if (!have_triggers() || (known_.is_flaky && !other_.is_flaky)) return false;
    if (share_family()) return is_special_case(*other_.trigger, *known_.trigger);
    // A store to the wrong address may land in a gap, or on another element.
    return known_.kind == Kind::kStrayWrite && family_of(other_.kind) == Family::kWrongResult &&
           share_trigger() && !known_.trigger->empty();
  }

  bool is_unsteady() const {
    const bool are_flaky = known_.is_flaky && other_.is_flaky;
    const bool is_guess = !known_.is_flaky && (known_.is_cut_short || other_.is_cut_short);
    if (!share_family() || (!are_flaky && !is_guess)) return false;
    return (!known_.is_cut_short && meets(other_.input, known_.trigger)) ||
           ((are_flaky || known_.is_cut_short) && meets(known_.input, other_.trigger));
  }

  bool is_fatal_form() const {
    if (other_.kind != Kind::kCrash || !have_triggers()) return false;
    return share_trigger() ||
           (!layout_conditions(*other_.trigger).empty() &&
            !layout_conditions(*known_.trigger).empty() && meets(other_.input, known_.trigger));
  }

  const Fault& known_;
  const Fault& other_;
  const Subject& subject_;
};

}  // namespace

Fault Fault::of(const Reproducer& finding) {
  return {finding.op,
          finding.kind,
          finding.also,
          &finding.trigger,
          &finding.input,
          finding.is_flaky(),
          finding.needs_earlier_call(),
          finding.is_cut_short};
}

Relation relate(const Fault& known, const Fault& other, const Subject& subject, Policy policy) {
  if (known.op != other.op) return Relation::kDistinct;
  const FaultPair pair(known, other, subject);
  const auto held = std::ranges::find_if(policy, [&](Relation each) { return pair.has(each); });
  return held == policy.end() ? Relation::kDistinct : *held;
}

}  // namespace layoutfuzz
