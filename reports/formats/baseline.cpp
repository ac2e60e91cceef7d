#include "reports/formats/baseline.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "generators/draw/group.h"
#include "support/files.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

template <class Test>
PassedCells cells_where(const PassedCells& cells, const Tally& tally, Test test) {
  PassedCells chosen;
  for (const auto& [layout_class, dtypes] : cells) {
    for (const DType dtype : dtypes) {
      if (test(
              layout_class, dtype,
              tally.cells[static_cast<std::size_t>(layout_class)][static_cast<std::size_t>(dtype)]))
        chosen[layout_class].insert(dtype);
    }
  }
  return chosen;
}

Json to_json(const PassedCells& cells) {
  Json json = Json::object();
  for (const auto& [layout_class, dtypes] : cells) {
    std::vector<std::string> names;
    for (const DType dtype : dtypes) names.emplace_back(name_of(dtype));
    json[std::string(name_of(layout_class))] = names;
  }
  return json;
}

void require_object(const Json& json) {
  if (!json.is_object()) throw InputError("expected an object");
}

PassedCells cells_from_json(const Json& json) {
  require_object(json);
  PassedCells cells;
  for (const auto& row : json.items()) {
    const ClassSet classes = find_classes(row.key()).value_or(0);
    if (!std::has_single_bit(classes)) throw InputError("unknown layout class '" + row.key() + "'");
    for (const std::string& dtype : word_list(row.value()))
      cells[static_cast<LayoutClass>(std::countr_zero(classes))].insert(parse_dtype(dtype));
  }
  return cells;
}

BaselineEntry entry_from_json(const Json& json) {
  require_object(json);
  refuse_unknown_keys(json, {"op", "kind", "trigger", "issue", "reproducer"});
  const Json& reproducer = required(json, "reproducer");
  const bool has_issue = json.contains("issue") && !json["issue"].is_null();
  BaselineEntry entry{within("reproducer", [&] { return reproducer_from_json(reproducer); }),
                      has_issue ? required_as<std::string>(json, "issue") : ""};
  // What a reviewer reads must be what the gate accepts.
  const Reproducer& finding = entry.finding;
  for (const auto& [key, value] : {std::pair{"op", finding.op},
                                   {"kind", name_of(finding.kind)},
                                   {"trigger", finding.trigger.text()}}) {
    if (required_as<std::string>(json, key) != value)
      throw InputError(fmt::format("{}: differs from its reproducer's, which is '{}'", key, value));
  }
  return entry;
}

}  // namespace

PassedCells passed_cells(const Tally& tally) {
  PassedCells cells;
  for (std::size_t row = 0; row < tally.cells.size(); ++row) {
    for (std::size_t dtype = 0; dtype < tally.cells[row].size(); ++dtype) {
      if (tally.cells[row][dtype][static_cast<std::size_t>(Outcome::kPassed)] > 0)
        cells[static_cast<LayoutClass>(row)].insert(static_cast<DType>(dtype));
    }
  }
  return cells;
}

PassedCells lost_cells(const PassedCells& before, const Tally& now, bool spares_failures) {
  return cells_where(before, now, [&](LayoutClass, DType, const OutcomeCounts& counts) {
    const auto of = [&](Outcome outcome) { return counts[static_cast<std::size_t>(outcome)]; };
    if (of(Outcome::kPassed) > 0 || (spares_failures && of(Outcome::kFailed) > 0)) return false;
    const std::int64_t compared = of(Outcome::kNumerics) + of(Outcome::kFailed);
    return compared > kGroupSize || std::reduce(counts.begin(), counts.end()) > compared;
  });
}

PassedCells excluded_cells(const PassedCells& before, const Tally& now,
                           const ProblemSource& source) {
  const Operator& op = source.op();
  const PassedCells untried = cells_where(before, now, [](LayoutClass, DType, const auto& counts) {
    return counts == OutcomeCounts{};
  });
  ClassSet wanted = 0;
  for (const auto& row : untried) wanted |= set_of(row.first);
  // Only --large gives huge strides to a large tensor.
  const ClassSet gone = undrawable_classes(source, wanted & ~set_of(LayoutClass::kHugeStride));
  const bool has_dtype = std::ranges::any_of(
      op.arguments, [](const ArgumentSpec& argument) { return argument.dtype.name == "T"; });
  return cells_where(untried, now, [&](LayoutClass layout_class, DType dtype, const auto&) {
    return (gone & set_of(layout_class)) != 0 ||
           (has_dtype && std::ranges::count(op.dtypes, dtype) == 0);
  });
}

void add_cells(PassedCells& cells, const PassedCells& more) {
  for (const auto& [layout_class, dtypes] : more)
    cells[layout_class].insert(dtypes.begin(), dtypes.end());
}

void remove_cells(PassedCells& cells, const PassedCells& gone) {
  for (const auto& [layout_class, dtypes] : gone) {
    for (const DType dtype : dtypes) cells[layout_class].erase(dtype);
  }
  std::erase_if(cells, [](const auto& row) { return row.second.empty(); });
}

Json to_json(const Baseline& baseline) {
  Json json{{"format_version", kBaselineVersion},
            {"findings", Json::array()},
            {"coverage", Json::object()}};
  for (const auto& [finding, issue] : baseline.entries) {
    json["findings"].push_back({{"op", finding.op},
                                {"kind", name_of(finding.kind)},
                                {"trigger", finding.trigger.text()},
                                {"issue", issue},
                                {"reproducer", to_json(finding)}});
  }
  for (const auto& [op, cells] : baseline.coverage) json["coverage"][op] = to_json(cells);
  return json;
}

Baseline baseline_from_json(const Json& json) {
  require_object(json);
  check_format_version(json, kBaselineVersion);
  refuse_unknown_keys(json, {"format_version", "findings", "coverage"});
  Baseline baseline;
  const Json findings = json.value("findings", Json::array());
  if (!findings.is_array()) throw InputError("findings: expected a list");
  for (const Json& entry : findings) {
    baseline.entries.push_back(within(fmt::format("findings[{}]", baseline.entries.size()),
                                      [&] { return entry_from_json(entry); }));
  }
  const Json coverage = json.value("coverage", Json::object());
  if (!coverage.is_object()) throw InputError("coverage: expected an object");
  for (const auto& item : coverage.items()) {
    baseline.coverage[item.key()] =
        within("coverage." + item.key(), [&] { return cells_from_json(item.value()); });
  }
  return baseline;
}

Baseline load_baseline(const std::filesystem::path& path) {
  const Json json = read_json_file(path);
  return within(path.string(), [&] { return baseline_from_json(json); });
}

void save_baseline(const std::filesystem::path& path, Baseline baseline) {
  std::ranges::sort(baseline.entries, {},
                    [](const BaselineEntry& entry) { return entry.finding.identity(); });
  write_atomically(path, pretty_json(to_json(baseline)));
}

}  // namespace layoutfuzz
