// The page is drawn by its scripts from the data that this file embeds.
#include <algorithm>

#include "generators/case/case_json.h"
#include "generators/case/construction.h"
#include "generators/domain/domain.h"
#include "generators/draw/problem_source.h"
#include "reports/formats/title.h"
#include "reports/formats/verdict_text.h"
#include "reports/pages/pages.h"
#include "reports/render/argument_table.h"
#include "reports/render/assets.h"
#include "reports/render/campaign_text.h"
#include "reports/render/digest.h"
#include "reports/render/finding_text.h"
#include "reports/render/site_text.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

constexpr std::int64_t kShownValues = 256;
constexpr std::size_t kMaxTextBytes = 4000;

template <class Enum>
Json names_of(int count) {
  Json names = Json::array();
  for (int index = 0; index < count; ++index) names.push_back(name_of(static_cast<Enum>(index)));
  return names;
}

// [layout class, dtype, passed, failed, declined, other] for each cell that was tried.
Json cells_of(const Tally& tally) {
  Json cells = Json::array();
  for (std::size_t row = 0; row < tally.cells.size(); ++row) {
    for (std::size_t dtype = 0; dtype < tally.cells[row].size(); ++dtype) {
      if (tally.cells[row][dtype] == OutcomeCounts{}) continue;
      CellCounts sum;
      sum.add(tally.cells[row][dtype]);
      cells.push_back({row, dtype, sum.passed, sum.failed, sum.declined, sum.other});
    }
  }
  return cells;
}

Json operator_data(const std::string& name, const OperatorDigest& digest) {
  Json notes = Json::array();
  for (const Note* note : digest.notes)
    notes.push_back(
        fmt::format("{} x{}: {}", note->kind_name(), note->count, one_line(note->reason, 200)));
  const bool ran = digest.record != nullptr;
  return {{"name", name},
          {"standing", digest.standing()},
          {"cases", ran ? digest.record->tally.cases : 0},
          {"cells", ran ? cells_of(digest.record->tally) : Json::array()},
          {"notes", notes}};
}

Json tensor_data(const Call& call, std::size_t index) {
  const Tensor& tensor = call.tensors[index];
  const Storage& storage = call.storages[tensor.storage];
  const std::int64_t bytes = element_bytes(tensor.dtype);
  Json values = Json::array();
  for (std::int64_t i = 0; i < std::min(tensor.layout.numel(), kShownValues); ++i)
    values.push_back(format_element(tensor.dtype, tensor.values->data() + i * bytes));
  const Idiom idiom = find_idiom(tensor.layout, call.capacity(tensor));
  return {{"name", call.label_of(index)},
          {"dtype", name_of(tensor.dtype)},
          {"construction",
           fmt::format("{}[{}]{}{}{}", name_of(tensor.dtype), join(idiom.buffer), idiom.suffix,
                       tensor.conj ? ".conj()" : "", tensor.neg ? "._neg_view()" : "")},
          {"sizes", tensor.layout.sizes},
          {"strides", tensor.layout.strides},
          {"offset", tensor.layout.offset},
          {"values", values},
          {"storage", tensor.storage},
          {"storageElements", call.capacity(tensor)},
          {"misalignment", storage.misalignment},
          {"poison", name_of(storage.is_sparse() ? Poison::kZero : storage.poison)}};
}

// Tensors are drawn; whatever else the case holds is given as lines.
void add_input(const Reproducer& finding, Json& data) {
  const std::unique_ptr<Domain> domain = make_domain(finding.definition);
  std::vector<std::string> lines = domain->describe(finding.input);
  data["tensors"] = Json::array();
  if (const ProblemSource* source = domain->source()) {
    const Call call = source->with_defaults(case_from_json(finding.input)).call;
    for (std::size_t i = 0; i < call.tensors.size(); ++i)
      data["tensors"].push_back(tensor_data(call, i));
    const auto first = lines.end() - std::ssize(describe_call(call));
    lines.erase(first, first + std::ssize(call.tensors));
  }
  data["arguments"] = shortened(join(lines, "\n"), kMaxTextBytes);
}

Json symptom_data(const Symptom& symptom) {
  const WrongElements wrong = symptom.elements() != nullptr ? *symptom.elements() : WrongElements();
  Json data{{"kind", name_of(symptom.kind)},
            {"summary", shortened(summary_of(symptom), kMaxTextBytes)},
            {"log", shortened(symptom.log, kMaxTextBytes)},
            {"sizes", wrong.sizes},
            {"wrong", wrong.positions},
            {"listsAll", wrong.count == std::ssize(wrong.positions)},
            {"expected", one_line(expected_text(symptom), 100)},
            {"actual", one_line(actual_text(symptom), 100)}};
  if (const auto* stray = symptom.as<StrayWrite>())
    data["stray"] = {{"tensor", stray->tensor}, {"element", stray->element}};
  if (const auto* changed = symptom.as<InputChanged>())
    data["changed"] = {{"tensor", changed->tensor}, {"index", changed->index}};
  return data;
}

