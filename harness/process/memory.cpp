#include "harness/process/memory.h"

#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <filesystem>
#include <fstream>

#include "support/errors.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

// A device's libraries and a compiler take this much once kernels run.
constexpr std::int64_t kSmallestDefault = std::int64_t{3} << 30;

// The machine's memory, or the tightest limit of the control groups around this process.
std::int64_t usable_memory() {
  std::int64_t bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  const auto tighten = [&](const std::string& file) {
    if (std::int64_t limit = 0; std::ifstream(file) >> limit) bytes = std::min(bytes, limit);
  };
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    for (std::filesystem::path group = line.substr(line.rfind(':') + 1);;
         group = group.parent_path()) {
      tighten("/sys/fs/cgroup" + group.string() + "/memory.max");
      tighten("/sys/fs/cgroup/memory" + group.string() + "/memory.limit_in_bytes");
      if (!group.has_relative_path()) break;
    }
  }
  return bytes;
}

}  // namespace

std::int64_t default_memory_limit(int jobs) {
  static const std::int64_t usable = usable_memory();
  return std::max(usable / 2 / jobs, std::min(kSmallestDefault, usable / 4 * 3));
}

std::int64_t private_memory_of(int pid) {
  std::int64_t mapped = 0;
  std::int64_t resident = 0;
  std::int64_t shared = 0;
  std::ifstream(fmt::format("/proc/{}/statm", pid)) >> mapped >> resident >> shared;
  return (resident - shared) * sysconf(_SC_PAGESIZE);
}

void offer_to_oom_killer(int pid) {
  std::ofstream(fmt::format("/proc/{}/oom_score_adj", pid)) << 1000;
}

std::int64_t parse_bytes(const std::string& text) {
  double number = 0;
  const char* end = std::from_chars(text.data(), text.data() + text.size(), number).ptr;
  const std::string unit = lowercase(end);
  for (const auto& [letter, power] : {std::pair{"m", 20}, {"g", 30}, {"t", 40}}) {
    const bool matches =
        unit == letter || unit == fmt::format("{}b", letter) || unit == fmt::format("{}ib", letter);
    const double bytes = std::ldexp(number, power);
    if (matches && bytes >= 0x1p20 && bytes < 0x1p60) return static_cast<std::int64_t>(bytes);
  }
  throw InputError("expected a size such as 512M or 4G, not '" + text + "'");
}

}  // namespace layoutfuzz
