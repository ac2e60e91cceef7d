#include "harness/triage/script_shrinking.h"

#include <algorithm>
#include <cmath>

#include "generators/case/case_json.h"
#include "oracles/verdict/refusal.h"

namespace layoutfuzz {
namespace {

using ScriptEnding = ScriptOutcome::Ending;

// A script's reference computes in the case's own dtype, which may be a narrow one.
constexpr double kReferenceRtol = 0.02;
constexpr std::size_t kComparedLetters = 40;

bool leaves_storage(const Reproducer& finding, const Symptom& symptom) {
  if (const auto* write = symptom.as<StrayWrite>())
    return write->place != StrayWrite::Place::kInGap;
  if (symptom.kind != Kind::kStrayRead && symptom.kind != Kind::kIndexOutOfRange) return false;
  const Call call = case_from_json(finding.input).call;
  const StrayAccess* access =
      symptom.site && symptom.site->access ? &*symptom.site->access : nullptr;
  bool has_gaps = false;
  for (std::size_t i = 0; i < call.tensors.size(); ++i) {
    const std::int64_t capacity = call.capacity(call.tensors[i]);
    if (access != nullptr && access->tensor == call.label_of(i)) return access->used >= capacity;
    has_gaps = has_gaps || capacity > call.tensors[i].layout.numel();
  }
  return !has_gaps;
}

// Without these a script would fail only by the luck of what memory holds, or because of the
// interpreter's own bugs. One run could not tell.
std::set<Aid> evident_needs(const Reproducer& finding, const Symptom& symptom) {
  const LaunchMode& launch = finding.verdict.launch;
  std::set<Aid> needs;
  if (leaves_storage(finding, symptom)) needs.insert(Aid::kMargins);
  if (symptom.kind == Kind::kUnwrittenOutput) needs.insert(Aid::kFreshMemory);
  if (finding.input.value("tuning", 0) != 0 || (launch.is_interpreted && launch.is_autotuned))
    needs.insert(Aid::kOneConfig);
  if (launch.combines_masks) needs.insert(Aid::kInterpreterRepairs);
  return needs;
}

// Sizes and addresses in a message differ from run to run.
std::string letters_in(std::string text) {
  std::erase_if(text, [](unsigned char letter) { return std::isalpha(letter) == 0; });
  return text;
}

bool is_same_error(const KernelError& error, const ScriptOutcome& outcome) {
  const std::size_t colon = error.message.find(": ");
  const bool has_type = colon != std::string::npos && colon < error.message.find(' ');
  const std::string said = letters_in(error.message.substr(has_type ? colon : 0));
  return letters_in(outcome.message)
             .find(said.empty() ? letters_in(error.message) : said.substr(0, kComparedLetters)) !=
         std::string::npos;
}

// The assertion must be about the result that was wrong, and expect what the harness did.
bool compares_same_result(const WrongElements& wrong, const Compared& compared,
                          const ScriptOutcome& outcome) {
  const std::optional<Dims>& sizes = outcome.actual.sizes;
  if (!sizes || sizes != outcome.expected.sizes ||
      (*sizes != wrong.sizes && !compared.is_one_element))
    return false;
  if (compared.has_random_inputs) return true;
  const double wanted = wrong.first.expected.number.real();
  const double seen = outcome.expected.element.value_or(NAN);
  return seen == wanted || (std::isnan(seen) && std::isnan(wanted)) ||
         std::abs(seen - wanted) <= wrong.tolerance + kReferenceRtol * std::abs(wanted);
}

bool shows(const Symptom& symptom, const Compared& compared, const ScriptOutcome& outcome) {
  if (const auto* error = symptom.as<KernelError>())
    return outcome.ending == ScriptEnding::kRaised && is_same_error(*error, outcome);
  if (symptom.kind == Kind::kCrash)
    return outcome.ending == ScriptEnding::kDied || tells_of_lost_context(outcome.message);
  if (outcome.ending != ScriptEnding::kFailed) return false;
  return symptom.elements() == nullptr ||
         compares_same_result(*symptom.elements(), compared, outcome);
}

// The likeliest first.
std::vector<Aid> remedies_for(const ScriptOutcome& outcome) {
  using enum Aid;
  switch (outcome.ending) {
    case ScriptEnding::kPassed:
      return {kPoison, kValues, kMargins, kOneConfig, kFreshMemory, kHarnessCall};
    case ScriptEnding::kFailed:
      return {kOtherNesting, kHarnessCall};
    case ScriptEnding::kRaised:
      if (outcome.error_type == "InterpreterError") return {kLoopBounds, kInterpreterRepairs};
      if (outcome.error_type == "TypeError") return {kNoDefaults, kOtherNesting, kHarnessCall};
      return {kOneConfig,          kDefaultDevice, kOtherNesting, kHarnessCall,
              kInterpreterRepairs, kValues,        kPoison};
    case ScriptEnding::kDied:
      return {kMargins, kPoison, kOneConfig, kInterpreterRepairs};
    case ScriptEnding::kTimedOut:
      break;
  }
  return {kOneConfig};
}

class ScriptShrinker {
 public:
  ScriptShrinker(const Reproducer& finding, const Symptom& symptom, const RunScript& run)
      : finding_(finding), symptom_(symptom), run_(run) {}

  std::optional<ScriptPlan> shrink(ScriptPlan plan) {
    plan.needs.merge(evident_needs(finding_, symptom_));
    if (text_of(plan).empty()) return std::nullopt;
    std::vector<Aid> added;
    while (!try_out(plan)) {
      const std::vector<Aid> remedies = remedies_for(last_);
      const auto next = std::ranges::find_if(remedies, [&](Aid aid) {
        ScriptPlan aided = plan;
        aided.needs.insert(aid);
        return !text_of(aided).empty() && text_of(aided) != text_of(plan);
      });
      if (next == remedies.end()) return std::nullopt;
      plan.needs.insert(added.emplace_back(*next));
    }
    // The last one made the difference. Those before it may have been no help.
    for (std::size_t i = 0; i + 1 < added.size(); ++i) {
      ScriptPlan plainer = plan;
      plainer.needs.erase(added[i]);
      if (text_of(plainer) == text_of(plan) || try_out(plainer)) plan = std::move(plainer);
    }
    return plan;
  }

 private:
  std::string text_of(const ScriptPlan& plan) const {
    return short_script(finding_, plan).value_or(ShortScript()).text;
  }

  // Where it shows the fault, the plan gets what the script saw.
  bool try_out(ScriptPlan& plan) {
    const WrongElements* wrong = symptom_.elements();
    const ShortScript script = short_script(finding_, plan).value();
    const std::int64_t position =
        wrong == nullptr || wrong->positions.empty() ? 0 : wrong->positions[0];
    last_ = run_(script, position);
    // Whether a wild access faults depends on the process.
    if (symptom_.kind == Kind::kCrash && shows(symptom_, script.compared, last_))
      last_ = run_(script, position);
    if (!shows(symptom_, script.compared, last_)) return false;
    plan.actual = last_.actual.text;
    plan.expected = last_.expected.text;
    return true;
  }

  const Reproducer& finding_;
  const Symptom& symptom_;
  const RunScript& run_;
  ScriptOutcome last_;
};

}  // namespace

std::optional<ScriptPlan> shrink_script(const Reproducer& finding, ScriptPlan plan,
                                        const RunScript& run) {
  const Symptom* symptom = scripted_symptom(finding);
  if (symptom == nullptr || !finding.input.contains("args")) return std::nullopt;
  return ScriptShrinker(finding, *symptom, run).shrink(std::move(plan));
}

}  // namespace layoutfuzz