std::string anchor_of(const Reproducer& finding) {
  if (!finding.loose_file.empty())
    return (finding.loose_file.parent_path() / finding.id()).string();
  return finding.part.empty() ? finding.id() : finding.part + "/" + finding.id();
}

Json cause_data(const ReportedCause& cause, bool is_gone) {
  Json findings = Json::array();
  for (const Reproducer* finding : cause.findings) {
    findings.push_back({{"id", is_gone ? "" : anchor_of(*finding)},
                        {"op", finding->label()},
                        {"trigger", finding->trigger.text()}});
  }
  return {{"severity", name_of(cause.severity())},
          {"title", title_of(cause.lead())},
          {"where", whereabouts_of(cause.lead())},
          {"change", name_of(cause.change)},
          {"isGone", is_gone},
          {"findings", findings}};
}

Json finding_data(const Reproducer& finding, const std::filesystem::path& file) {
  Json symptoms = Json::array();
  for (const Symptom* symptom : own_symptoms(finding)) symptoms.push_back(symptom_data(*symptom));
  Json data{{"id", anchor_of(finding)},
            {"op", finding.label()},
            {"kind", name_of(finding.kind)},
            {"meaning", meaning_of(finding.kind)},
            {"trigger", finding.trigger.text()},
            {"symptoms", symptoms},
            {"twin", name_of(finding.verdict.opinions.twin)},
            {"native", name_of(finding.verdict.opinions.native)},
            {"caveats", caveats_of(finding)},
            {"where", whereabouts_of(finding)},
            {"file", shell_word(file.string())}};
  if (const Site* site = finding.site()) {
    data["access"] = describe_access(*site);
    data["excerpt"] = join(excerpt_lines(*site), "\n");
  }
  add_input(finding, data);
  return data;
}

// Without a '<', nothing in it can end the script element.
std::string embedded(const Json& json) {
  return replace_all(printable(dump_json(json)), "<", "\\u003c");
}

std::string data_of(const Report& report) {
  const Summary& summary = report.summary;
  const Json campaign{{"target", describe_target(summary.settings)},
                      {"counts", describe_counts(summary)},
                      {"causes", report.count_causes()},
                      {"environment", describe_environment(summary.environment)},
                      {"layouts", names_of<LayoutClass>(kLayoutClassCount)},
                      {"dtypes", names_of<DType>(kDTypeCount)}};
  // One entry at a time: as one tree, a thousand operators would take 100 MB.
  std::vector<std::string> operators;
  std::vector<std::string> findings;
  for (const auto& [name, digest] : digest_operators(summary))
    operators.push_back(embedded(operator_data(name, digest)));
  for (const Reproducer* finding : report.findings())
    findings.push_back(embedded(finding_data(*finding, report.path_of(*finding))));
  Json causes = Json::array();
  for (const ReportedCause& cause : report.causes) causes.push_back(cause_data(cause, false));
  for (const ReportedCause& cause : report.gone) causes.push_back(cause_data(cause, true));
  std::vector<std::string> arguments;
  for (const ArgumentRow& row : argument_table(summary)) {
    arguments.push_back(embedded({{"op", row.op},
                                  {"argument", row.argument},
                                  {"right", describe_right(row)},
                                  {"refused", row.refused},
                                  {"wrong", row.wrong},
                                  {"guard", row.guard},
                                  {"contract", row.contract}}));
  }
  return fmt::format(
      "{{\"campaign\": {},\n\"causes\": {},\n\"operators\": [{}],\n\"findings\": "
      "[{}],\n\"arguments\": [{}]}}",
      embedded(campaign), embedded(causes), join(operators, ",\n"), join(findings, ",\n"),
      join(arguments, ",\n"));
}

}  // namespace

std::string html_page(const Report& report) {
  std::string scripts;
  for (const char* name : {"elements.js", "storage.js", "findings.js", "matrix.js", "arguments.js",
                           "causes.js", "page.js"})
    scripts += asset(name);
  return fmt::format(
      "{}<noscript><pre>{}</pre></noscript>\n<script id=\"data\" "
      "type=\"application/json\">{}</script>\n<script>\n\"use strict\";\n{}</script>\n",
      replace_all(std::string(asset("page.html")), "/* page.css */", asset("page.css")),
      xml_text(describe_target(report.summary.settings) + "\n" + describe_causes(report) +
               describe_search(report.summary, NoteDetail::kMain)),
      data_of(report), scripts);
}

}  // namespace layoutfuzz
