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
    list.operands.push_back(
        item.is_string() ? parse_expression("[" + item.get<std::string>() + "]").operands.at(0)
                         : expression_from(item));
  }
  return list;
}

}  // namespace layoutfuzz
