// The parts of a case that take PyTorch to compute: the shape and dtype of an out= argument or
// a gradient, and values that must come from another operator, such as the indices that a backward
// pass is given, or from a user's builder.
#pragma once

#include "harness/worker/worker_context.h"

namespace layoutfuzz {

class Completer {
 public:
  Completer(WorkerContext& context, const Operator& op) : context_(context), op_(op) {}

  // False when native PyTorch or a builder refuses the arguments.
  bool complete(Problem& problem);
  // Why a builder did, if the last call failed for that.
  const std::string& builder_error() const { return builder_error_; }
  // For a backward pass: which floating results of the candidate can be differentiated.
  std::vector<bool> differentiable_results(const Call& call);

 private:
  struct Helper {
    Operator op;
    std::unique_ptr<Kernel> kernel;
  };

  // The results of another operator on the arguments of the same names, and on `more`.
  Results results_of(const std::string& name, const Call& call, const std::vector<Argument>& more);
  const Helper& helper(const std::string& name);
  bool run_builder(const std::string& target, Call& call);
  // What a backward operator gives when it has no gradient: see generators/spec/backward.h.
  Results forward_results(const std::string& target, const Call& call);
  void shape_gradients(Call& call);

  WorkerContext& context_;
  const Operator& op_;
  std::string builder_error_;
  std::map<std::string, Helper> helpers_;
  std::map<std::string, std::unique_ptr<Kernel>> forward_kernels_;  // By target.
};

}  // namespace layoutfuzz
