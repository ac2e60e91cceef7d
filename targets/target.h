// A way of reaching kernels, and the process that can load one.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "generators/spec/operator.h"
#include "oracles/check/compiling.h"
#include "oracles/watch/watch.h"
#include "support/json_fwd.h"

namespace layoutfuzz {

// These watch what Python code does.
inline constexpr ModeSet kPythonModes = modes_of(CallMode::kEarlyRead, CallMode::kFakeKernel);

struct TargetTraits {
  bool is_native = false;
  bool is_interpreted = false;  // Its kernels run under Triton's interpreter.
  bool compiles = false;        // It compiles kernels at run time, and may autotune them.
  ModeSet idle_modes = 0;       // Those that could show nothing in its kernels.
  // On the CPU, its kernels can be given a vast view. PyTorch's own may copy the whole span.
  bool keeps_memory_lazy = false;
  // Absent when the user must name the operator.
  std::optional<std::vector<std::string>> operators;
  std::string specs = "[]";  // Those that the target carries, as a JSON list.
};

class Target {
 public:
  virtual ~Target() = default;
  virtual TargetTraits traits() const = 0;
  // `op` outlives the kernel. Throws CannotTest.
  virtual std::unique_ptr<Kernel> kernel(const Operator& op) = 0;
};

// What differs between a worker inside Python and one without it.
class Host {
 public:
  virtual ~Host() = default;

  // Throws CannotTest for a target that does not load, and InputError for a malformed name.
  virtual std::unique_ptr<Target> load(const std::string& target);
  // Says which target is under test: a process may serve several of a suite.
  virtual void set_candidate(const std::string& /*target*/) {}
  // Initialises the device. Throws CannotTest.
  virtual Device open_device(const std::string& name);
  // Those in which its targets can be called on that device, besides the plain one.
  virtual ModeSet call_modes(Device /*device*/) const { return 0; }
  // For the calls from now on. Returns what those since the last change did.
  virtual CompilerUse set_compiling(Compiling /*compiling*/) { return {}; }
  // Null where it has no way to see that device's Triton kernels.
  virtual std::unique_ptr<Watch> watch_triton(Device /*device*/) { return nullptr; }
  // How a person would call a target's kernel for an operator, as in "torch.topk"; or empty.
  virtual std::string public_name(const std::string& /*target*/, const std::string& /*op*/) {
    return "";
  }
  // The versions and hardware that only this process can tell.
  virtual Json environment() const;
  // What this PyTorch or Triton does not allow: a sentence for each feature that is off.
  virtual Json limits() const;
  // Which files the code under test came from: {"target", "packages", "files"}.
  virtual Json loaded_code() const;
  // False once a device is initialised, which a child cannot inherit.
  virtual bool can_fork() const { return true; }
  virtual int fork();

  // A target calls this with true while it compiles, which is no hang, and with false whenever it
  // has visibly moved on.
  std::function<void(bool compiling)> report_progress = [](bool) {};
};

}  // namespace layoutfuzz
