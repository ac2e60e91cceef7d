#include "reports/export/issue.h"

#include "generators/domain/domain.h"
#include "reports/export/script.h"
#include "reports/export/short_script.h"
#include "reports/formats/environment.h"
#include "reports/formats/title.h"
#include "reports/formats/verdict_text.h"
#include "reports/render/campaign_text.h"
#include "reports/render/finding_text.h"
#include "reports/render/site_text.h"
#include "support/escape.h"
#include "support/files.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

constexpr std::size_t kMaxBlockBytes = 4000;
constexpr std::size_t kMostOthers = 40;
constexpr std::size_t kMostCaveats = 6;

std::string section(const std::string& heading, const std::string& body) {
  return body.empty() ? "" : fmt::format("\n### {}\n\n{}", heading, body);
}

std::string block(const std::string& text) {
  return text.empty() ? "" : markdown_block(shortened(without_home(text), kMaxBlockBytes));
}

std::string code(const std::string& text) {
  return markdown_code(shortened(without_home(text), 300));
}

// "flag_gems 5.0.2", or with the commit of a source checkout. Empty where neither is known.
std::string version_of(const std::string& name, const Json& package) {
  const auto text = [&](const char* key) {
    return package.is_object() && package.value(key, Json()).is_string() &&
                   package[key] != "unknown"
               ? " " + package[key].get<std::string>()
               : "";
  };
  const bool is_checkout = package.is_object() && package.contains("dirty");
  const std::string known = text("version") + (is_checkout ? text("commit").substr(0, 13) : "");
  return known.empty() ? "" : code(name + known);
}

// The library under test comes first.
std::string versions_of(const Reproducer& finding) {
  const Json& environment = finding.environment;
  const auto at = [&](const std::string& path) {
    const Json::json_pointer pointer(path);
    return environment.contains(pointer) ? environment[pointer] : Json();
  };
  std::vector<std::string> parts;
  if (const Json module = at("/target/module"); module.is_string())
    parts.push_back(version_of(module, at("/target")));
  if (finding.settings.target == "flaggems")
    parts.push_back(version_of("flag_gems", at("/packages/flag_gems")));
  parts.push_back(version_of("torch", at("/packages/torch")));
  if (finding.settings.target != "aten")
    parts.push_back(version_of("triton", at("/packages/triton")));
  std::erase(parts, "");
  const Json gpu = at("/gpu/model");
  const bool names_gpu = finding.settings.device != "cpu" && gpu.is_string();
  return fmt::format("Seen on {}{}{}.\n",
                     code(names_gpu ? gpu.get<std::string>() : finding.settings.device),
                     parts.empty() ? "" : " with ", join(parts));
}

std::string overview_of(const Reproducer& finding) {
  std::string text = versions_of(finding);
  if (finding.verdict.opinions.twin == Opinion::kRight)
    text += "On contiguous copies of the same inputs, the result is right.\n";
  std::vector<std::string> caveats = caveats_of(finding);
  caveats.resize(std::min(caveats.size(), kMostCaveats));
  if (!caveats.empty()) text += "\n";
  for (const std::string& caveat : caveats) text += "- " + code(caveat) + "\n";
  return text;
}

// A short script has other values in its gaps than the harness had, so its own run is quoted.
std::string actual_against_expected(const Reproducer& finding) {
  const Symptom* symptom = finding.symptom();
  if (symptom == nullptr) return "";
  if (finding.script && !finding.script->actual.empty()) {
    const auto labelled = [](const char* label, const std::string& value) {
      return label + replace_all(value, "\n", "\n          ") + "\n";
    };
    const auto* write = symptom == scripted_symptom(finding) ? symptom->as<StrayWrite>() : nullptr;
    return (write == nullptr
                ? ""
                : "An element beside " + code(write->tensor) + " is overwritten:\n\n") +
           block(labelled("Actual:   ", finding.script->actual) +
                 labelled("Expected: ", finding.script->expected));
  }
  const WrongElements* wrong = symptom->elements();
  return block(summary_of(*symptom) + "\n" + symptom->log) +
         (wrong != nullptr && wrong->tolerance > 0 && wrong->first_error() > 0
              ? fmt::format("\nRounding explains an error of at most {:g}.\n", wrong->tolerance)
              : "");
}

std::string source_of(const Reproducer& finding) {
  const Site* site = finding.site();
  if (site == nullptr) {
    const std::vector<std::string>& kernels = finding.verdict.kernels;
    return kernels.empty() ? ""
                           : "No line is known. The call launches " + code(join(kernels)) + ".\n";
  }
  const std::string access = describe_access(*site);
  return fmt::format("{}\n\n{}", code(whereabouts_of(finding)),
                     block(join(excerpt_lines(*site), "\n") +
                           (site->excerpt.empty() || access.empty() ? "" : "\n\n") +
                           (access.empty() ? "" : fmt::format("Line {} {}.", site->line, access))));
}

std::string list_of(const Findings& others) {
  std::string text;
  for (const Reproducer* other : std::span(others).first(std::min(others.size(), kMostOthers))) {
    const std::string when = words_for(other->trigger, markdown_code);
    const Site* site = other->site();
    text += fmt::format("- {}{}{}{}\n", code(other->op), when.empty() ? "" : ", when ", when,
                        site == nullptr ? "" : fmt::format(" (line {})", site->line));
  }
  if (others.size() > kMostOthers)
    text += fmt::format("- and {} more\n", others.size() - kMostOthers);
  return text;
}

std::string details_of(const Reproducer& finding) {
  std::string text = fmt::format("target: {}\nfinding: {}\ntrigger: {}\nfailed in {} of {} runs\n",
                                 finding.settings.target, finding.id(), finding.trigger.text(),
                                 finding.failures, finding.runs);
  for (const std::string& line : make_domain(finding.definition)->describe(finding.input))
    text += line + "\n";
  for (const Symptom* symptom : own_symptoms(finding))
    text += fmt::format("{}: {}\n", name_of(symptom->kind), summary_of(*symptom));
  if (const std::string opinions = describe_opinions(finding); !opinions.empty())
    text += opinions + "\n";
  std::string reports;
  for (const auto& [tool, report] : finding.sanitizer)
    reports += fmt::format("compute-sanitizer --tool {}:\n{}", tool, report);
  return block(text) + block(reports);
}

std::string way_to_reproduce(const Reproducer& finding, std::size_t room) {
  std::string text;
  try {
    text = markdown_block(python_script(finding), "python");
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

std::string issue_markdown(const Reproducer& finding, const Findings& others) {
  if (!finding.definition.is_object()) python_script(finding);  // Throws, with advice.
  const std::string head =
      fmt::format("# {}\n\n{}", title_of(finding, markdown_code), overview_of(finding));
  const std::string tail =
      section("Actual against expected", actual_against_expected(finding)) +
      section("Where", source_of(finding)) +
      section(finding.site() != nullptr ? "Also affected" : "Others that fail alike",
              list_of(others)) +
      markdown_folded("As layoutfuzz saw it, amid poisoned memory", details_of(finding)) +
      markdown_folded("Environment", block(describe_environment(finding.environment)));
  const std::size_t room =
      kMaxIssueBytes - std::min(kMaxIssueBytes, head.size() + tail.size() + 64);
  return head + section("To reproduce", way_to_reproduce(finding, room)) + tail;
}

}  // namespace layoutfuzz
