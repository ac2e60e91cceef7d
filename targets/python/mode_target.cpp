#include "targets/python/mode_target.h"

#include <algorithm>

#include "targets/torch/runtime.h"

namespace layoutfuzz {
namespace {

py::Object plan_of(const Scale& scale) {
  py::Object tensors = py::Object::list();
  for (const auto& [layout, integers] : scale.tensors)
    tensors.append(py::Object::tuple({layout.sizes, layout.strides, integers}));
  return tensors;
}

// From one of the records of python/layoutfuzz/_worker/reply.py.
Symptom symptom_in(const py::Object& record) {
  const auto text = [&](const char* key) { return record.attr(key).as<std::string>(); };
  const auto dims = [&](const char* key) { return record.attr(key).as<Dims>(); };
  const auto number = [&](const char* key) { return record.attr(key).as<std::int64_t>(); };
  const auto type = record.attr("__class__").attr("__name__").as<std::string>();
  if (type == "FakeMismatch") {
    return {Kind::kWrongMetadata,
            FakeMismatch{text("op"),
                         number("result"),
                         {text("fake_dtype"), dims("fake_sizes"), dims("fake_strides")},
                         {text("real_dtype"), dims("real_sizes"), dims("real_strides")}}};
  }
  if (type == "WrongAtScale") {
    return {Kind::kWrongValue,
            WrongAtScale{record.attr("expected").as<double>(), record.attr("actual").as<double>()}};
  }
  return {.kind = record.attr("is_store").as<bool>() ? Kind::kStrayWrite : Kind::kStrayRead,
          .evidence = WrappedOffset{number("exact"), number("wrapped"), number("arithmetic_line")},
          .site = site_in(record)};
}

class ModeKernel final : public Kernel {
 public:
  ModeKernel(std::unique_ptr<Kernel> kernel, py::Object modes, bool is_guessed)
      : kernel_(std::move(kernel)), modes_(std::move(modes)), is_guessed_(is_guessed) {}

  Ending call(const Call& call, const Tensors& tensors, Device device, Tensors& returned) override {
    if (call.mode == CallMode::kPlain && !call.limits_interpreter)
      return kernel_->call(call, tensors, device, returned);
    Ending last;
    std::exception_ptr error;
    // Gives the results and a message, of which the first is None unless the kernel returned.
    const py::Object launch = py::Object::function([&](const py::Object& arguments) {
      const int scale = arguments[1].as<int>();
      Tensors views;
      Tensors results;
      append_tensors(arguments[0], views);
      try {
        last = kernel_->call(scale == 0 ? call : at_scale(call, scale), views, device, results);
      } catch (...) {
        error = std::current_exception();
        last = {Ending::How::kCannotRun};
      }
      return py::Object::tuple(
          {last.returned() ? to_python(results) : py::Object(), py::Object::bytes(last.message)});
    });
    const py::Object plans = py::Object::list();
    if (call.enlargement) plans.append(plan_of(call.enlargement->rehearsal));
    if (call.enlargement && !call.is_rehearsal) plans.append(plan_of(call.enlargement->full));
    const py::Object answer = translating_errors([&] {
      return modes_(std::string(name_of(call.mode)), launch, to_python(tensors), name_of(device),
                    call.limits_interpreter, plans,
                    call.enlargement && call.enlargement->allows_wide_counts, is_guessed_);
    });
    if (error) std::rethrow_exception(error);
    if (answer[0].is_none()) return last;
    const py::Object reply = answer[0];
    append_tensors(reply[ReplyField::kResults], returned);
    Ending ending = ending_in(reply, device);
    if (ending.how == Ending::How::kReturned && !call.enlargement) ending = std::move(last);
    for (const py::Object& record : answer[1].items())
      ending.symptoms.push_back(symptom_in(record));
    return ending;
  }

  void stop_waiting() override { kernel_->stop_waiting(); }
  std::vector<std::string> remarks() const override { return kernel_->remarks(); }
  LaunchMode launch_mode() const override { return kernel_->launch_mode(); }

 private:
  // 1 is the rehearsal, and 2 the full scale. A kernel takes its sizes from the tensors it gets.
  static Call at_scale(Call call, int scale) {
    const Enlargement& enlargement = *call.enlargement;
    for (const Argument& changed :
         (scale == 1 ? enlargement.rehearsal : enlargement.full).arguments)
      std::ranges::find(call.arguments, changed.name, &Argument::name)->value = changed.value;
    return call;
  }

  std::unique_ptr<Kernel> kernel_;
  py::Object modes_;
  bool is_guessed_;
};

class ModeTarget final : public Target {
 public:
  ModeTarget(std::unique_ptr<Target> target, py::Object modes)
      : target_(std::move(target)), modes_(std::move(modes)) {}

  TargetTraits traits() const override { return target_->traits(); }
  std::unique_ptr<Kernel> kernel(const Operator& op) override {
    return std::make_unique<ModeKernel>(target_->kernel(op), modes_, op.guesswork.has_value());
  }

 private:
  std::unique_ptr<Target> target_;
  py::Object modes_;
};

}  // namespace

std::unique_ptr<Target> with_call_modes(std::unique_ptr<Target> target, py::Object modes) {
  return std::make_unique<ModeTarget>(std::move(target), std::move(modes));
}

}  // namespace layoutfuzz
