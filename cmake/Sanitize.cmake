# LAYOUTFUZZ_SANITIZE: the core under ASan and UBSan, with libFuzzer's coverage. tools/sanitize uses it.
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang" OR LAYOUTFUZZ_ENGINE)
  message(FATAL_ERROR "LAYOUTFUZZ_SANITIZE needs Clang and -DLAYOUTFUZZ_ENGINE=OFF")
endif()

set(CMAKE_BUILD_TYPE Sanitize)
set(CMAKE_CXX_FLAGS_SANITIZE "-O0 -gline-tables-only -D_GLIBCXX_ASSERTIONS -Wno-deprecated-declarations")
set(sanitizers -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all)
set(generated "${PROJECT_BINARY_DIR}/sanitize")
# Library code is checked by ASan alone, and does not steer the fuzzers.
file(CONFIGURE OUTPUT "${generated}/no_coverage.txt" CONTENT "src:/usr/*\nfun:_ZNSt*\nfun:_ZNKSt*\nfun:_ZSt*\nfun:_ZN8nlohmann*\nfun:_ZNK8nlohmann*\nfun:_ZN9__gnu_cxx*\nfun:_ZNK9__gnu_cxx*\n")
file(CONFIGURE OUTPUT "${generated}/no_checks.txt" CONTENT "[undefined]\nsrc:/usr/*\n")
add_compile_options(${sanitizers} "-fsanitize-coverage-ignorelist=${generated}/no_coverage.txt"
                    "-fsanitize-ignorelist=${generated}/no_checks.txt" -fno-sanitize-address-use-after-scope)
add_link_options(${sanitizers})

# Parsing and instantiating the JSON library takes most of each file's time, so both happen once.
file(CONFIGURE OUTPUT "${generated}/common.h" CONTENT [[
#include <algorithm>
#include <filesystem>
#include <fstream>
#include <functional>
#include <iomanip>
#include <nlohmann/json.hpp>
#include <set>
#include <sstream>
#include <variant>
extern template class nlohmann::basic_json<nlohmann::ordered_map>;
]])
file(CONFIGURE OUTPUT "${generated}/common.cpp" CONTENT "template class nlohmann::basic_json<nlohmann::ordered_map>;\n")

# To be called once the targets exist.
function(layoutfuzz_share_common_header)
  add_library(layoutfuzz_common STATIC "${generated}/common.cpp")
  target_link_libraries(layoutfuzz_common PUBLIC nlohmann_json::nlohmann_json)
  target_precompile_headers(layoutfuzz_common PRIVATE "${generated}/common.h")
  target_link_libraries(layoutfuzz_support PUBLIC layoutfuzz_common)
  foreach(target IN LISTS ARGN)
    target_precompile_headers(${target} REUSE_FROM layoutfuzz_common)
    get_target_property(type ${target} TYPE)
    if(type STREQUAL "EXECUTABLE")  # Clang refuses a header that was compiled without -fPIE.
      set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE OFF)
      target_compile_options(${target} PRIVATE -fPIC)
    endif()
  endforeach()
endfunction()
