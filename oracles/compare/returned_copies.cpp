#include "oracles/compare/returned_copies.h"

#include <algorithm>
#include <bit>
#include <map>

#include "generators/case/same_bytes.h"
#include "oracles/compare/results.h"

namespace layoutfuzz {
namespace {

constexpr std::size_t kMostPairedResults = 12;

const Tensor* mutated_argument(const Operator& op, const Call& call, const Result& result) {
  const auto index = result.label.empty() ? std::nullopt : call.tensor_labelled(result.label);
  if (!index) return nullptr;
  const Tensor& tensor = call.tensors[*index];
  return op.arguments[tensor.argument].role == Role::kInOut ? &tensor : nullptr;
}

// The written argument of which each chosen result is a copy, or which it replaces.
std::optional<std::map<std::size_t, std::size_t>> originals_of(const Operator& op, const Call& call,
                                                               const Results& results,
                                                               unsigned chosen) {
  std::map<std::size_t, std::size_t> originals;
  std::vector<bool> is_taken(results.size());
  for (std::size_t copy = 0; (chosen >> copy) != 0; ++copy) {
    if (((chosen >> copy) & 1U) == 0) continue;
    for (std::size_t i = 0; i < results.size() && !originals.contains(copy); ++i) {
      const Result& written = results[i];
      if (is_taken[i] || mutated_argument(op, call, written) == nullptr ||
          !are_shaped_alike(written, results[copy]) ||
          (!same_bytes(written.values, results[copy].values) && !is_untouched(op, call, written)))
        continue;
      originals[copy] = i;
      is_taken[i] = true;
    }
    if (!originals.contains(copy)) return std::nullopt;
  }
  return originals;
}

}  // namespace

bool is_untouched(const Operator& op, const Call& call, const Result& result) {
  const Tensor* argument = mutated_argument(op, call, result);
  return argument != nullptr && same_bytes(*argument->values, result.values);
}

std::optional<Pairing> pair_around_copies(const Operator& op, const Call& call,
                                          const Results& expected, const Results& actual) {
  const bool kernel_has_more = actual.size() > expected.size();
  const Results& more = kernel_has_more ? actual : expected;
  const Results& fewer = kernel_has_more ? expected : actual;
  const std::size_t returned = std::ranges::count(more, std::string(), &Result::label);
  if (returned > kMostPairedResults) return std::nullopt;
  std::optional<Pairing> best;
  std::ptrdiff_t most_agreeing = -1;
  // The last results first: a cache is usually returned after the output.
  for (unsigned chosen = (1U << returned) - 1; chosen != 0; --chosen) {
    if (std::popcount(chosen) != std::ssize(more) - std::ssize(fewer)) continue;
    const auto originals = originals_of(op, call, more, chosen);
    if (!originals) continue;
    std::vector<std::size_t> kept;
    for (std::size_t i = 0; i < more.size(); ++i) {
      if (!originals->contains(i)) kept.push_back(i);
    }
    Pairing pairing(expected.size());
    std::ptrdiff_t agreeing = 0;
    bool fits = true;
    for (std::size_t i = 0; i < kept.size(); ++i) {
      fits = fits && are_shaped_alike(more[kept[i]], fewer[i]);
      agreeing += same_bytes(more[kept[i]].values, fewer[i].values) ? 1 : 0;
      pairing[kernel_has_more ? i : kept[i]] = kernel_has_more ? kept[i] : i;
    }
    if (!fits || agreeing <= most_agreeing) continue;
    for (const auto& [copy, original] : *originals) {
      if (kernel_has_more) break;
      pairing[copy] = pairing[original];
      if (!same_bytes(expected[copy].values, expected[original].values)) pairing[original].reset();
    }
    best = std::move(pairing);
    most_agreeing = agreeing;
  }
  return best;
}

}  // namespace layoutfuzz
