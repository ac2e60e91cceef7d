// Reads the file of --ops-from, in any encoding.
#include "reports/formats/operator_list.h"

#include "tests/fuzz/harness.h"

namespace layoutfuzz {

void exercise(std::string_view input) {
  const std::vector<ListedOperator> list = read_operator_list(write_scratch_file("ops.txt", input));
  for (const ListedOperator& listed : list) require(!listed.name.empty(), "each has a name");
  require(!routed_to(list.front().backend, list).empty(), "a listed backend has an operator");
}

}  // namespace layoutfuzz
