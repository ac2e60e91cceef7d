#include "oracles/site/strays.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "oracles/site/address_space.h"

namespace layoutfuzz {
namespace {

using Sign = Stray::Sign;

// Farther from every tensor, an address may come from a table of pointers and be right.
constexpr std::int64_t kNearBytes = 4096;

// An element of one of the failing call's tensors.
struct Element {
  const TracedTensor* tensor;
  std::int64_t position;

  std::int64_t offset() const { return tensor->layout.address_of(position); }
};

// A kernel may call a copy by the name of the argument that it was made from.
std::string name_in(const AddressSpace& space, const TracedTensor& tensor) {
  const bool is_namesake = std::ranges::any_of(space.arguments(), [&](const TracedTensor& each) {
    return each.name == tensor.name && each.storage != tensor.storage;
  });
  const bool is_unclear = is_namesake && !space.as_argument(&tensor);
  return is_unclear ? space.launch().kernel + "'s " + tensor.name : tensor.name;
}

Stray stray_at(const AddressSpace& space, const TracedAccess& access, Address address, Sign sign,
               const std::optional<Element>& intended = {}) {
  Stray stray{access.place, sign, {.is_store = access.is_store}};
  const TracedTensor* tensor = intended ? intended->tensor : space.nearest(address, kNearBytes);
  if (tensor == nullptr) return stray;
  stray.argument = space.as_argument(tensor);
  stray.access.tensor = name_in(space, *tensor);
  stray.access.used = element_at(*tensor, address);
  if (!intended) return stray;
  stray.access.intended = intended->offset();
  stray.access.index = unravel(intended->position, tensor->layout.sizes);
  return stray;
}

template <class Visit>
void for_each_address(const Trace& trace, Visit visit) {
  for (const TracedLaunch& launch : trace.launches) {
    const AddressSpace space(trace, launch);
    for (const TracedAccess& access : launch.accesses) {
      for (const Address address : access.addresses) visit(space, access, address);
    }
  }
}

// The places that run, and never leave their tensors.
std::set<AccessPoint> orderly_places(const Trace& trace) {
  std::set<AccessPoint> seen;
  std::set<AccessPoint> straying;
  for_each_address(trace, [&](const AddressSpace& space, const TracedAccess& access, Address at) {
    (space.allows(at) ? seen : straying).insert(access.place);
  });
  std::erase_if(seen, [&](AccessPoint place) { return straying.contains(place); });
  return seen;
}

// The twin's launch of the same kernel, counting from the first. It may have skipped a copy.
const TracedLaunch* counterpart_of(const TracedLaunch& launch, const Trace& own,
                                   const Trace& twin) {
  auto earlier = std::count_if(own.launches.data(), &launch, [&](const TracedLaunch& each) {
    return each.kernel == launch.kernel;
  });
  for (const TracedLaunch& each : twin.launches) {
    if (each.kernel == launch.kernel && earlier-- == 0)
      return each.tensors.size() == launch.tensors.size() ? &each : nullptr;
  }
  return nullptr;
}

// A kernel may rightly walk a dense tensor in the order of its memory, so its results decide.
bool computes_alike(const TracedLaunch& own, const TracedLaunch& twin) {
  const auto are_close = [](double a, double b) {
    return a == b || (std::isnan(a) && std::isnan(b)) || std::abs(a - b) < 1e-3 * std::abs(b);
  };
  return std::ranges::any_of(own.tensors, [](const auto& each) { return !each.values.empty(); }) &&
         std::ranges::equal(own.tensors, twin.tensors, [&](const auto& a, const auto& b) {
           return a.layout.sizes != b.layout.sizes ||
                  std::ranges::equal(a.values, b.values, are_close);
         });
}

// The elements of the failing call that an address of the twin's launch stands for. There are
// several where the twin is handed one tensor twice.
std::vector<Element> elements_like(Address address, const AddressSpace& twin,
                                   const AddressSpace& own) {
  std::vector<Element> elements;
  for (std::size_t i = 0; i < twin.launch().tensors.size(); ++i) {
    const TracedTensor* theirs = &twin.launch().tensors[i];
    const TracedTensor* ours = &own.launch().tensors[i];
    if (!is_in_storage(*theirs, address)) continue;
    // The launch's own view of an argument may be the very mistake.
    for (std::size_t at = 0; at < twin.arguments().size(); ++at) {
      if (twin.arguments()[at].storage != theirs->storage ||
          own.arguments()[at].storage != ours->storage)
        continue;
      theirs = &twin.arguments()[at];
      ours = &own.arguments()[at];
    }
    const std::optional<std::int64_t> position = twin.position_in(*theirs, address);
    if (position && ours->layout.sizes == theirs->layout.sizes)
      elements.push_back({ours, *position});
  }
  return elements;
}

class StrayFinder {
 public:
  StrayFinder(const Trace& failing, const Trace& twin)
      : failing_(failing), twin_(twin), orderly_(orderly_places(twin)) {}

