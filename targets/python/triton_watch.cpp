#include "targets/python/triton_watch.h"

#include <algorithm>

namespace layoutfuzz {
namespace {

template <class Field>
Field field_of(const py::Object& record, const char* name) {
  return record.attr(name).as<Field>();
}

py::Object procedure(const std::function<void()>& work) {
  return py::Object::function([work](const py::Object&) {
    work();
    return py::Object();
  });
}

// From the records of python/layoutfuzz/_watch/trace.py.
TracedLaunch launch_in(const py::Object& record) {
  TracedLaunch launch{field_of<std::string>(record, "kernel")};
  for (const py::Object& each : record.attr("tensors").items()) {
    launch.tensors.push_back({field_of<std::string>(each, "name"),
                              field_of<Address>(each, "storage"),
                              field_of<std::int64_t>(each, "storage_bytes"),
                              field_of<std::int64_t>(each, "element_bytes"),
                              {field_of<Dims>(each, "sizes"), field_of<Dims>(each, "strides"),
                               field_of<std::int64_t>(each, "offset")},
                              field_of<std::vector<double>>(each, "values")});
  }
  for (const py::Object& each : record.attr("accesses").items()) {
    launch.accesses.push_back({field_of<AccessPoint>(each, "place"),
                               field_of<bool>(each, "is_store"),
                               field_of<std::int64_t>(each, "width"), field_of<Dims>(each, "lanes"),
                               field_of<Dims>(each, "addresses")});
  }
  return launch;
}

class TritonWatch final : public Watch {
 public:
  explicit TritonWatch(py::Object watch) : watch_(std::move(watch)) {}

  Ending observe(const std::function<Ending()>& call, const Tensors& /*returned*/, bool may_fault,
                 Trace& trace) override {
    Ending ending;
    const py::Object watched = procedure([&] { ending = call(); });
    is_spoiled_ = is_spoiled_ || may_fault;
    const py::Object launches =
        translating_errors([&] { return watch_.attr("observe")(watched, may_fault); });
    for (const py::Object& launch : launches.items()) trace.launches.push_back(launch_in(launch));
    return ending;
  }

  std::optional<Site> site_of(AccessPoint place) const override {
    return site_in(watch_.attr("site_of")(static_cast<std::int64_t>(place)));
  }

  std::vector<std::string> name_kernels(const std::function<void()>& call) override {
    is_slowed_ = true;
    std::vector<std::string> names;
    const py::Object profiled =
        translating_errors([&] { return watch_.attr("profile")(procedure(call)); });
    for (const py::Object& each : profiled.items()) {
      std::string name = bare_function_name(each.as<std::string>());
      if (std::ranges::count(names, name) == 0) names.push_back(std::move(name));
    }
    return names;
  }

  bool has_spoiled_process() const override { return is_spoiled_; }
  bool has_slowed_process() const override { return is_slowed_; }

 private:
  py::Object watch_;
  bool is_spoiled_ = false;
  bool is_slowed_ = false;
};

}  // namespace

std::unique_ptr<Watch> make_triton_watch(py::Object watch) {
  return std::make_unique<TritonWatch>(std::move(watch));
}

}  // namespace layoutfuzz
