#include "oracles/watch/line_info.h"

#include <link.h>

#include <algorithm>
#include <cstdlib>
#include <span>

#include "support/elf_file.h"
#include "support/subprocess.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

int add_library(dl_phdr_info* info, std::size_t /*size*/, void* libraries) {
  LoadedLibrary library{info->dlpi_name, static_cast<Address>(info->dlpi_addr)};
  for (const auto& segment : std::span(info->dlpi_phdr, info->dlpi_phnum))
    library.end = std::max<Address>(library.end, library.base + segment.p_vaddr + segment.p_memsz);
  library.is_runtime = contains_any(library.path, {"/libc.so", "/libm.so", "/libstdc++", "asan"});
  const bool is_ours = library.holds(reinterpret_cast<Address>(&add_library));
  const bool is_framework =
      contains_any(library.path, {"/libpython", "/lib-dynload/", "/torch/", "/numpy", "/libgomp"});
  if (library.is_runtime || (!is_ours && !is_framework && has_line_table(library.path)))
    static_cast<std::vector<LoadedLibrary>*>(libraries)->push_back(std::move(library));
  return 0;
}

}  // namespace

std::vector<LoadedLibrary> traceable_libraries() {
  std::vector<LoadedLibrary> libraries;
  dl_iterate_phdr(add_library, &libraries);
  return libraries;
}

std::optional<Site> source_line_of(const LoadedLibrary& library, Address instruction) {
  const std::optional<std::string> output =
      output_of({"addr2line", "--inlines", "--functions", "--demangle", "--exe", library.path,
                 fmt::format("{:#x}", instruction - library.base)});
  // Two lines for each frame: its function, then FILE:LINE.
  const std::vector<std::string> lines = split(output.value_or(""), "\n");
  for (std::size_t i = 0; i + 1 < lines.size(); i += 2) {
    const std::size_t colon = lines[i + 1].rfind(':');
    Site site{lines[i + 1].substr(0, colon),
              std::strtoll(lines[i + 1].c_str() + colon + 1, nullptr, 10),
              bare_function_name(lines[i])};
    if (site.line > 0 && !is_library_header(site.file)) return site;
  }
  return std::nullopt;
}

}  // namespace layoutfuzz
