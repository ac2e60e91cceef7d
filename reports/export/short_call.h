// How a short script imports a kernel and calls it.
#pragma once

#include <functional>

#include "generators/spec/operator.h"
#include "reports/export/dependencies.h"
#include "reports/formats/script_plan.h"

namespace layoutfuzz {

class ShortCall {
 public:
  // The expression for each tensor of the call, by its position.
  using Operands = std::function<std::string(std::size_t)>;

  // `public_name` is as in a ScriptPlan. `variable` is what the function is called in the script
  // where its own name will not do. Throws an InputError.
  ShortCall(const std::string& target, const std::string& public_name, const std::string& variable,
            const Operator& op, const Call& call, const ScriptPlan& plan, const std::string& device,
            Dependencies& needs);

  // The statements that must come first.
  const std::vector<std::string>& loading() const { return loading_; }
  // Those that build its arguments that are objects.
  const std::vector<std::string>& construction() const { return construction_; }
  // The global name that the first define.
  std::string global() const { return function_.substr(0, function_.find('.')); }
  // Whether it takes the case's flat arguments, as in a worker.
  bool is_as_in_worker() const { return is_as_in_worker_; }

  void wrap_in(CallMode mode);
  // Without is_as_in_worker(), a backward operator's forward pass.
  std::string text(const Operands& operands) const;

 private:
  bool build_objects();
  bool import_plainly(const std::string& target, const std::string& variable);
  std::string argument(std::size_t index, const Operands& operands) const;
  bool is_listed(const char* key, const std::string& name) const;

  const Operator& op_;
  const Call& call_;
  const std::string& device_;
  Dependencies& needs_;
  std::map<std::size_t, std::string> objects_;  // Their variables, by the argument's position.
  std::vector<std::string> loading_;
  std::vector<std::string> construction_;
  std::string function_;
  bool is_as_in_worker_ = false;
  bool omits_defaults_ = false;
};

}  // namespace layoutfuzz
