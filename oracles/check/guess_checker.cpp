#include "oracles/check/guess_checker.h"

#include <algorithm>
#include <bit>
#include <set>

#include "generators/case/same_bytes.h"
#include "support/errors.h"

namespace layoutfuzz {
namespace {

// It returned, kept to its tensors, and gives the same whatever surrounds them.
bool is_clean(const Verdict& packed) {
  return packed.symptoms.empty() && packed.outcome != Outcome::kDeclined &&
         packed.has_reached_kernel();
}

bool has_integers(const Call& call) {
  return !std::ranges::all_of(call.tensors, is_inexact, &Tensor::dtype);
}

// A width may have to be a multiple of a head size, which no neighbour would show. So the size must
// divide, or be divided by, every whole number and every size that it does not share a tensor with.
bool keeps_divisibility(const Call& call, std::int64_t size) {
  std::set<std::int64_t> beside;
  Dims others;
  for (const Tensor& tensor : call.tensors) {
    const Dims& sizes = tensor.layout.sizes;
    if (std::ranges::count(sizes, size) != 0) beside.insert(sizes.begin(), sizes.end());
    others.insert(others.end(), sizes.begin(), sizes.end());
  }
  std::erase_if(others, [&](std::int64_t other) { return beside.contains(other); });
  for (const Argument& argument : call.arguments) {
    if (argument.value.is<std::int64_t>()) others.push_back(argument.value.integer());
  }
  return std::ranges::all_of(others, [&](std::int64_t other) {
    return other < 2 || other % size == 0 || size % other == 0;
  });
}

// Cropped or tiled, but not drawn again: other indices could be valid where these are not.
bool keeps_integers(const Call& call, const Call& resized) {
  return std::ranges::equal(call.tensors, resized.tensors, [](Tensor own, const Tensor& other) {
    if (is_inexact(own.dtype)) return true;
    resize_tensor(own, other.layout.sizes);
    return same_bytes(*own.values, *other.values);
  });
}

// Whether a stray past the end shows may depend on the last values, so these keep theirs.
Call with_last_values_of(const Call& call, Call resized) {
  const auto reverse = [](Tensor& tensor) {
    auto values = std::make_shared<Bytes>(tensor.values->rbegin(), tensor.values->rend());
    const std::int64_t bytes = element_bytes(tensor.dtype);
    for (auto element = values->begin(); element != values->end(); element += bytes)
      std::reverse(element, element + bytes);
    tensor.values = std::move(values);
  };
  for (std::size_t i = 0; i < call.tensors.size(); ++i) {
    Tensor own = call.tensors[i];
    if (!is_inexact(own.dtype) || own.dtype != resized.tensors[i].dtype) continue;
    reverse(own);
    resize_tensor(own, resized.tensors[i].layout.sizes);
    reverse(own);
    resized.tensors[i].values = std::move(own.values);
  }
  return resized;
}

// Below 1, a float that serves as an index is 0, which is always valid. Nothing if none may be one.
std::optional<Call> with_harmless_floats(Call call, const std::vector<std::string>& names) {
  std::set<std::size_t> storages;
  for (const Tensor& tensor : call.tensors) {
    if (std::ranges::count(names, call.name_of(tensor)) != 0) storages.insert(tensor.storage);
  }
  if (storages.empty()) return std::nullopt;
  for (Tensor& tensor : call.tensors) {
    if (!storages.contains(tensor.storage) || !is_inexact(tensor.dtype)) continue;
    ValueWriter writer(tensor);
    for (std::int64_t i = 0; i < tensor.layout.numel(); ++i) {
      const double size = std::abs(tensor.at(i));
      writer.set(i, 0.75 * size / (size + 1));
    }
  }
  return call;
}

}  // namespace

Verdict GuessChecker::check(const Call& call, Depth depth) {
  if (helpers_.is_recorded(call)) return checker_.check(call, depth, Provenance::kRecorded);
  Verdict verdict = check_guess(call, depth);
  if (verdict.symptoms.empty() || verdict.in_family(Family::kCrash) != nullptr) return verdict;
  // Such an index can reach beyond all poison, so a clean packed call does not vouch for it.
  const auto harmless =
      with_harmless_floats(call, source_.op().guesswork.value_or(Guesswork()).may_hold_indices);
  if (!harmless || !check_guess(*harmless, Depth::kFamily).symptoms.empty()) return verdict;
  return Verdict::because(Reason::kGuessStrays, name_of(verdict.symptoms[0].kind));
}

Verdict GuessChecker::check_guess(const Call& call, Depth depth) {
  // Poison that is read as an index can crash a call, so the packed one must have met it first.
  const Poison own = call.storages.empty() ? Poison::kNaN : call.storages[0].poison;
  const bool needs_own = has_integers(call) || is_packed(call);
  Verdict packed =
      try_packed(call, {Poison::kPattern, Poison::kNaN, needs_own ? own : Poison::kNaN});
  if (!is_clean(packed)) return judge_unclean(call, packed, depth);
  if (is_own_twin(call)) return packed;
  Verdict verdict = checker_.check(call, depth, Provenance::kGuessed);
  if (verdict.symptoms.empty() || verdict.in_family(Family::kCrash) != nullptr) return verdict;
  // The packed call was right before, so it reads memory that no poison reaches.
  if (verdict.opinions.twin == Opinion::kWrong && source_.op().is_own_reference())
    return Verdict::because(Reason::kGuessStrays, name_of(verdict.symptoms[0].kind));
  packed = try_packed_amid_all(call);
  return is_clean(packed) ? verdict : judge_unclean(call, packed, depth);
}

Verdict GuessChecker::try_packed(const Call& call, std::initializer_list<Poison> poisons) {
  if (!share_values(call, packed_) || call.tuning != packed_.tuning) {
    packed_ = packed_twin(call);
    verdicts_.clear();
  }
  for (const Poison poison : poisons) {
    if (!verdicts_.contains(poison)) {
      for (Storage& storage : packed_.storages) storage.poison = poison;
      // The fill varies too, since a kernel may skip the -1 that kNaNFill is as an index.
      packed_.fresh_fill = poison == Poison::kPattern ? kLargeFill
                           : poison == Poison::kHigh  ? kFaintFill
                                                      : kNaNFill;
      verdicts_[poison] = checker_.check(packed_, Depth::kFamily, Provenance::kGuessed);
    }
    if (!is_clean(verdicts_[poison])) return verdicts_[poison];
  }
  return verdicts_[*std::rbegin(poisons)];
}

Verdict GuessChecker::try_packed_amid_all(const Call& call) {
  return try_packed(call, {Poison::kPattern, Poison::kNaN, Poison::kHigh, Poison::kLow});
}

Verdict GuessChecker::judge_unclean(const Call& call, const Verdict& packed, Depth depth) {
  if (packed.symptoms.empty()) return packed;
  const bool strays = packed.in_family(Family::kWrongResult) != nullptr ||
                      packed.in_family(Family::kStrayWrite) != nullptr;
  const bool strays_as_recorded = source_.op().guesswork.value_or(Guesswork()).strays_as_recorded;
  if (strays && (strays_as_recorded || is_between_clean_sizes(packed_twin(call))))
    return checker_.check(call, depth, Provenance::kRecorded);
  return Verdict::because(Reason::kGuessStrays, name_of(packed.symptoms[0].kind));
}

// An odd size is passed over: many kernels work on pairs, and say so only in their documentation.
bool GuessChecker::is_between_clean_sizes(const Call& call) {
  std::set<std::int64_t> tried;
  for (std::size_t i = 0; i < call.tensors.size(); ++i) {
    for (int dim = 0; dim < call.tensors[i].layout.rank(); ++dim) {
      const std::int64_t size = call.tensors[i].layout.sizes[dim];
      const auto below =
          static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(size)));
      if (size % 2 == 0 && size != below && keeps_divisibility(call, size) &&
          tried.insert(size).second && is_clean_at(call, i, dim, below) &&
          is_clean_at(call, i, dim, 2 * below))
        return true;
    }
  }
  return false;
}

