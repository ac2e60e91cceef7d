# The runtime of `run --engine libfuzzer`. It comes with clang, but links under g++ too.
find_program(LAYOUTFUZZ_CLANG clang)
if(LAYOUTFUZZ_CLANG)
  execute_process(COMMAND "${LAYOUTFUZZ_CLANG}" -print-runtime-dir OUTPUT_VARIABLE runtime_dir
                  OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()
find_library(LAYOUTFUZZ_LIBFUZZER
             NAMES clang_rt.fuzzer_no_main-${CMAKE_SYSTEM_PROCESSOR} clang_rt.fuzzer_no_main
             HINTS "${runtime_dir}" "${runtime_dir}/../linux" DOC "libFuzzer's archive, without main")
if(NOT LAYOUTFUZZ_LIBFUZZER)
  message(STATUS "No libFuzzer: leaving out --engine libfuzzer")
  return()
endif()

add_library(layoutfuzz_libfuzzer MODULE driver.cpp constants.cpp)
target_compile_options(layoutfuzz_libfuzzer PRIVATE -O3)
target_link_libraries(layoutfuzz_libfuzzer PRIVATE -Wl,--whole-archive "${LAYOUTFUZZ_LIBFUZZER}" -Wl,--no-whole-archive
                      Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(layoutfuzz_libfuzzer PRIVATE -Wl,--allow-multiple-definition -Wl,-Bsymbolic-functions)
set_target_properties(layoutfuzz_libfuzzer PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
install(TARGETS layoutfuzz_libfuzzer DESTINATION "${LAYOUTFUZZ_PREFIX}/lib")
