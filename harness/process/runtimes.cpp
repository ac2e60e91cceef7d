#include "harness/process/runtimes.h"

#include <sys/utsname.h>

#include <algorithm>

#include "generators/spec/target_name.h"
#include "support/elf_file.h"
#include "support/errors.h"
#include "support/subprocess.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

namespace fs = std::filesystem;

// Python and PyTorch are not instrumented, and CUDA maps memory in ASan's shadow gap.
constexpr const char* kSanitizerOptions =
    "detect_leaks=0:verify_asan_link_order=0:protect_shadow_gap=0:allocator_may_return_null=1:"
    "alloc_dealloc_mismatch=0:new_delete_type_mismatch=0:quarantine_size_mb=32:print_legend=0";

// Empty when clang does not have it.
std::string clang_file(const std::string& name) {
  const std::string line = output_of({"clang", "-print-file-name=" + name}).value_or("");
  return line.starts_with('/') ? first_line(line) : "";
}

// A library from g++ names its runtime. One from clang leaves that to the program.
std::string sanitizer_runtime(const std::string& library, const DynamicNames& names) {
  for (const std::string& needed : names.needed) {
    if (needed.starts_with("libasan.so")) return needed;
  }
  utsname machine{};
  uname(&machine);
  for (const std::string& suffix : {fmt::format("-{}", machine.machine), std::string()}) {
    if (std::string path = clang_file("libclang_rt.asan" + suffix + ".so"); !path.empty())
      return path;
  }
  throw CannotTest(library +
                   " is built with AddressSanitizer, whose runtime was not found; put clang on the "
                   "PATH, or pass --env LD_PRELOAD=/path/to/libclang_rt.asan.so");
}

std::string value_of(const char* name, const Command& command) {
  if (const auto given = command.variables.find(name); given != command.variables.end())
    return given->second;
  const char* inherited = std::getenv(name);
  return inherited == nullptr ? "" : inherited;
}

}  // namespace

std::optional<fs::path> libfuzzer_runtime() {
  const fs::path path = fs::read_symlink("/proc/self/exe").parent_path().parent_path() /
                        "lib/liblayoutfuzz_libfuzzer.so";
  return fs::exists(path) ? std::optional(path) : std::nullopt;
}

void add_runtimes(const Settings& settings, Command& command) {
  const std::string libfuzzer = libfuzzer_runtime().value_or("");
  command.variables["LAYOUTFUZZ_LIBFUZZER"] = libfuzzer;
  const TargetName target = parse_target_name(settings.target);
  if (target.scheme != Scheme::kLibrary) return;
  const std::string library = target.file();
  const DynamicNames names = read_dynamic_names(library);
  if (std::ranges::count(names.symbols, "__asan_init") == 0) return;
  std::string preloaded = value_of("LD_PRELOAD", command);
  if (preloaded.find("asan") == std::string::npos)
    preloaded = sanitizer_runtime(library, names) + ":" + preloaded;
  // libFuzzer comes first, so that its coverage hooks override ASan's empty ones. libstdc++ is
  // there because ASan looks up __cxa_throw as it starts, before Python would load it.
  command.variables["LD_PRELOAD"] =
      join(split(fmt::format("{}:{}:libstdc++.so.6", libfuzzer, preloaded), ":"), ":");
  command.variables["ASAN_OPTIONS"] =
      fmt::format("{}:{}", kSanitizerOptions, value_of("ASAN_OPTIONS", command));
}

}  // namespace layoutfuzz
