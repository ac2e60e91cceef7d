#include "targets/python/python_host.h"

#include "oracles/memory/region.h"
#include "support/json.h"
#include "targets/python/conversions.h"
#include "targets/python/mode_target.h"
#include "targets/python/triton_watch.h"
#include "targets/torch/dispatcher.h"
#include "targets/torch/runtime.h"
#include "targets/vendor_target.h"

namespace layoutfuzz {
namespace {

constexpr int kNotCompiledEnding = 7;  // As in python/layoutfuzz/_worker/reply.py.

class PythonKernel final : public Kernel {
 public:
  explicit PythonKernel(py::Object caller) : caller_(std::move(caller)) {}

  Ending call(const Call& call, const Tensors& tensors, Device device, Tensors& returned) override {
    const py::Object arguments = py::Object::list();
    for (const Argument& argument : call.arguments)
      arguments.append(to_python(argument.value, tensors));
    if (device_ != device) device_name_ = name_of(device_.emplace(device));
    const py::Object reply =
        translating_errors([&] { return caller_(arguments, device_name_, call.tuning); });
    if (reply[ReplyField::kEnding].as<int>() == kNotCompiledEnding) throw NotCompiled();
    append_tensors(reply[ReplyField::kResults], returned);
    return ending_in(reply, device);
  }

  void stop_waiting() override { caller_.set_attr("waits", false); }

  std::vector<std::string> remarks() const override {
    return caller_.attr("remarks")().as<std::vector<std::string>>();
  }

  LaunchMode launch_mode() const override {
    const py::Object mode = caller_.attr("launch_mode")();
    const auto flag = [&](const char* name) { return mode.attr(name).as<bool>(); };
    return {flag("is_interpreted"), flag("is_autotuned"), flag("combines_masks")};
  }

 private:
  py::Object caller_;
  std::optional<Device> device_;  // Of the last call, since naming one is slow.
  py::Object device_name_;
};

class PythonTarget final : public Target {
 public:
  explicit PythonTarget(py::Object target) : target_(std::move(target)) {}

  TargetTraits traits() const override {
    const auto flag = [&](const char* name) { return target_.attr(name).as<bool>(); };
    const py::Object names = target_.attr("operators")();
    return {.is_interpreted = flag("is_interpreted"),
            .compiles = flag("compiles"),
            .idle_modes = flag("may_call_custom_ops") ? 0 : modes_of(CallMode::kFakeKernel),
            .keeps_memory_lazy = flag("is_interpreted"),
            .operators = names.is_none() ? std::nullopt
                                         : std::optional(names.as<std::vector<std::string>>())};
  }

  std::unique_ptr<Kernel> kernel(const Operator& op) override {
    Json schema = to_json(op.schema);
    schema["imports"] = op.imports;
    schema["binding"] = op.binding.empty() ? Json() : parse_json(op.binding);
    schema["builds"] = Json::object();
    for (const Built& built : op.builds) schema["builds"][built.name] = built.result;
    schema["infers_grads"] = op.infers_gradients();
    schema["passes_conj"] = passes_lazy_bit(op.name(), LayoutClass::kConj);
    schema["passes_neg"] = passes_lazy_bit(op.name(), LayoutClass::kNeg);
    return std::make_unique<PythonKernel>(
        translating_errors([&] { return target_.attr("caller")(dump_json(schema)); }));
  }

 private:
  py::Object target_;
};

class PythonHost final : public Host {
 public:
  explicit PythonHost(py::Object host) : host_(std::move(host)) {
    host_.attr("report_progress_to")(py::Object::function([this](const py::Object& arguments) {
      report_progress(arguments[0].as<bool>());
      return py::Object();
    }));
  }

  std::unique_ptr<Target> load(const std::string& target) override {
    py::Object loaded = translating_errors([&] { return host_.attr("load")(target); });
    std::unique_ptr<Target> found =
        loaded.is_none() ? Host::load(target) : std::make_unique<PythonTarget>(std::move(loaded));
    found = with_call_modes(std::move(found), host_.attr("modes"));
    if (!is_vendor_device_) return found;
    return on_vendor_device(std::move(found), [this] { host_.attr("synchronize")(); });
  }

  void set_candidate(const std::string& target) override { host_.attr("set_candidate")(target); }

  Device open_device(const std::string& name) override {
    translating_errors([&] { return host_.attr("open_device")(name); });
    const Device device = Host::open_device(name);
    is_vendor_device_ = device.type == Device::Type::kVendor;
    return device;
  }

  ModeSet call_modes(Device device) const override {
    using enum CallMode;
    return modes_of(kSecondBackward, kAutotuneTrials, kFakeKernel) |
           (has_guard_pages(device) && has("wrapped_offsets") ? modes_of(kPastInt32) : 0) |
           (device.is_cuda() ? kStreamModes : 0);
  }

  CompilerUse set_compiling(Compiling compiling) override {
    if (!has("rationing")) return {};
    const py::Object use =
        host_.attr("set_compiling")(compiling.allows_generic, compiling.may_compile);
    return {use[0].as<bool>(), use[1].as<bool>()};
  }

  std::unique_ptr<Watch> watch_triton(Device device) override {
    if ((!device.is_cpu() && !device.is_cuda()) || !has("sites")) return nullptr;
    return make_triton_watch(translating_errors([&] { return host_.attr("watch")(); }));
  }

  std::string public_name(const std::string& target, const std::string& op) override {
    return translating_errors(
        [&] { return host_.attr("public_name")(target, op).as<std::string>(); });
  }

  Json environment() const override {
    return parse_json(
        translating_errors([&] { return host_.attr("environment")().as<std::string>(); }));
  }

  Json limits() const override { return parse_json(host_.attr("limits")().as<std::string>()); }

  Json loaded_code() const override {
    return parse_json(
        translating_errors([&] { return host_.attr("loaded_code")().as<std::string>(); }));
  }

  bool can_fork() const override { return host_.attr("can_fork")().as<bool>(); }
  int fork() override { return py::Object::module("os").attr("fork")().as<int>(); }

 private:
  // One of python/layoutfuzz/_worker/limits.py.
  bool has(const char* feature) const { return host_.attr("has")(feature).as<bool>(); }

  py::Object host_;
  bool is_vendor_device_ = false;
};

}  // namespace

std::unique_ptr<Host> make_python_host(py::Object host) {
  return std::make_unique<PythonHost>(std::move(host));
}

}  // namespace layoutfuzz
