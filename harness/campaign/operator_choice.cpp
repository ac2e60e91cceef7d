#include "harness/campaign/operator_choice.h"

#include <algorithm>

#include "generators/recorded/definitions.h"
#include "generators/spec/backward.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

// Only a notice: the targets of a suite share its tolerances, but may each have their own specs.
void check_tolerances(const OpenTarget& target, const Notify& notify) {
  for (const OperatorTolerance& entry : target.settings().tolerances) {
    try {
      target.survey.catalog.select({entry.op});
    } catch (const InputError& error) {
      notify(fmt::format("A tolerance has no effect: {}", error.what()));
    }
  }
}

// As opposed to the in-place and out= forms that are derived from a spec.
bool is_in_own_spec(const Subject& subject) {
  if (subject.is_bundled()) return false;
  const Json& spec = subject.definition()["spec"];
  return !subject.definition().contains("schema") || !spec.contains("ops") ||
         std::ranges::count(word_list(spec["ops"]), subject.name(), qualified_name) != 0;
}

NamedOperators named_by(const OpenTarget& target, const std::vector<std::string>& patterns,
                        const std::vector<Subject>& subjects) {
  NamedOperators named;
  for (const auto& [name, operators] : target.listing.named) {
    if (std::ranges::find_first_of(subjects, operators, {}, &Subject::name) != subjects.end())
      named[name] = operators;
  }
  for (const std::string& pattern : patterns)
    named[pattern] = target.survey.catalog.select({pattern});
  // A user's spec names its operator too, unless the target lists its own operators.
  for (const Subject& subject : subjects) {
    const auto is_it = [&](const auto& entry) {
      return entry.second == std::vector{subject.name()};
    };
    if (!target.own_offer && is_in_own_spec(subject) && std::ranges::none_of(named, is_it))
      named[subject.name()] = {subject.name()};
  }
  return named;
}

}  // namespace

void OperatorChoice::keep_only(const std::vector<std::string>& operators) {
  std::erase_if(subjects, [&](const Subject& subject) {
    if (std::ranges::count(operators, subject.name()) != 0) return false;
    std::erase_if(named, [&](const auto& entry) {
      return std::ranges::count(entry.second, subject.name()) != 0;
    });
    return true;
  });
}

OperatorChoice choose_operators(OpenTarget& target, const std::vector<std::string>& patterns,
                                const DrawSettings& draw, const Notify& notify) {
  std::vector<Subject> subjects = target.select(patterns);
  check_tolerances(target, notify);
  std::erase_if(subjects, [&](const Subject& subject) {
    return !draw.dtypes.empty() && subject.is_tensor_operator() &&
           usable_dtypes(*subject.domain().tensor_operator(), draw).empty();
  });
  if (subjects.empty())
    throw InputError("--dtypes: none of the chosen operators takes any of these");
  for (Subject& subject : subjects) {
    if (!subject.definition().contains("inferred_grads") || subject.is_recorded()) continue;
    Json definition = subject.definition();
    infer_gradients(definition, target.runner.differentiable_results(subject));
    subject = Subject(subject.name(), std::move(definition));
  }
  NamedOperators named = named_by(target, patterns, subjects);
  return {std::move(subjects), std::move(named)};
}

}  // namespace layoutfuzz
