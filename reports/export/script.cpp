#include "reports/export/script.h"

#include "reports/export/full_script.h"
#include "reports/export/short_script.h"
#include "reports/export/tile_script.h"
#include "reports/formats/title.h"
#include "reports/formats/verdict_text.h"
#include "reports/render/finding_text.h"
#include "support/escape.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

std::string script_of(const Reproducer& finding, bool as_test) {
  if (is_tile_finding(finding)) return tile_script(finding, as_test);
  const auto shortest =
      finding.script ? short_script(finding, *finding.script, as_test) : std::nullopt;
  return shortest ? shortest->text : full_script(finding, as_test);
}

}  // namespace

std::string python_script(const Reproducer& finding) { return script_of(finding, false); }

std::string pytest_module(const Reproducer& finding) { return script_of(finding, true); }

std::string script_header(const Reproducer& finding) {
  // The first two lines of a script could name its encoding, so they hold no foreign text.
  std::string text = std::string(kScriptOpening) + "#\n";
  std::vector<std::string> lines = caveats_of(finding);
  if (const Symptom* symptom = finding.symptom()) lines.insert(lines.begin(), summary_of(*symptom));
  lines.insert(lines.begin(), title_of(finding));
  for (const std::string& line : lines) text += "# " + one_line(line, 300) + "\n";
  return text + "\n";
}

std::string test_name(const Reproducer& finding) {
  return "test_" + replace_all(replace_all(finding.id(), "-", "_"), ".", "_");
}

std::string isolated_test(const Reproducer& finding) {
  return fmt::format(
      "def {}():\n"
      "    # It may end its process, or depend on what has run in it.\n"
      "    subprocess.run([sys.executable, __file__], check=True)\n\n\n",
      test_name(finding));
}

}  // namespace layoutfuzz
