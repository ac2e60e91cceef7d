#include "reports/formats/operator_list.h"

#include <algorithm>
#include <set>
#include <sstream>

#include "support/json.h"
#include "support/text.h"
#include "support/text_file.h"

namespace layoutfuzz {
namespace {

// Enough to read a Python set or a JSON list of names too.
constexpr std::string_view kListSeparators = " \t,;\"'{}[]";

void read_list_line(std::string line, std::vector<ListedOperator>& list) {
  // Names are ASCII. Anything else is a bullet, a curly quote or an invisible mark from pasting.
  std::erase_if(line, [](char byte) { return static_cast<signed char>(byte) <= 0; });
  line = line.substr(0, std::min(line.find('#'), line.find("//")));
  const std::size_t equals = line.find('=');
  const std::vector<std::string> names = split(line.substr(0, equals), kListSeparators);
  if (equals == std::string::npos) {
    for (const std::string& name : names) list.push_back({name, ""});
    return;
  }
  const std::vector<std::string> backend = split(line.substr(equals + 1), kListSeparators);
  if (names.size() != 1 || backend.size() != 1)
    throw InputError("expected `op.overload = backend`, or a name alone");
  // A stray mark would make it another backend, and --route would drop the line silently.
  if (std::isalnum(static_cast<unsigned char>(backend[0].back())) == 0)
    throw InputError("the backend '" + backend[0] + "' should end in a letter or a digit");
  list.push_back({names[0], backend[0]});
}

}  // namespace

std::vector<ListedOperator> read_operator_list(const std::filesystem::path& file) {
  std::vector<ListedOperator> list;
  std::istringstream lines(read_text_file(file));
  int number = 0;
  for (std::string line; std::getline(lines, line);)
    within(fmt::format("{}: line {}", file.string(), ++number),
           [&] { read_list_line(line, list); });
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

}  // namespace layoutfuzz
