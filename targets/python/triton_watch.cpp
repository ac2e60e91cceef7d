#include "targets/python/triton_watch.h"

#include <pybind11/stl.h>

namespace layoutfuzz {
namespace {

template <class Field>
Field field_of(const py::handle& record, const char* name) {
  return record.attr(name).cast<Field>();
}

// From the records of python/layoutfuzz/_watch/trace.py.
TracedLaunch launch_in(const py::handle& record) {
  TracedLaunch launch{field_of<std::string>(record, "kernel")};
  for (const py::handle each : record.attr("tensors")) {
    launch.tensors.push_back({field_of<std::string>(each, "name"),
                              field_of<Address>(each, "storage"),
                              field_of<std::int64_t>(each, "storage_bytes"),
                              field_of<std::int64_t>(each, "element_bytes"),
                              {field_of<Dims>(each, "sizes"), field_of<Dims>(each, "strides"),
                               field_of<std::int64_t>(each, "offset")},
                              field_of<std::vector<double>>(each, "values")});
  }
  for (const py::handle each : record.attr("accesses")) {
    launch.accesses.push_back({field_of<AccessPoint>(each, "place"),
                               field_of<bool>(each, "is_store"),
                               field_of<std::int64_t>(each, "width"), field_of<Dims>(each, "lanes"),
                               field_of<Dims>(each, "addresses")});
  }
  return launch;
}

class TritonWatch final : public Watch {
 public:
  explicit TritonWatch(py::object watch) : watch_(std::move(watch)) {}

  Ending observe(const std::function<Ending()>& call, const Tensors& /*returned*/, bool may_fault,
                 Trace& trace) override {
    Ending ending;
    const py::cpp_function watched([&] { ending = call(); });
    is_spoiled_ = is_spoiled_ || may_fault;
    const py::list launches =
        translating_errors([&] { return watch_.attr("observe")(watched, may_fault); });
    for (const py::handle launch : launches) trace.launches.push_back(launch_in(launch));
    return ending;
  }

  std::optional<Site> site_of(AccessPoint place) const override {
    return site_in(watch_.attr("site_of")(place));
  }

  std::vector<std::string> name_kernels(const std::function<void()>& call) override {
    is_spoiled_ = true;  // The profiler stays attached, and slows every launch.
    std::vector<std::string> names;
    const py::list profiled =
        translating_errors([&] { return watch_.attr("profile")(py::cpp_function(call)); });
    for (const py::handle each : profiled) {
      std::string name = bare_function_name(each.cast<std::string>());
      if (std::ranges::count(names, name) == 0) names.push_back(std::move(name));
    }
    return names;
  }

  bool has_spoiled_process() const override { return is_spoiled_; }

 private:
  py::object watch_;
  bool is_spoiled_ = false;
};

}  // namespace

std::unique_ptr<Watch> make_triton_watch(py::object watch) {
  return std::make_unique<TritonWatch>(std::move(watch));
}

}  // namespace layoutfuzz
