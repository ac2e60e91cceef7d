// Runs one call against its reference, and gathers the facts that oracles/verdict/decision.h asks
// for. A pass costs one call and a byte comparison.
#pragma once

#include <deque>

#include "generators/case/layout_class.h"
#include "oracles/check/reference.h"

namespace layoutfuzz {

// Is told whose code runs next, so that a death or a hang is charged to the right one.
class CheckObserver {
 public:
  enum class Callee : std::uint8_t {
    kCandidate,
    kReference,
    kNative,
    kGuess,
    kAtRisk,     // The candidate, on an input that it may refuse in any way but by straying.
    kRehearsal,  // The same, where not even that counts.
  };

  virtual void enter(Callee callee) = 0;
  virtual void count_candidate_call() = 0;

 protected:
  ~CheckObserver() = default;
};

// What vouches for a call's being a valid input.
enum class Provenance : std::uint8_t {
  kSpecified,
  kRecorded,  // Though the recording may lack some state without which the kernel raises.
  kGuessed,   // Nothing. What the packed call does is then no crash or error of the kernel's.
};

struct CheckerSetup {
  const Operator& op;
  Executor& on_device;
  Executor& on_host;
  CheckObserver& observer;
  std::string (*describe)(const Symptom&);  // For the message about a mistaken spec.
  bool is_native = false;                   // The candidate is native PyTorch.
  bool is_strict = false;
  ClassSet withheld_bits = 0;  // Lazy bits that no caller hands to the candidate.
  ModeSet modes = 0;           // Those in which this worker can call it, besides the plain one.
  std::vector<Tolerance> tolerances;
  std::unique_ptr<Kernel> candidate;
  // Exactly one of these is the reference.
  std::unique_ptr<Kernel> native;
  std::unique_ptr<Kernel> own_reference;
};

class Checker {
 public:
  explicit Checker(CheckerSetup setup);

  Verdict check(const Call& call, Depth depth, Provenance provenance = Provenance::kSpecified);
  // Runs the candidate for its effect on later calls.
  void warm_up(const Call& call) { run_candidate(call); }
  Kernel& candidate() const { return *setup_.candidate; }
  // What the reference gives for a packed call. Empty where it does not return.
  Results reference_results(const Call& call);

 private:
  struct Expectation {
    Reference reference;
    Results accepted;  // The last results that agreed without being identical.
  };

  Reference& reference() { return expectation_->reference; }
  void prepare(const Call& call);
  void refuse_mistaken_spec();
  Verdict judge_reference_ending(const Call& call, bool must_return);
  CheckObserver::Callee callee_for(const Call& call) const;
  Verdict check_as_given(const Call& call, Depth depth);
  bool is_excused(const Symptom& violation);
  bool is_right_when_packed(const Call& call);
  void run_candidate(const Call& call, CheckObserver::Callee callee, Observation& seen);
  Observation run_candidate(const Call& call);
  Observation run_native(const Call& call);
  Difference compare(const Call& call, const Results& actual);
  // Whether the candidate's results are these, but for rounding.
  bool agree_closely(const Call& call, const Results& other);

  Verdict judge_pass(const Call& call);
  Verdict judge_ending(const Call& call, const Ending& ending, Depth depth);
  Verdict judge_results(const Call& call, Depth depth);
  Verdict judge_difference(const Call& call, Difference difference, Depth depth);

  bool is_reference_the_candidate() const;
  bool is_reference_repeatable(const Call& call);
  Opinion native_opinion(const Call& call, Kind kind);
  Opinion twin_opinion(const Call& call);
  bool is_steady(const Call& call);
  bool changes_result(const Call& call, const Call& other);

  // In risky_inputs.cpp.
  Observation run_at_risk(const Call& call, CheckObserver::Callee callee);
  bool may_ask_what_reference_refuses() const;
  Verdict judge_refused_input(const Call& given, Verdict invalid);
  Verdict check_enlarged(const Call& given, Depth depth);

  CheckerSetup setup_;
  const Operator& op_;
  // A layout that overlaps changes the values. It uses the second, so that the rest of its group
  // keeps the first.
  std::deque<Expectation> expectations_;
  Expectation* expectation_ = nullptr;
  Provenance provenance_ = Provenance::kSpecified;
  bool values_only_ = false;  // This call's metadata has been judged, so comparisons look past it.
  bool has_platforms_dtypes_ = false;  // Native PyTorch gives the results these dtypes too.
  Observation seen_;
};

}  // namespace layoutfuzz
