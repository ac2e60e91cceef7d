#include "generators/draw/dry_run.h"

#include <array>

#include "generators/draw/spec_source.h"
#include "support/json.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

constexpr int kDraws = 256;
constexpr std::array<std::int64_t, 4> kElements{16, 600, 33'000, 1 << 18};

void evaluate_result_rules(const Operator& op, const Call& call) {
  for (const auto& entry : op.results) {
    const ResultSpec& result = entry.second;
    within(fmt::format("the spec of {}: results.{}", op.name(), entry.first), [&] {
      for (const Expression* rule : {&result.below, &result.ignore, &result.unordered_along,
                                     &result.along, &result.distinct, &result.strides}) {
        evaluate_about(op, call, *rule);
      }
    });
  }
}

void dry_run_form(const Operator& op) {
  ChoiceSource choices(1);
  bool any_met = false;
  for (int draw = 0; draw < kDraws; ++draw) {
    const std::int64_t elements = std::min(kElements[draw % kElements.size()], op.max_elements);
    Evaluator evaluator(op, choices,
                        {.elements = elements, .allow_empty = draw % 7 == 6, .dtypes = op.dtypes});
    const std::optional<Problem> problem = evaluate_problem(evaluator, INT64_MAX);
    if (problem) evaluate_result_rules(op, problem->call);
    any_met = any_met || problem.has_value();
  }
  if (any_met) return;
  throw InputError(fmt::format(
      "the spec of {}: {}: none of {} draws met it; {}", op.name(),
      op.requirements.empty() ? "max_elements" : "require", kDraws,
      op.requirements.empty()
          ? "raise it, or make the shapes smaller"
          : "put the condition into the choice, as size(8, 4096, 8) does for multiples of 8"));
}

}  // namespace

void dry_run_spec(const Operator& op) {
  for (const Operator& form : forms_of(op)) dry_run_form(form);
}

}  // namespace layoutfuzz
