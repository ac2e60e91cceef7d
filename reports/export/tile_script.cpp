#include "reports/export/tile_script.h"

#include "generators/domain/domain.h"
#include "generators/tile/notation.h"
#include "generators/tile/rules.h"
#include "generators/tile/tile_json.h"
#include "reports/export/literals.h"
#include "reports/export/loading.h"
#include "reports/export/script.h"
#include "reports/render/assets.h"
#include "support/escape.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

constexpr std::string_view kDslTarget = "py:layoutfuzz.cute_dsl:";

std::string encoder_expression(const std::string& target, tile::Isa isa, Dependencies& needs) {
  if (target == "cutlass") {
    return fmt::format("lambda *tile: {}({}, *tile)", needs.use("cutlass_encoder"),
                       python_string(isa == tile::Isa::kUmma ? "umma" : "gmma"));
  }
  if (target.starts_with(kDslTarget)) {
    const std::string load = needs.use("import_file");
    return fmt::format("{}({}, {})", needs.use("cute_encoder"),
                       python_string(target.substr(kDslTarget.size())), load);
  }
  if (target.starts_with("py:")) return python_callable(target, needs);
  throw InputError("the target '" + target + "' is no descriptor encoder that a script can call");
}

}  // namespace

bool is_tile_finding(const Reproducer& finding) {
  return finding.definition.is_object() && domain_kind_of(finding.definition) == DomainKind::kTile;
}

std::string tile_script(const Reproducer& finding, bool as_test) {
  const tile::Isa isa = tile::isa_of(finding.definition);
  const tile::TileCase given =
      within("case", [&] { return tile::tile_case_from_json(finding.input); });
  std::string earlier;
  for (const tile::Tile& each : given.before)
    earlier += fmt::format("({}), ", python_arguments(each));
  Dependencies needs;
  const std::string check = needs.use("check_descriptor");
  const std::string encoder = encoder_expression(finding.settings.target, isa, needs);
  std::string deadline;
  if (finding.kind == Kind::kTimeout) {
    needs.add_import("faulthandler");
    deadline = fmt::format("    faulthandler.dump_traceback_later({}, exit=True)\n",
                           finding.settings.timeout);
  }
  const Dependencies::Code code = needs.take();
  return fmt::format(
      fmt::runtime(asset("tile_script.py.in")), fmt::arg("header", script_header(finding)),
      fmt::arg("imports", code.imports), fmt::arg("tile", python_arguments(given.tile)),
      fmt::arg("earlier_tiles", earlier), fmt::arg("encoder", encoder), fmt::arg("check", check),
      fmt::arg("is_umma", python_bool(isa == tile::Isa::kUmma)),
      fmt::arg("canonical", python_bool(must_be_accepted(given.tile, isa))),
      fmt::arg("illegal", python_bool(is_illegal_combination(given.tile, isa))),
      fmt::arg("fragments", code.fragments),
      fmt::arg("entry", as_test ? fmt::format("def {}():", test_name(finding))
                                : "if __name__ == \"__main__\":"),
      fmt::arg("deadline", deadline));
}

}  // namespace layoutfuzz
