#include "generators/shrink/sequence_passes.h"

#include <algorithm>

namespace layoutfuzz {
namespace {

Batch current_batch(const ShrinkRun& run) { return batch_of(run.editor.op(), run.call()); }

Dims lengths_named(const ShrinkRun& run, const std::string& list) {
  return current_batch(run)[list];
}

bool attempt_batch(ShrinkRun& run, const std::function<void(Batch&)>& change) {
  const Batch before = current_batch(run);
  Batch batch = before;
  change(batch);
  return batch != before && run.attempt(run.editor.with_lengths(std::move(batch)));
}

// One leap saves many steps, and many compiles.
void cap_lengths(ShrinkRun& run) {
  for (const std::int64_t limit : {1, 2}) {
    const bool is_capped = attempt_batch(run, [limit](Batch& batch) {
      for (auto& each : batch) {
        for (std::int64_t& length : each.second) length = std::min(length, limit);
      }
    });
    if (is_capped) return;
  }
}

// Lists of the same count describe the same sequences, such as their queries and their keys.
void drop_sequences(ShrinkRun& run, const std::string& list) {
  const auto count = [&] { return std::ssize(lengths_named(run, list)); };
  for (auto chunk = count() / 2; chunk > 0; chunk = std::min(chunk, count()) / 2) {
    for (std::ptrdiff_t start = 0; chunk < count() && start + chunk <= count();) {
      const auto before = count();
      attempt_batch(run, [&](Batch& batch) {
        for (auto& [name, lengths] : batch) {
          if (std::ssize(lengths) == before)
            lengths.erase(lengths.begin() + start, lengths.begin() + start + chunk);
        }
      });
      if (count() >= before) start += chunk;
    }
  }
}

// A fault of an empty sequence should not look like one of an empty tensor.
void add_sequence_to_empty_batch(ShrinkRun& run) {
  const auto is_empty = [](const Tensor& tensor) { return tensor.layout.numel() == 0; };
  for (const bool is_first : {false, true}) {
    if (std::ranges::none_of(run.call().tensors, is_empty)) return;
    attempt_batch(run, [is_first](Batch& batch) {
      for (auto& [name, lengths] : batch)
        lengths.insert(is_first ? lengths.begin() : lengths.end(), 1);
    });
  }
}

// With a length that no other has too, in case the fault needs only that they differ.
void fill_empty_sequences(ShrinkRun& run, const std::string& list) {
  const Dims lengths = lengths_named(run, list);
  if (lengths.empty()) return;
  for (const std::int64_t length : {std::int64_t{1}, std::ranges::max(lengths) + 1})
    attempt_batch(run, [&](Batch& batch) { std::ranges::replace(batch[list], 0, length); });
}

void shorten_sequence(ShrinkRun& run, const std::string& list, std::size_t sequence) {
  const auto length = [&] {
    const Dims lengths = lengths_named(run, list);
    return sequence < lengths.size() ? lengths[sequence] : 0;
  };
  const auto attempt_length = [&](std::int64_t shorter) {
    const std::int64_t before = length();
    if (shorter < before)
      attempt_batch(run, [&](Batch& batch) { batch[list][sequence] = shorter; });
    return length() < before;
  };
  if (attempt_length(1) || attempt_length(2)) return;
  for (std::int64_t passing = 2; length() - passing > 1;) {
    const std::int64_t middle = (passing + length()) / 2;
    if (!attempt_length(middle)) passing = middle;
  }
}

}  // namespace

void simplify_sequences(ShrinkRun& run) {
  constexpr std::size_t kMostShortened = 8;
  const Batch start = current_batch(run);
  if (start.empty()) return;
  cap_lengths(run);
  add_sequence_to_empty_batch(run);
  for (const auto& each : start) fill_empty_sequences(run, each.first);
  for (const auto& each : start) drop_sequences(run, each.first);
  for (const auto& each : start) {
    for (std::size_t i = 0; i < kMostShortened; ++i) shorten_sequence(run, each.first, i);
  }
}

}  // namespace layoutfuzz
