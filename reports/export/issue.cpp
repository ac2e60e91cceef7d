#include "reports/export/issue.h"

#include "generators/domain/domain.h"
#include "reports/export/script.h"
#include "reports/export/tile_script.h"
#include "reports/formats/environment.h"
#include "reports/formats/verdict_text.h"
#include "reports/render/text_report.h"
#include "support/escape.h"
#include "support/files.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

constexpr std::size_t kMaxBlockBytes = 4000;

std::string section(const std::string& heading, const std::string& body) {
  return body.empty() ? "" : fmt::format("\n### {}\n\n{}", heading, body);
}

std::string block(const std::string& text) {
  return text.empty() ? "" : markdown_block(shortened(without_home(text), kMaxBlockBytes));
}

std::string overview_of(const Reproducer& finding) {
  const Settings& settings = finding.settings;
  std::string text =
      fmt::format("{} of {} on {} {}.\n\n- Trigger: {}\n- Failed in {} of {} confirming runs\n",
                  markdown_code(shortened(finding.op, 200)),
                  markdown_code(shortened(without_home(settings.target), 200)),
                  markdown_code(shortened(settings.device, 40)), meaning_of(finding.kind),
                  markdown_code(finding.trigger.text()), finding.failures, finding.runs);
  std::vector<std::string> caveats = caveats_of(finding);
  caveats.resize(std::min<std::size_t>(caveats.size(), 6));
  for (const std::string& caveat : caveats)
    text += "- " + markdown_code(shortened(caveat, 300)) + "\n";
  return text;
}

std::string output_of(const Reproducer& finding) {
  std::string output;
  for (const Symptom* symptom : own_symptoms(finding))
    output += summary_of(*symptom) + "\n" + symptom->log;
  for (const auto& [tool, report] : finding.sanitizer)
    output += fmt::format("compute-sanitizer --tool {}:\n{}", tool, report);
  return block(output);
}

std::string expected_against_actual(const Reproducer& finding) {
  const Symptom* symptom = finding.symptom();
  if (symptom == nullptr || expected_text(*symptom).empty()) return "";
  const WrongElements* wrong = symptom->elements();
  return fmt::format(
      "| | First wrong element |\n| --- | --- |\n| Expected | {} |\n| Actual | {} |\n{}",
      markdown_cell(shortened(expected_text(*symptom), 100)),
      markdown_cell(shortened(actual_text(*symptom), 100)),
      wrong != nullptr && wrong->tolerance > 0
          ? fmt::format("\nRounding explains an error of at most {:g}.\n", wrong->tolerance)
          : "");
}

std::string opinions_of(const Reproducer& finding) {
  if (is_tile_finding(finding))
    return "The byte address of each element, as the layout and as the descriptor give it.\n";
  const auto cell = [](Opinion opinion) {
    return opinion == Opinion::kNotAsked ? "not asked" : markdown_cell(name_of(opinion));
  };
  return fmt::format(
      "| Call | Result |\n| --- | --- |\n| The candidate on this input | `{}` |\n| The candidate "
      "on packed copies (the twin) | {} |\n| Native PyTorch on this input and device | {} |\n",
      name_of(finding.kind), cell(finding.verdict.opinions.twin),
      finding.settings.target == "aten" ? "is the candidate"
                                        : cell(finding.verdict.opinions.native));
}

std::string way_to_reproduce(const Reproducer& finding, std::size_t room) {
  std::string text;
  try {
    text = fmt::format("It needs only {}, and exits nonzero while the bug exists.\n\n{}",
                       is_tile_finding(finding) ? "the encoder" : "PyTorch and the kernel",
                       markdown_block(python_script(finding), "python"));
    if (text.size() <= room) return text;
  } catch (const InputError&) {
    text.clear();
  }
  const std::string file = finding.id() + ".json";
  text = fmt::format("Save this as `{}` and run `layoutfuzz replay {}`.\n\n{}", file, file,
                     markdown_block(pretty_json(to_json(finding)), "json"));
  if (text.size() <= room) return text;
  return fmt::format(
      "The input is too large for an issue. Attach `{}`; `layoutfuzz replay` runs it, and "
      "`layoutfuzz export --as python` makes a script of it.\n",
      file);
}

}  // namespace

std::string issue_markdown(const Reproducer& finding) {
  if (!finding.definition.is_object()) python_script(finding);  // It says what is missing.
  const std::string input = join(make_domain(finding.definition)->describe(finding.input), "\n");
  const std::string head =
      fmt::format("# {}\n{}{}{}{}{}", markdown_code(title_of(finding)),
                  section("Summary", overview_of(finding)), section("Input", block(input)),
                  section("Actual output", output_of(finding)),
                  section("Expected against actual", expected_against_actual(finding)),
                  section("What was compared", opinions_of(finding)));
  const std::string tail = section("Environment", block(describe_environment(finding.environment)));
  const std::size_t room =
      kMaxIssueBytes - std::min(kMaxIssueBytes, head.size() + tail.size() + 64);
  return head + section("To reproduce", way_to_reproduce(finding, room)) + tail;
}

}  // namespace layoutfuzz
