#include "harness/campaign/draw_settings.h"

#include <algorithm>

#include "generators/case/case_json.h"
#include "generators/recorded/definitions.h"

namespace layoutfuzz {
namespace {

// The interpreter runs each program of a grid in Python, so large tensors take minutes.
constexpr std::int64_t kInterpretedMaxElements = 256;

}  // namespace

DrawSettings draw_settings_for(const OpenTarget& target, const SearchOptions& options,
                               const std::vector<Subject>& subjects) {
  const Survey& survey = target.survey;
  DrawSettings draw = options.campaign.draw;
  // A recorded call is as large as it was, and its source keeps the others small.
  draw.max_elements = options.max_elements.value_or(
      std::ranges::all_of(subjects, &Subject::is_recorded) ? kMaxCaseElements
      : survey.is_interpreted                              ? kInterpretedMaxElements
                                                           : kDefaultMaxElements);
  draw.max_outsize_elements = options.max_elements.value_or(kDefaultMaxOutsizeElements);
  draw.large_bytes = options.large ? kLargeBytes : 0;
  draw.vary_tuning = survey.compiles && !target.settings().tunes_itself;
  draw.is_interpreted = survey.is_interpreted;
  draw.is_on_gpu = target.settings().device != "cpu";
  draw.is_timed = !options.campaign.budget.cases;
  draw.launches_triton = survey.compiles;
  if (draw.rations_compiling() && options.engine == nullptr &&
      std::ranges::all_of(subjects, &Subject::is_tensor_operator))
    draw.group_size = kRationedGroupSize;
  draw.checks.modes = survey.call_modes;
  const bool is_pinned = draw.vary_tuning || survey.is_interpreted;
  if (!is_pinned) draw.checks.modes &= ~modes_of(CallMode::kAutotuneTrials);
  if (options.max_elements) draw.checks.modes &= ~modes_of(CallMode::kPastInt32);
  for (const std::string& name : options.without) draw.checks.turn_off(name);
  return draw;
}

std::vector<Note> checks_that_are_off(const OpenTarget& target, const DrawSettings& draw,
                                      const std::vector<Subject>& subjects) {
  const Settings& settings = target.settings();
  DrawSettings compiled = draw;
  compiled.is_interpreted = false;
  const auto loses_dtypes = [&](const Subject& subject) {
    const Operator* op =
        subject.is_tensor_operator() ? subject.domain().tensor_operator() : nullptr;
    return op != nullptr && usable_dtypes(*op, draw) != usable_dtypes(*op, compiled);
  };
  std::vector<Note> off;
  if (draw.guard && !target.survey.has_guard_pages)
    off.push_back(note_of("*", Incident::kGuardOff, {settings.device}));
  if (settings.tunes_itself && draw.is_interpreted)
    off.push_back(note_of("*", Incident::kAutotuneOff));
  if (draw.is_interpreted && std::ranges::any_of(subjects, loses_dtypes))
    off.push_back(note_of("*", Incident::kInterpretedDTypesOff));
  if (draw.is_on_gpu && (target.survey.call_modes & kStreamModes) == 0)
    off.push_back(note_of("*", Incident::kCallModesOff, {settings.device}));
  else if (!target.survey.has_guard_pages)
    off.push_back(note_of("*", Incident::kWrappedOffsetsOff, {settings.device}));
  for (const std::string& limit : target.survey.limits)
    off.push_back(note_of("*", Incident::kFeatureOff, {limit}));
  return off;
}

}  // namespace layoutfuzz
