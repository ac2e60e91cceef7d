// An operator's signature as the dispatcher states it, in a form that needs no LibTorch.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "generators/case/call.h"
#include "support/json_fwd.h"

namespace layoutfuzz {

struct Parameter {
  std::string name;
  std::string type;  // "Tensor", "Tensor?[]", "int[]?", "Scalar", "ScalarType?", ...
  std::optional<Value> default_value;
  bool keyword_only = false;
  bool written = false;

  bool is_tensor() const { return type.starts_with("Tensor"); }
  bool is_list() const { return type.find('[') != std::string::npos; }
  bool is_optional() const { return type.ends_with('?'); }
  bool is_out() const { return written && keyword_only; }
  // What the argument is when it does not matter: its default, else None or False.
  std::optional<Value> neutral_value() const;
};

struct Return {
  std::string type;
  std::string aliases;  // The parameter whose memory it may share, if any.
};

struct Schema {
  std::string name;  // "aten::add.Tensor"
  std::vector<Parameter> parameters;
  std::vector<Return> returns;
  bool pointwise = false;
  bool random = false;

  const Parameter* find(std::string_view parameter) const;
  // "aten::add" for "aten::add.Tensor".
  std::string base_name() const { return name.substr(0, name.find('.')); }
};

// The same arguments in the schema's order, with defaults for those left out. Throws an InputError.
Call in_schema_order(const Schema& schema, const Call& given);

Json to_json(const Schema& schema);
Schema schema_from_json(const Json& json);

// Adds "aten::" where there is no namespace, and drops ".default".
std::string qualified_name(std::string name);

}  // namespace layoutfuzz
