#include "oracles/verdict/tally.h"

#include <bit>
#include <utility>

#include "support/json.h"

namespace layoutfuzz {
namespace {

constexpr std::int64_t kMaxCount = std::int64_t{1} << 53;

void add(OutcomeCounts& sum, const OutcomeCounts& more) {
  for (std::size_t i = 0; i < sum.size(); ++i) sum[i] += more[i];
}

Json to_json(const OutcomeCounts& counts) {
  Json json = Json::object();
  for (std::size_t i = 0; i < counts.size(); ++i) {
    if (counts[i] != 0) json[name_of(static_cast<Outcome>(i))] = counts[i];
  }
  return json;
}

OutcomeCounts counts_from_json(const Json& json) {
  OutcomeCounts counts{};
  for (const auto& item : json.items()) {
    counts[static_cast<std::size_t>(parse_outcome(item.key()))] =
        integer_between(item.value(), 0, kMaxCount);
  }
  return counts;
}

}  // namespace

bool Tally::has_real_pass() const {
  const std::int64_t passes = of(Outcome::kPassed);
  return passes > hollow_passes || (passes > 0 && of(Outcome::kNumerics) > 0);
}

void Tally::count(Outcome outcome, const Coverage& coverage, std::int64_t times) {
  const auto column = static_cast<std::size_t>(outcome);
  outcomes[column] += times;
  for (ClassSet rest = coverage.classes; rest != 0; rest &= rest - 1)
    cells[std::countr_zero(rest)][static_cast<std::size_t>(coverage.dtype)][column] += times;
  if (outcome == Outcome::kInvalid) return;
  cases += times;
  elements += times * coverage.elements;
}

void Tally::count_arguments(const Verdict& verdict, const Coverage& coverage) {
  constexpr ClassSet kOfAddress = set_of(LayoutClass::kOffset, LayoutClass::kMisaligned);
  const bool is_right = verdict.outcome == Outcome::kPassed && !verdict.is_hollow;
  ArgumentTally* lone = nullptr;
  ClassSet oddities = 0;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const ClassSet classes = coverage.of_argument[i];
    if (is_right) arguments[i].right |= classes;
    if ((classes & ~kShapeClasses) == 0 || is_right) continue;
    if (std::exchange(lone, &arguments[i]) != nullptr) return;
    // An offset mostly misaligns too, and the strides of dims that never step rarely matter.
    oddities = classes & ~kShapeClasses & ~set_of(LayoutClass::kChannelsLast);
    if ((oddities & kNonContiguous) != 0) oddities &= ~set_of(LayoutClass::kSizeOneStride);
    if ((oddities & ~kOfAddress) == 0) oddities = set_of(LayoutClass::kOffset);
  }
  if (lone == nullptr || !std::has_single_bit(oddities)) return;
  if (verdict.why == Reason::kRefused) lone->refused |= oddities;
  for (const Symptom& symptom : verdict.symptoms)
    (symptom.kind == Kind::kError ? lone->raised : lone->wrong) |= oddities;
}

Tally& Tally::operator+=(const Tally& other) {
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    arguments[i].right |= other.arguments[i].right;
    arguments[i].refused |= other.arguments[i].refused;
    arguments[i].raised |= other.arguments[i].raised;
    arguments[i].wrong |= other.arguments[i].wrong;
  }
  cases += other.cases;
  elements += other.elements;
  steered_past += other.steered_past;
  hollow_passes += other.hollow_passes;
  generic_cases += other.generic_cases;
  compile_seconds += other.compile_seconds;
  add(outcomes, other.outcomes);
  for (std::size_t row = 0; row < cells.size(); ++row) {
    for (std::size_t dtype = 0; dtype < cells[row].size(); ++dtype)
      add(cells[row][dtype], other.cells[row][dtype]);
  }
  return *this;
}

Json to_json(const Tally& tally) {
  Json json{{"cases", tally.cases},
            {"elements", tally.elements},
            {"steered_past", tally.steered_past},
            {"hollow_passes", tally.hollow_passes},
            {"outcomes", to_json(tally.outcomes)},
            {"coverage", Json::object()}};
  if (tally.generic_cases > 0) json["generic_cases"] = tally.generic_cases;
  if (tally.compile_seconds > 0) json["compile_seconds"] = tally.compile_seconds;
  for (std::size_t row = 0; row < tally.cells.size(); ++row) {
    for (std::size_t dtype = 0; dtype < tally.cells[row].size(); ++dtype) {
      if (tally.cells[row][dtype] == OutcomeCounts{}) continue;
      const std::string layout_class(name_of(static_cast<LayoutClass>(row)));
      json["coverage"][layout_class][name_of(static_cast<DType>(dtype))] =
          to_json(tally.cells[row][dtype]);
    }
  }
  return json;
}

Tally tally_from_json(const Json& json) {
  Tally tally{.cases = integer_between(required(json, "cases"), 0, kMaxCount),
              .elements = integer_between(required(json, "elements"), 0, kMaxCount),
              .steered_past = integer_between(json.value("steered_past", Json(0)), 0, kMaxCount),
              .hollow_passes = integer_between(json.value("hollow_passes", Json(0)), 0, kMaxCount),
              .generic_cases = integer_between(json.value("generic_cases", Json(0)), 0, kMaxCount),
              .compile_seconds = optional_as(json, "compile_seconds", 0.0),
              .outcomes = counts_from_json(required(json, "outcomes"))};
  for (const auto& row : required(json, "coverage").items()) {
    const ClassSet classes = find_classes(row.key()).value_or(0);
    if (!std::has_single_bit(classes))
      throw InputError("coverage: unknown layout class '" + row.key() + "'");
    for (const auto& cell : row.value().items()) {
      tally.cells[std::countr_zero(classes)][static_cast<std::size_t>(parse_dtype(cell.key()))] =
          counts_from_json(cell.value());
    }
  }
  return tally;
}

}  // namespace layoutfuzz
