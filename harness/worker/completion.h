// The parts of a case that take PyTorch to compute: the shape and dtype of an out= argument, and
// values that must come from another operator, such as the indices that a backward pass is given.
#pragma once

#include "harness/worker/workbench.h"

namespace layoutfuzz {

class Completer {
 public:
  Completer(Workbench& bench, const Operator& op) : bench_(bench), op_(op) {}

  // False when native PyTorch refuses the arguments.
  bool complete(Problem& problem);

 private:
  struct Helper {
    Operator op;
    std::unique_ptr<Kernel> kernel;
  };

  // The results of another operator on the arguments of the same names.
  Results results_of(const std::string& name, const Call& call);
  const Helper& helper(const std::string& name);

  Workbench& bench_;
  const Operator& op_;
  std::map<std::string, Helper> helpers_;
};

}  // namespace layoutfuzz
