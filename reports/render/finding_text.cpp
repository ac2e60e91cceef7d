#include "reports/render/finding_text.h"

#include <array>

#include "generators/domain/domain.h"
#include "reports/formats/verdict_text.h"
#include "reports/render/site_text.h"
#include "support/escape.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

constexpr std::size_t kShownLogLines = 6;
constexpr std::size_t kKernelsWidth = 240;

void add_field(std::string& text, const std::string& label, const std::vector<std::string>& lines) {
  for (std::size_t i = 0; i < lines.size(); ++i)
    text += fmt::format("  {:9}{}\n", i == 0 ? label : "", replace_all(lines[i], "\n", " "));
}

}  // namespace

std::string meaning_of(Kind kind) {
  constexpr std::array<const char*, kKindCount> kMeanings{
      "crashes",
      "does not return in time",
      "raises an error on a valid input",
      "writes outside the tensors that it may write",
      "changes an input",
      "returns a wrong shape or dtype",
      "returns an index that is out of range",
      "returns a result that depends on memory outside its inputs",
      "returns a result that depends on uninitialised memory",
      "returns a wrong value",
      "returns memory that it shares with an input"};
  return kMeanings[static_cast<std::size_t>(kind)];
}

std::vector<const Symptom*> own_symptoms(const Reproducer& finding) {
  std::vector<const Symptom*> own;
  for (const Symptom& symptom : finding.verdict.symptoms) {
    if (finding.shows(symptom.family())) own.push_back(&symptom);
  }
  return own;
}

std::string describe_opinions(const Reproducer& finding) {
  std::vector<std::string> opinions;
  const auto [twin, native] = finding.verdict.opinions;
  if (twin != Opinion::kNotAsked) opinions.push_back("on packed copies: " + name_of(twin));
  if (native != Opinion::kNotAsked) opinions.push_back("native PyTorch: " + name_of(native));
  return join(opinions, "; ");
}

std::vector<std::string> caveats_of(const Reproducer& finding) {
  std::vector<std::string> caveats = finding.verdict.remarks;
  if (finding.is_flaky())
    caveats.push_back(fmt::format("flaky: failed {} of {} runs", finding.failures, finding.runs));
  if (finding.verdict.why == Reason::kOnlyReferenceRefused)
    caveats.push_back(reason_of(finding.verdict));
  if (finding.verdict.is_shared_with_native())
    caveats.emplace_back("shared with native: PyTorch's own kernel gives the same answer");
  if (finding.is_cut_short) {
    caveats.emplace_back(
        "not minimal: time ran out, so it was saved as it stood and its trigger is a guess; "
        "layoutfuzz shrink goes on from here");
  } else if (!finding.is_minimal) {
    caveats.emplace_back("not minimal: the shrink budget ran out");
  }
  return caveats;
}

std::string describe_finding(const Reproducer& finding, const std::filesystem::path& file) {
  std::string text = fmt::format("{} in {}  [{}]\n", name_of(finding.kind),
                                 one_line(finding.label()), finding.id());
  add_field(text, "trigger", {finding.trigger.text()});
  add_field(text, "input", make_domain(finding.definition)->describe(finding.input));
  for (const Symptom* symptom : own_symptoms(finding)) {
    add_field(text, "result", split(summary_of(*symptom), "\n"));
    std::vector<std::string> log = split(symptom->log, "\n");
    if (log.size() > kShownLogLines) log.erase(log.begin(), log.end() - kShownLogLines);
    add_field(text, "log", log);
  }
  if (const Site* site = finding.site()) {
    add_field(text, "site", split(whereabouts_of(finding) + "\n" + describe_access(*site), "\n"));
    add_field(text, "", excerpt_lines(*site));
  } else if (!finding.verdict.kernels.empty()) {
    add_field(text, "kernels", {one_line(join(finding.verdict.kernels), kKernelsWidth)});
  }
  const std::string opinions = describe_opinions(finding);
  if (!opinions.empty()) add_field(text, "others", {opinions});
  add_field(text, "note", caveats_of(finding));
  add_field(text, "replay", {"layoutfuzz replay " + shell_word(file.string())});
  return printable(text);
}

}  // namespace layoutfuzz