  std::vector<Stray> find() && {
    for (const TracedLaunch& launch : failing_.launches) follow(launch);
    std::ranges::stable_sort(strays_, {}, &Stray::sign);
    return std::move(strays_);
  }

 private:
  void follow(const TracedLaunch& launch) {
    static const TracedLaunch none;
    const TracedLaunch* counterpart = counterpart_of(launch, failing_, twin_);
    const AddressSpace own(failing_, launch);
    const AddressSpace twin(twin_, counterpart != nullptr ? *counterpart : none);
    const bool is_innocent = counterpart != nullptr && computes_alike(launch, *counterpart);
    // Lanes correspond only until the two take different paths.
    const auto in_step = std::ranges::mismatch(
        launch.accesses, twin.launch().accesses,
        [](const auto& a, const auto& b) { return a.place == b.place && a.width == b.width; });
    for (auto access = launch.accesses.begin(); access != launch.accesses.end(); ++access) {
      const TracedAccess* theirs = access < in_step.in1
                                       ? &twin.launch().accesses[access - launch.accesses.begin()]
                                       : nullptr;
      for (std::size_t i = 0; i < access->lanes.size(); ++i)
        judge(own, *access, access->addresses[i], meant_by(own, twin, theirs, access->lanes[i]),
              is_innocent);
    }
  }

  static std::vector<Element> meant_by(const AddressSpace& own, const AddressSpace& twin,
                                       const TracedAccess* theirs, std::int64_t lane) {
    if (theirs == nullptr) return {};
    const auto same = std::ranges::lower_bound(theirs->lanes, lane);
    if (same == theirs->lanes.end() || *same != lane) return {};
    return elements_like(theirs->addresses[same - theirs->lanes.begin()], twin, own);
  }

  void judge(const AddressSpace& own, const TracedAccess& access, Address address,
             const std::vector<Element>& meant, bool is_innocent) {
    const bool is_orderly = orderly_.contains(access.place);
    const auto intended = meant.empty() ? std::nullopt : std::optional(meant[0]);
    if (!own.allows(address)) {
      const Sign sign = is_orderly ? Sign::kLeavesTensor : Sign::kOutside;
      if (is_orderly || own.nearest(address, kNearBytes) != nullptr)
        add(stray_at(own, access, address, sign, intended));
      return;
    }
    const auto is_it = [&](const Element& element) {
      return element_at(*element.tensor, address) == element.offset();
    };
    if (intended && is_orderly && !is_innocent && std::ranges::none_of(meant, is_it))
      add(stray_at(own, access, address, Sign::kWrongElement, intended));
  }

  void add(Stray stray) {
    if (seen_.emplace(stray.place, stray.sign, stray.access.tensor).second)
      strays_.push_back(std::move(stray));
  }

  const Trace& failing_;
  const Trace& twin_;
  std::set<AccessPoint> orderly_;
  std::set<std::tuple<AccessPoint, Sign, std::string>> seen_;
  std::vector<Stray> strays_;
};

}  // namespace

std::vector<Stray> find_strays(const Trace& failing, const Trace& twin) {
  return StrayFinder(failing, twin).find();
}

std::optional<Stray> find_store_to(const Trace& trace, std::size_t argument) {
  std::optional<Stray> first;
  for_each_address(trace, [&](const AddressSpace& space, const TracedAccess& access, Address at) {
    if (!first && access.is_store && space.position_in(trace.arguments[argument], at))
      first = stray_at(space, access, at, Sign::kWrongElement);
  });
  return first;
}

std::optional<Stray> find_wildest(const Trace& trace) {
  std::optional<Stray> wildest;
  std::int64_t reach = 0;
  for_each_address(trace, [&](const AddressSpace& space, const TracedAccess& access, Address at) {
    if (space.allows(at) || (wildest && space.nearest(at, reach) != nullptr)) return;
    wildest = stray_at(space, access, at, Sign::kOutside);
    for (reach = std::max<std::int64_t>(reach, 1);
         reach < INT64_MAX / 4 && space.nearest(at, reach) == nullptr;)
      reach *= 2;
  });
  return wildest;
}

}  // namespace layoutfuzz
