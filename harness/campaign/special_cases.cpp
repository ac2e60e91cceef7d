#include "harness/campaign/special_cases.h"

#include <algorithm>
#include <set>

#include "harness/triage/relation.h"
#include "reports/formats/verdict_text.h"
#include "support/escape.h"
#include "support/files.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

// Two operators may well share a bug of their own.
constexpr std::size_t kFewestInCommon = 3;

std::vector<Reproducer> take_special_cases(Summary& summary) {
  std::vector<Reproducer> taken;
  std::vector<Reproducer>& findings = summary.findings;
  for (auto finding = findings.begin(); finding != findings.end();) {
    const Subject subject(finding->op, finding->definition);
    const auto general = std::ranges::find_if(findings, [&](const Reproducer& other) {
      return &other != &*finding && !other.is_cut_short &&
             accounts_for(Fault::of(other), Fault::of(*finding), subject, kSpecialCase);
    });
    if (general == findings.end()) {
      ++finding;
      continue;
    }
    summary.add_note(note_of(
        finding->op, Incident::kSpecialCase,
        {finding->id(), finding->trigger.text(), name_of(general->kind), general->trigger.text()}));
    taken.push_back(std::move(*finding));
    finding = findings.erase(finding);
  }
  return taken;
}

// "add" for aten::add_.Tensor.
std::string bare_name(const std::string& op) {
  const std::string name = op.substr(op.rfind(':') + 1);
  return lowercase(join(split(name.substr(0, name.find('.')), "_"), ""));
}

std::vector<Reproducer> take_common_errors(Summary& summary,
                                           const std::function<bool(const Reproducer&)>& accepted) {
  std::map<std::string, std::vector<Reproducer>> by_message;
  for (const Reproducer& finding : summary.findings) {
    const auto record = summary.operators.find(finding.op);
    const std::string message = common_message_of(finding);
    if (!message.empty() && record != summary.operators.end() &&
        !record->second.tally.has_real_pass())
      by_message[message].push_back(finding);
  }
  const bool is_anything_tested = summary.total().has_real_pass();
  std::vector<Reproducer> taken;
  for (auto& [message, group] : by_message) {
    std::set<std::string> names;
    for (const Reproducer& finding : group) names.insert(bare_name(finding.op));
    if (names.size() < kFewestInCommon) continue;
    const std::string words = one_line(summary_of(*group[0].symptom()), 300);
    const bool has_accepted = accepted && std::erase_if(group, accepted) != 0;
    if (is_anything_tested && !has_accepted) group.erase(group.begin());
    for (Reproducer& finding : group) {
      summary.add_note(note_of(finding.op, Incident::kCommonError, {words}));
      std::erase_if(summary.findings,
                    [&](const Reproducer& each) { return each.identity() == finding.identity(); });
      taken.push_back(std::move(finding));
    }
  }
  return taken;
}

void set_aside(const std::filesystem::path& folder, const Summary& summary,
               const std::vector<Reproducer>& taken) {
  if (taken.empty()) return;
  // In this order a kill leaves at worst an unlisted finding, which --resume takes up again.
  for (const Reproducer& finding : taken) {
    write_atomically(folder / "special_cases" / file_of(finding).filename(),
                     pretty_json(to_json(finding)));
  }
  save_summary(folder, summary);
  std::error_code ignored;
  for (const Reproducer& finding : taken)
    std::filesystem::remove(folder / file_of(finding), ignored);
}

}  // namespace

void set_special_cases_aside(const std::filesystem::path& folder, Summary& summary) {
  set_aside(folder, summary, take_special_cases(summary));
}

std::string common_message_of(const Reproducer& finding) {
  const Symptom* symptom = finding.symptom();
  if (symptom == nullptr || (finding.kind != Kind::kError && finding.kind != Kind::kCrash))
    return "";
  // A vendor's message often names the operator, as in aclnnSin.
  std::string message = gist_of(join(split(lowercase(summary_of(*symptom)), "_"), ""));
  const std::string name = bare_name(finding.op);
  return name.empty() ? message : replace_all(message, name, "");
}

void set_common_errors_aside(const std::filesystem::path& folder, Summary& summary,
                             const std::function<bool(const Reproducer&)>& accepted) {
  set_aside(folder, summary, take_common_errors(summary, accepted));
}

}  // namespace layoutfuzz
