#include "reports/export/objects.h"

#include "reports/export/literals.h"
#include "support/escape.h"
#include "support/json.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

class ObjectWriter {
 public:
  ObjectWriter(const std::string& device, Dependencies& needs) : device_(device), needs_(needs) {}

  std::string imported(const Json& node) const {
    const auto path = required_as<std::string>(node, "import");
    const std::string module = path.substr(0, path.find(':'));
    std::string name = path.substr(path.find(':') + 1);
    if (!is_dotted_name(module) || !is_dotted_name(name)) throw InputError("it has no plain name");
    if (module == "builtins") return name;
    needs_.add_import("importlib");
    return fmt::format("importlib.import_module({}).{}", python_string(module), name);
  }

  std::string entries(const Json& object) const {
    std::vector<std::string> items;
    for (const auto& item : object.items())
      items.push_back(python_string(item.key()) + ": " + expression(item.value()));
    return "{" + join(items) + "}";
  }

  std::string items(const Json& list) const {
    std::vector<std::string> texts;
    for (const Json& item : list) texts.push_back(expression(item));
    return join(texts);
  }

  std::string expression(const Json& node) const {
    if (node.is_array()) return "[" + items(node) + "]";
    if (!node.is_object()) return python_literal(node);
    if (node.contains("arg") || node.contains("state")) throw InputError("it takes a helper");
    if (node.contains("device")) return "torch.device(" + python_string(device_) + ")";
    if (node.contains("dict")) return entries(node["dict"]);
    return imported(node) + (node.contains("args") ? "(" + items(node["args"]) + ")" : "");
  }

 private:
  const std::string& device_;
  Dependencies& needs_;
};

}  // namespace

std::vector<std::string> object_statements(const std::string& variable, const Json& description,
                                           const std::string& device, Dependencies& needs) {
  const ObjectWriter writer(device, needs);
  if (!description.contains("state")) return {variable + " = " + writer.expression(description)};
  return {fmt::format("{} = object.__new__({})", variable, writer.imported(description)),
          fmt::format("vars({}).update({})", variable, writer.entries(description["state"]))};
}

}  // namespace layoutfuzz
