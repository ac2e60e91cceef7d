#include "reports/formats/loose_findings.h"

#include <algorithm>

namespace layoutfuzz {
namespace {

// NAME-0123abcd.json
bool is_named_as_finding(const std::filesystem::path& file) {
  const std::string stem = file.stem();
  const std::size_t hash = stem.rfind('-') + 1;
  return file.extension() == ".json" && hash > 0 && stem.size() - hash == 8 &&
         stem.find_first_not_of("0123456789abcdef", hash) == std::string::npos;
}

}  // namespace

std::vector<Reproducer> load_loose_findings(const std::filesystem::path& folder, int depth) {
  std::vector<Reproducer> findings;
  std::error_code error;
  for (std::filesystem::recursive_directory_iterator entry(folder, error);
       !error && entry != decltype(entry)(); entry.increment(error)) {
    if (entry.depth() >= depth) entry.disable_recursion_pending();
    if (!is_named_as_finding(entry->path())) continue;
    findings.push_back(load_reproducer(entry->path()));
    findings.back().loose_file = entry->path().lexically_relative(folder);
  }
  std::ranges::sort(findings, {}, &Reproducer::loose_file);
  return findings;
}

std::vector<Reproducer> findings_beside(const Reproducer& finding,
                                        const std::filesystem::path& file) {
  try {
    std::vector<Reproducer> others =
        load_loose_findings(std::filesystem::absolute(file).parent_path(), 0);
    std::erase_if(others, [&](const Reproducer& other) {
      return other.settings.target != finding.settings.target ||
             other.identity() == finding.identity();
    });
    return others;
  } catch (const InputError&) {
    return {};
  }
}

}  // namespace layoutfuzz