bool GuessChecker::is_clean_at(const Call& call, std::size_t tensor, int dim, std::int64_t size) {
  Call edited = call;
  Dims sizes = call.tensors[tensor].layout.sizes;
  sizes[dim] = size;
  resize_tensor(edited.tensors[tensor], sizes);
  std::optional<Problem> resized;
  try {
    resized = source_.repair(edited);
  } catch (const InputError&) {
    return false;  // The spec's arithmetic is undefined there.
  }
  if (!resized || !helpers_.complete(*resized) || !keeps_integers(call, resized->call))
    return false;
  // Another size of the call may not have changed, unless it follows this one.
  const auto is_unchanged_or_follows = [&](const Tensor& before, const Tensor& after) {
    return std::ranges::equal(before.layout.sizes, after.layout.sizes, [&](auto old, auto now) {
      return size < call.tensors[tensor].layout.sizes[dim] ? now <= old : now >= old;
    });
  };
  return resized->call.tensors[tensor].layout.sizes == sizes &&
         std::ranges::equal(call.tensors, resized->call.tensors, is_unchanged_or_follows) &&
         is_clean(try_packed_amid_all(resized->call)) &&
         is_clean(try_packed_amid_all(with_last_values_of(call, resized->call)));
}

}  // namespace layoutfuzz
