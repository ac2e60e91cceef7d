#include "harness/supervisor/special_cases.h"

#include <algorithm>

#include "generators/domain.h"
#include "generators/shrink/trigger.h"
#include "generators/text.h"
#include "reports/files.h"

namespace layoutfuzz {
namespace {

// A wild access can corrupt the heap, and a later call then crashes whatever its input.
bool is_aftermath(const Reproducer& cause, const Reproducer& crash) {
  const bool strays = cause.kind == Kind::kStrayWrite || cause.kind == Kind::kStrayRead;
  if (!strays || crash.kind != Kind::kCrash || !crash.input.contains("before")) return false;
  const std::unique_ptr<Domain> domain = make_domain(crash.definition);
  return std::ranges::any_of(crash.input["before"], [&](const Json& earlier) {
    return domain->may_meet(earlier, cause.trigger);
  });
}

bool accounts_for(const Reproducer& general, const Reproducer& narrow) {
  if (general.op != narrow.op) return false;
  if (is_aftermath(general, narrow)) return true;
  if (family_of(general.kind) == family_of(narrow.kind))
    return is_special_case(parse_trigger(narrow.trigger), parse_trigger(general.trigger));
  // A store to the wrong address may land in a gap, or on another element.
  return general.kind == Kind::kStrayWrite && family_of(narrow.kind) == Kind::kWrongValue &&
         general.trigger == narrow.trigger && general.trigger != kAnyInput;
}

std::vector<Reproducer> take_special_cases(Summary& summary) {
  std::vector<Reproducer> taken;
  std::vector<Reproducer>& findings = summary.findings;
  for (auto finding = findings.begin(); finding != findings.end();) {
    const auto general = std::ranges::find_if(
        findings, [&](const Reproducer& other) { return accounts_for(other, *finding); });
    if (general == findings.end()) {
      ++finding;
      continue;
    }
    summary.add_note({finding->op, "special_case",
                      concat(finding->id(), " (", finding->trigger, ") is a special case of ",
                             name_of(general->kind), " (", general->trigger, ")"),
                      1});
    taken.push_back(std::move(*finding));
    finding = findings.erase(finding);
  }
  return taken;
}

}  // namespace

void set_special_cases_aside(const std::filesystem::path& folder, Summary& summary) {
  const std::vector<Reproducer> taken = take_special_cases(summary);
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

}  // namespace layoutfuzz
