// All that replay, export and report do with a stranger's reproducer before any worker sees it.
#include "generators/case/case_json.h"
#include "generators/domain/domain.h"
#include "reports/export/issue.h"
#include "reports/pages/pages.h"
#include "tests/fuzz/harness.h"

namespace layoutfuzz {
namespace {

// Filling a large case takes long, and shows nothing new.
bool is_small(const Case& given) {
  std::int64_t elements = 0;
  std::int64_t bytes = 0;
  std::vector<Call> calls = given.before;
  calls.push_back(given.call);
  for (const Call& call : calls) {
    elements += call.elements();
    for (const Storage& storage : call.storages) bytes += storage.is_sparse() ? 0 : storage.bytes;
  }
  return elements < 1000 && bytes < 1'000'000;
}

void require_views_inside_storages(const Call& call) {
  for (const Tensor& tensor : call.tensors) {
    require(
        tensor.layout.end() * element_bytes(tensor.dtype) <= call.storages.at(tensor.storage).bytes,
        "every view lies inside its storage");
  }
}

}  // namespace

void exercise(std::string_view input) {
  const Json json = parse_json(input);
  const Reproducer finding = within("file", [&] { return reproducer_from_json(json); });
  within("file", [&] {
    const bool is_tensor_case = !finding.definition.contains("domain");
    if (is_tensor_case && !is_small(case_from_json(finding.input))) throw InputError("too slow");
    const Json normal = make_domain(finding.definition)->normalise(finding.input);
    if (is_tensor_case) require_views_inside_storages(case_from_json(normal).call);
    require(issue_markdown(finding).size() <= kMaxIssueBytes, "an issue fits GitHub's limit");
  });
  const Summary summary{.findings = {finding}};
  const std::string page = html_page(Report(summary, "out"));
  const std::size_t data = page.find("application/json");
  require(page.compare(page.find('<', data), 17, "</script>\n<script") == 0,
          "the page's data holds no markup");
}

}  // namespace layoutfuzz
