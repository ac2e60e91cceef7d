#include "generators/spec/expression_json.h"

#include <algorithm>

#include "generators/case/case_json.h"
#include "support/json.h"

namespace layoutfuzz {

Expression expression_from(const Json& json) {
  if (json.is_string()) return parse_expression(json.get<std::string>());
  if (!json.is_array() || std::ranges::all_of(json, &Json::is_number))
    return Expression::constant(value_from_json(json));
  Expression list{.kind = Expression::Kind::kList};
  for (const Json& item : json) {
    if (!item.is_string()) {
      list.operands.push_back(expression_from(item));
      continue;
    }
    // In brackets, since a splat is an expression only there.
    const Expression items = parse_expression("[" + item.get<std::string>() + "]");
    if (items.kind != Expression::Kind::kList || items.operands.empty())
      throw InputError(dump_json(item) + " is no item of a list");
    std::ranges::copy(items.operands, std::back_inserter(list.operands));
  }
  return list;
}

}  // namespace layoutfuzz
