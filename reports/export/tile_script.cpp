#include "reports/export/tile_script.h"

#include "generators/tile/notation.h"
#include "generators/tile/rules.h"
#include "generators/tile/tile_json.h"
#include "reports/export/helper_library.h"
#include "reports/export/loading.h"
#include "reports/export/script.h"
#include "reports/render/assets.h"
#include "support/escape.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

constexpr std::string_view kDslTarget = "py:layoutfuzz.cute_dsl:";

std::string text_after(std::string_view file, std::string_view marker) {
  const std::string_view text = asset(file);
  return std::string(text.substr(text.find(marker) + marker.size()));
}

std::string script_part(std::string_view file) {
  return text_after(file, "# The script starts here.\n");
}

// A module of the Python package, without its docstring.
std::string package_module(std::string_view file) {
  const std::string source = replace_all(text_after(file, "\n\"\"\"\n\n"),
                                         "from layoutfuzz._loading import import_or_explain\n", "");
  return replace_all(source, "import_or_explain(", "import_file(");
}

std::string loader(const std::string& adapter, const std::string& encoder) {
  const std::string function = fmt::format("def load_encoder():\n    return {}\n", encoder);
  const ScriptSupport support = support_for(adapter + function);
  return fmt::format("{}{}\n\n{}{}", support.imports, adapter, support.definitions, function);
}

std::string loader_of(const std::string& target) {
  if (target == "cutlass")
    return loader(package_module("_cutlass_source.py") + script_part("tile_cutlass.py"),
                  "cutlass_encoder");
  if (target.starts_with(kDslTarget))
    return loader(package_module("cute_dsl.py"),
                  fmt::format("installed({})", python_string(target.substr(kDslTarget.size()))));
  if (target.starts_with("py:")) return loader("", python_callable(target));
  throw InputError("the target '" + target + "' is no descriptor encoder that a script can call");
}

const char* python_bool(bool value) { return value ? "True" : "False"; }

}  // namespace

bool is_tile_finding(const Reproducer& finding) {
  return finding.definition.is_object() &&
         optional_as<std::string>(finding.definition, "domain", "") == tile::kDomainName;
}

std::string tile_script(const Reproducer& finding, bool as_test) {
  const tile::Isa isa = tile::isa_of(finding.definition);
  const tile::TileCase given =
      within("case", [&] { return tile::tile_case_from_json(finding.input); });
  std::string earlier;
  for (const tile::Tile& each : given.before)
    earlier += fmt::format("({}), ", python_arguments(each));
  std::string entry = "    main()\n";
  if (finding.kind == Kind::kTimeout) {
    entry = fmt::format(
        "    import faulthandler\n\n    faulthandler.dump_traceback_later({}, exit=True)\n{}",
        finding.settings.timeout, entry);
  }
  return fmt::format(
      "{}# shape, stride, swizzle, major, element bits, byte address\nTILE = ({})\nEARLIER_TILES = "
      "[{}]\nIS_UMMA = {}\nIS_CANONICAL = {}\nIS_ILLEGAL_COMBINATION = {}\n\n{}\n\n{}\n\n{}{}",
      script_header(finding), python_arguments(given.tile), earlier,
      python_bool(isa == tile::Isa::kUmma), python_bool(must_be_accepted(given.tile, isa)),
      python_bool(is_illegal_combination(given.tile, isa)), loader_of(finding.settings.target),
      script_part("tile_check.py"),
      as_test ? fmt::format("def {}():\n", test_name(finding)) : "if __name__ == \"__main__\":\n",
      entry);
}

}  // namespace layoutfuzz
