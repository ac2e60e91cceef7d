#include "harness/campaign/shard.h"

#include <algorithm>
#include <charconv>
#include <cstdlib>

#include "generators/draw/group.h"
#include "support/errors.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

constexpr std::int64_t kEndlessShare = std::int64_t{1} << 40;

std::optional<int> whole_number(std::string_view text) {
  int value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end() || value < 0) return std::nullopt;
  return value;
}

std::optional<int> variable(const char* name) {
  const char* text = std::getenv(name);
  if (text == nullptr) return std::nullopt;
  const std::optional<int> value = whole_number(text);
  if (!value) throw InputError(fmt::format("{} is '{}', which is not a whole number", name, text));
  return value;
}

Shard numbered(int index, int count) {
  if (count < 1 || count > Shard::kMaxCount)
    throw InputError(fmt::format("expected from 1 to {} shards, not {}", Shard::kMaxCount, count));
  if (index > count) throw InputError(fmt::format("there is no shard {} of {}", index, count));
  return {index == 0 ? count : index, count};
}

Shard from_scheduler(std::optional<int> count) {
  if (const std::optional<int> task = variable("SLURM_ARRAY_TASK_ID")) {
    if (count) return numbered(*task, *count);
    const int tasks = variable("SLURM_ARRAY_TASK_COUNT").value_or(0);
    const int lowest = variable("SLURM_ARRAY_TASK_MIN").value_or(0);
    if (lowest > 1 ||
        variable("SLURM_ARRAY_TASK_MAX").value_or(tasks - 1 + lowest) - lowest != tasks - 1 ||
        tasks == 0) {
      throw InputError(
          "the Slurm array does not count up from 0 or 1 without gaps; write auto/N for N shards");
    }
    return numbered(*task, tasks);
  }
  const std::optional<int> index = variable("JOB_COMPLETION_INDEX");
  if (!index)
    throw InputError("auto needs SLURM_ARRAY_TASK_ID or JOB_COMPLETION_INDEX, and neither is set");
  if (!count) count = variable("JOB_COMPLETIONS");
  if (!count)
    throw InputError(
        "Kubernetes does not tell a job how many completions it has; write auto/N, or set "
        "JOB_COMPLETIONS");
  return numbered(*index, *count);
}

}  // namespace

CaseRange Shard::share_of(const std::string& op, std::optional<std::int64_t> cases) const {
  // Rotated, so that the operators' first groups, which find the most, are spread over the shards.
  const auto part = static_cast<std::int64_t>((stable_hash(op) % count + index) % count);
  if (!cases) return {part * kEndlessShare, (part + 1) * kEndlessShare};
  const std::int64_t groups = (*cases + kGroupSize - 1) / kGroupSize;
  const auto start_of = [&](std::int64_t nth) {
    return std::min(*cases, (nth * (groups / count) + std::min(nth, groups % count)) * kGroupSize);
  };
  return {start_of(part), start_of(part + 1)};
}

std::string Shard::name() const { return fmt::format("{}/{}", index, count); }

Shard parse_shard(const std::string& text) {
  if (text == "auto") return from_scheduler(std::nullopt);
  const std::size_t slash = text.find('/');
  const std::optional<int> index = whole_number(text.substr(0, slash));
  const std::optional<int> count =
      slash == std::string::npos ? std::nullopt : whole_number(text.substr(slash + 1));
  if (count && text.starts_with("auto/")) return from_scheduler(count);
  if (!index || !count) throw InputError("expected I/N, auto or auto/N, not '" + text + "'");
  return numbered(*index, *count);
}

}  // namespace layoutfuzz
