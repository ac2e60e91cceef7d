#include "harness/worker/compiler_query.h"

#include <dlfcn.h>
#include <execinfo.h>

#include <algorithm>
#include <array>
#include <cstring>

namespace layoutfuzz {
namespace {

Board* asked = nullptr;

bool is_compilers_frame(void* address) {
  constexpr std::array kLibraries{"libnvrtc",  "libnvJitLink", "ptxjitcompiler", "libnvidia-nvvm",
                                  "libhiprtc", "libamd_comgr", "libLLVM",        "libigc"};
  Dl_info place{};
  return dladdr(address, &place) != 0 && place.dli_fname != nullptr &&
         std::ranges::any_of(kLibraries, [&](const char* name) {
           return std::strstr(place.dli_fname, name) != nullptr;
         });
}

// Not safe in a signal handler, but the call is overdue, and without an answer it is ended anyway.
void answer(int) {
  std::array<void*, 256> frames{};
  const int count = backtrace(frames.data(), frames.size());
  const bool compiles = std::any_of(frames.begin(), frames.begin() + count, is_compilers_frame);
  asked->is_in_compiler = compiles ? Answer::kYes : Answer::kNo;
}

}  // namespace

void answer_compiler_queries(Board& board) {
  asked = &board;
  void* frame = nullptr;
  backtrace(&frame, 1);  // Its first call loads the unwinder, which allocates.
  struct sigaction action {};
  action.sa_handler = answer;
  action.sa_flags = SA_RESTART;
  sigaction(kCompilerQuery, &action, nullptr);
}

}  // namespace layoutfuzz
