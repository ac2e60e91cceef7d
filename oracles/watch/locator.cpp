#include "oracles/watch/locator.h"

#include <algorithm>

#include "generators/case/layout_class.h"
#include "oracles/compare/comparison.h"
#include "oracles/site/strays.h"

namespace layoutfuzz {
namespace {

using Sign = Stray::Sign;

// Lets something happen around the kernel alone, and not around the harness's own work.
class WrappedKernel final : public Kernel {
 public:
  using Around = std::function<Ending(const std::function<Ending()>& call, const Tensors& given,
                                      const Tensors& returned)>;

  WrappedKernel(Kernel& kernel, Around around) : kernel_(kernel), around_(std::move(around)) {}

  Ending call(const Call& call, const Tensors& tensors, Device device, Tensors& returned) override {
    return around_([&] { return kernel_.call(call, tensors, device, returned); }, tensors,
                   returned);
  }

 private:
  Kernel& kernel_;
  Around around_;
};

TracedTensor argument_at(const Call& call, std::size_t index, const std::byte* first) {
  const Tensor& tensor = call.tensors[index];
  TracedTensor traced{.name = call.label_of(index),
                      .element_bytes = element_bytes(tensor.dtype),
                      .layout = tensor.layout};
  if (tensor.layout.numel() == 0) return traced;  // It need not say where it lies.
  traced.storage = reinterpret_cast<Address>(first) - tensor.layout.offset * traced.element_bytes;
  traced.storage_bytes = call.storages[tensor.storage].bytes;
  return traced;
}

class Locator {
 public:
  Locator(const Operator& op, const Call& call, Kernel& kernel, Executor& executor, Watch& watch)
      : op_(op), call_(call), kernel_(kernel), executor_(executor), watch_(watch) {}

  Trace trace_of(const Call& call, bool may_fault) {
    Trace trace;
    WrappedKernel watched(kernel_, [&](const auto& run, const Tensors& given,
                                       const Tensors& returned) {
      for (std::size_t i = 0; i < given.size(); ++i)
        trace.arguments.push_back(argument_at(call, i, executor_.framework().data_of(given[i])));
      return watch_.observe(run, returned, may_fault, trace);
    });
    executor_.run(op_, call, watched);
    return trace;
  }

  std::vector<std::string> profiled_kernels() {
    std::vector<std::string> names;
    WrappedKernel profiled(kernel_, [&](const auto& run, const Tensors&, const Tensors&) {
      Ending ending;
      names = watch_.name_kernels([&] { ending = run(); });
      return ending;
    });
    executor_.run(op_, call_, profiled);
    return names;
  }

  std::optional<Stray> blame(const Symptom& symptom, const Trace& failing, const Trace& twin) {
    const std::vector<Stray> strays = find_strays(failing, twin);
    const bool is_certain = !strays.empty() && strays[0].sign != Sign::kOutside;
    switch (symptom.family()) {
      case Family::kStrayWrite:
        return stray_store(strays);
      case Family::kInputMutated:
        return store_to_input(symptom, failing);
      case Family::kWrongResult:
        return is_certain ? strays[0] : harmful_over_read(strays);
      case Family::kCrash:
        if (!symptom.is_memory_fault()) return std::nullopt;
        return is_certain ? strays[0] : find_wildest(failing);
      default:
        return std::nullopt;
    }
  }

 private:
  // A store that follows a misread index only does as it is told.
  std::optional<Stray> stray_store(const std::vector<Stray>& strays) const {
    const auto found = std::ranges::find_if(strays, [&](const Stray& stray) {
      if (stray.access.is_store) return stray.sign != Sign::kWrongElement;
      return stray.sign == Sign::kLeavesTensor && stray.argument && holds_indices(*stray.argument);
    });
    return found == strays.end() ? std::nullopt : std::optional(*found);
  }

  bool holds_indices(std::size_t argument) const {
    const Tensor& tensor = call_.tensors[argument];
    return !is_inexact(tensor.dtype) && op_.arguments[tensor.argument].role == Role::kInput;
  }

  std::optional<Stray> store_to_input(const Symptom& symptom, const Trace& failing) const {
    const std::optional<std::size_t> input = call_.tensor_labelled(symptom.input());
    return input ? find_store_to(failing, *input) : std::nullopt;
  }

  // The only line that reads beside an argument whose surroundings change the result.
  std::optional<Stray> harmful_over_read(const std::vector<Stray>& strays) {
    for (const Stray& stray : strays) {
      const auto is_rival = [&](const Stray& other) {
        return other.argument == stray.argument && !other.access.is_store &&
               watch_.site_of(other.place) != watch_.site_of(stray.place);
      };
      if (stray.access.is_store || !stray.argument || !do_surroundings_matter(*stray.argument))
        continue;
      if (std::ranges::none_of(strays, is_rival)) return stray;
    }
    return std::nullopt;
  }

  bool do_surroundings_matter(std::size_t argument) {
    const Results results = executor_.run(op_, call_, kernel_).results;
    return std::ranges::any_of(
        std::array{Poison::kNaN, Poison::kHigh, Poison::kLow, Poison::kZero}, [&](Poison poison) {
          Call other = call_;
          other.storages[other.tensors[argument].storage].poison = poison;
          return !are_identical(executor_.run(op_, other, kernel_).results, results);
        });
  }

  const Operator& op_;
  const Call& call_;
  Kernel& kernel_;
  Executor& executor_;
  Watch& watch_;
};

}  // namespace

Location locate(const Operator& op, const Case& failing, const Symptom& symptom, Kernel& kernel,
                Executor& executor, Watch& watch) {
  Call call = failing.call;
  // A fault of a mode, or of state that is kept, lies in no one access of a plain call.
  const bool may_have_site = call.mode == CallMode::kPlain && failing.before.empty();
  make_plain(call);
  const bool may_fault = symptom.kind == Kind::kCrash;
  Locator locator(op, call, kernel, executor, watch);
  const Trace twin = may_have_site && !is_own_twin(call)
                         ? locator.trace_of(packed_twin(call), may_fault)
                         : Trace();
  const Trace trace = locator.trace_of(call, may_fault);
  Location location{.was_watched = !trace.launches.empty()};
  if (const auto stray = may_have_site ? locator.blame(symptom, trace, twin) : std::nullopt) {
    location.site = watch.site_of(stray->place);
    if (location.site) location.site->access = stray->access;
  }
  for (const TracedLaunch& launch : trace.launches) {
    if (!launch.kernel.empty() && std::ranges::count(location.kernels, launch.kernel) == 0)
      location.kernels.push_back(launch.kernel);
  }
  if (location.kernels.empty() && !may_fault) location.kernels = locator.profiled_kernels();
  return location;
}

}  // namespace layoutfuzz
