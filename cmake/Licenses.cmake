# Puts into a portable wheel the licence notices of the third-party code that it contains.
#
# Each is copied from the package that the code came from. Where that package's LICENSE names only
# its packager, the copyright lines come from the library's headers. tools/try_wheel.py checks them.
set(notices "${PROJECT_BINARY_DIR}/licenses")
file(REMOVE_RECURSE "${notices}")

# Adds to a library's notice each distinct MATCH in FILES, or else the whole of them. FILES are
# globs that match at any depth, and relative ones start from the packages of Dependencies.cmake.
function(layoutfuzz_notice library)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" MATCH FILES)
  list(TRANSFORM arg_FILES PREPEND "${PROJECT_BINARY_DIR}/packages/" REGEX "^[^/]")
  file(GLOB_RECURSE files ${arg_FILES})
  if(NOT arg_MATCH)
    set(arg_MATCH ".+")
  endif()
  set(notice "")
  foreach(file IN LISTS files)
    file(READ "${file}" text)
    while(text MATCHES "${arg_MATCH}")
      string(REPLACE "${CMAKE_MATCH_0}" "" text "${text}")
      string(FIND "${notice}" "${CMAKE_MATCH_0}" position)
      if(position EQUAL -1)
        string(APPEND notice "${CMAKE_MATCH_0}")
      endif()
    endwhile()
  endforeach()
  if(notice STREQUAL "")
    message(FATAL_ERROR "There is no licence text for ${library} in ${arg_FILES}")
  endif()
  file(APPEND "${notices}/${library}.txt" "${notice}\n")
endfunction()

set(mit_terms "Permission is hereby granted.*")

layoutfuzz_notice(CLI11 FILES CLI11/include/CLI/CLI.hpp MATCH "// CLI11 [0-9.]+ Copyright[^#]*DAMAGE\\.\n")
layoutfuzz_notice(DLPack FILES DLPack/tvm_ffi/include/dlpack/dlpack.h MATCH "Copyright[^\n]*\n")
layoutfuzz_notice(DLPack FILES DLPack/*.dist-info/licenses/LICENSE MATCH ".*END OF TERMS AND CONDITIONS\n")
layoutfuzz_notice(fmt FILES spdlog/fmt.license.rst)
layoutfuzz_notice(nlohmann-json FILES nlohmann-json/*.hpp MATCH "SPDX-FileCopyrightText:[^\n]*\n")
layoutfuzz_notice(nlohmann-json FILES nlohmann-json/LICENSE MATCH "${mit_terms}")
layoutfuzz_notice(RapidJSON FILES RapidJSON/license.txt)
layoutfuzz_notice(spdlog FILES spdlog/spdlog.h MATCH "Copyright[^\n]*\n")
layoutfuzz_notice(spdlog FILES spdlog/LICENSE MATCH "${mit_terms}")

# libFuzzer is the machine's. Debian keeps the text of the Apache licence apart from each notice.
if(TARGET layoutfuzz_libfuzzer)
  file(REAL_PATH "${LAYOUTFUZZ_LIBFUZZER}" archive)
  execute_process(COMMAND dpkg-query --search "${archive}" OUTPUT_VARIABLE owner ERROR_QUIET)
  string(REGEX MATCH "^[^:]+" package "${owner}")
  if(DEFINED ENV{LAYOUTFUZZ_LIBFUZZER_LICENSE})
    layoutfuzz_notice(libFuzzer FILES "$ENV{LAYOUTFUZZ_LIBFUZZER_LICENSE}")
  elseif(package)
    layoutfuzz_notice(libFuzzer FILES "/usr/share/doc/${package}/copyright")
    layoutfuzz_notice(libFuzzer FILES /usr/share/common-licenses/Apache-2.0)
  else()
    message(FATAL_ERROR "The wheel needs the licence of ${archive}: set the variable "
                        "LAYOUTFUZZ_LIBFUZZER_LICENSE to the absolute path of LLVM's LICENSE.TXT.")
  endif()
endif()

install(DIRECTORY "${notices}" DESTINATION "${SKBUILD_METADATA_DIR}" COMPONENT licenses)
