#include "harness/process/runtimes.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/utsname.h>

#include <array>
#include <cstdio>
#include <cstring>

#include "generators/spec/target_name.h"
#include "support/errors.h"
#include "support/file_descriptor.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

namespace fs = std::filesystem;

// Python and PyTorch are not instrumented, and CUDA needs the gap in the shadow.
constexpr const char* kSanitizerOptions =
    "detect_leaks=0:verify_asan_link_order=0:protect_shadow_gap=0:allocator_may_return_null=1:"
    "alloc_dealloc_mismatch=0:new_delete_type_mismatch=0:quarantine_size_mb=32:print_legend=0";

// The first string in a file that starts with `prefix`, which ELF keeps between zero bytes.
std::string string_in(const std::string& file, const std::string& prefix) {
  const FileDescriptor opened(open(file.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  const off_t size = lseek(opened.get(), 0, SEEK_END);
  void* memory = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, opened.get(), 0);
  if (memory == MAP_FAILED) return "";  // The worker will say what is wrong with the file.
  const std::string wanted = '\0' + prefix;
  std::string found;
  if (const void* at = memmem(memory, size, wanted.data(), wanted.size())) {
    const char* start = static_cast<const char*>(at) + 1;
    found.assign(start, strnlen(start, static_cast<const char*>(memory) + size - start));
  }
  munmap(memory, size);
  return found;
}

std::string clang_file(const std::string& name) {
  // NOLINTNEXTLINE(bugprone-command-processor): no part of it comes from the user.
  FILE* output = popen(fmt::format("clang -print-file-name={} 2>/dev/null", name).c_str(), "r");
  if (output == nullptr) return "";
  std::array<char, 4096> text{};
  const std::string_view line(text.data(), std::fread(text.data(), 1, text.size(), output));
  pclose(output);
  return line.starts_with('/') ? std::string(line.substr(0, line.find('\n'))) : "";
}

// A library from g++ names its runtime. One from clang leaves that to the program.
std::string sanitizer_runtime(const std::string& library) {
  if (std::string own = string_in(library, "libasan.so"); !own.empty()) return own;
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
  if (string_in(library, "__asan_init").empty()) return;
  std::string preloaded = value_of("LD_PRELOAD", command);
  if (preloaded.find("asan") == std::string::npos)
    preloaded = sanitizer_runtime(library) + ":" + preloaded;
  // libFuzzer's coverage hooks must hide the sanitizer's idle ones. The sanitizer looks up the
  // function that throws exceptions as it starts, before Python has loaded it.
  command.variables["LD_PRELOAD"] =
      join(split(fmt::format("{}:{}:libstdc++.so.6", libfuzzer, preloaded), ":"), ":");
  command.variables["ASAN_OPTIONS"] =
      fmt::format("{}:{}", kSanitizerOptions, value_of("ASAN_OPTIONS", command));
}

}  // namespace layoutfuzz
