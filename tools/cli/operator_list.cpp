#include "tools/cli/operator_list.h"

#include <algorithm>
#include <set>

#include "support/text.h"
#include "tools/cli/terminal.h"

namespace layoutfuzz {
namespace {

constexpr std::size_t kShownNames = 8;
// Enough to read a Python set or a JSON list of names too.
constexpr std::string_view kSeparators = " \t\r,;\"'{}[]";

// Names are ASCII, so dropping every other byte reads UTF-16 and skips a byte-order mark.
std::string ascii_of(std::string text) {
  std::erase_if(text, [](char byte) { return static_cast<signed char>(byte) <= 0; });
  if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
  return text;
}

void read_line(std::string line, std::vector<ListedOperator>& list) {
  line = line.substr(0, std::min(line.find('#'), line.find("//")));
  const std::size_t equals = line.find('=');
  const std::vector<std::string> names = split(line.substr(0, equals), kSeparators);
  if (equals == std::string::npos) {
    for (const std::string& name : names) list.push_back({name, ""});
    return;
  }
  const std::vector<std::string> backend = split(line.substr(equals + 1), kSeparators);
  if (names.size() != 1 || backend.size() != 1)
    throw InputError("expected `op.overload = backend`, or a name alone");
  // A stray mark would make it another backend, and --route would drop the line silently.
  if (std::isalnum(static_cast<unsigned char>(backend[0].back())) == 0)
    throw InputError("the backend '" + backend[0] + "' should end in a letter or a digit");
  list.push_back({names[0], backend[0]});
}

std::vector<std::string> meanings(const ListedOperator& listed, const Catalog& catalog) {
  // A route is for one overload: `sum = x` says nothing of sum.dim_IntList.
  if (!listed.backend.empty()) return {qualified_name(listed.name)};
  try {
    return catalog.select({listed.name});
  } catch (const InputError&) {
    return {qualified_name(listed.name)};
  }
}

// With a spec or without.
bool exists(const ListedOperator& listed, const Survey& survey) {
  const auto is_meant = [&](const std::string& name) {
    return matches_operator(listed.name, name) ||
           (listed.backend.empty() && matches_operator(listed.name + ".*", name));
  };
  return survey.offered ? std::ranges::any_of(*survey.offered, is_meant)
                        : std::ranges::any_of(survey.schemas, is_meant, &Schema::name);
}

}  // namespace

std::vector<ListedOperator> read_operator_list(const std::filesystem::path& file) {
  std::vector<ListedOperator> list;
  std::istringstream lines(ascii_of(read_text_file(file)));
  int number = 0;
  for (std::string line; std::getline(lines, line);)
    within(fmt::format("{}: line {}", file.string(), ++number), [&] { read_line(line, list); });
  if (list.empty()) throw InputError(file.string() + ": names no operator");
  return list;
}

std::vector<ListedOperator> routed_to(const std::string& backend,
                                      std::vector<ListedOperator> list) {
  std::set<std::string> backends;
  for (const ListedOperator& listed : list) backends.insert(listed.backend);
  backends.erase("");
  std::erase_if(list, [&](const ListedOperator& listed) {
    return lowercase(listed.backend) != lowercase(backend);
  });
  if (!list.empty()) return list;
  throw InputError(fmt::format("--route: no operator is routed to '{}'; {}", backend,
                               backends.empty() ? "give --ops-from a file of `op = backend` lines"
                                                : "the backends are " + join(backends)));
}

Listing offer_only(const std::vector<ListedOperator>& list, Survey& survey) {
  Listing listing;
  std::set<std::string> offered;
  std::vector<std::string> left_out;
  for (const ListedOperator& listed : list) {
    std::vector<std::string> covered;
    for (const std::string& name : meanings(listed, survey.catalog)) {
      if (survey.offered && !std::ranges::binary_search(*survey.offered, name)) continue;
      offered.insert(name);
      if (survey.catalog.definitions().contains(name)) covered.push_back(name);
    }
    listing.is_routing = listing.is_routing || !listed.backend.empty();
    if (covered.empty()) left_out.push_back(listed.name);
    if (covered.empty() && !exists(listed, survey)) listing.unknown.push_back(listed.name);
    if (!covered.empty() && listed.backend.empty()) listing.named[listed.name] = std::move(covered);
  }
  survey.offered.emplace(offered.begin(), offered.end());
  if (left_out.empty()) return listing;
  const std::size_t count = left_out.size();
  left_out.resize(std::min(count, kShownNames));
  print_notice(
      fmt::format("{} of the {} listed operators have no spec or are not in the target: {}{}",
                  count, list.size(), join(left_out), count > kShownNames ? ", ..." : ""));
  return listing;
}

}  // namespace layoutfuzz
