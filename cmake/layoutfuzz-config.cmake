# layoutfuzz::kernel is the header layoutfuzz/kernel.h. There is nothing to link.
if(NOT TARGET layoutfuzz::kernel)
  get_filename_component(_layoutfuzz_include "${CMAKE_CURRENT_LIST_DIR}/../../../include" ABSOLUTE)
  add_library(layoutfuzz::kernel INTERFACE IMPORTED)
  target_include_directories(layoutfuzz::kernel INTERFACE "${_layoutfuzz_include}")
  unset(_layoutfuzz_include)
endif()

# Gives `run --engine libfuzzer` the edges and comparisons of a target's C and C++ code.
function(layoutfuzz_instrument target)
  foreach(language C CXX)
    if(CMAKE_${language}_COMPILER_LOADED AND NOT CMAKE_${language}_COMPILER_ID MATCHES Clang)
      message(FATAL_ERROR "Coverage for libFuzzer needs clang: configure with CC=clang CXX=clang++")
    endif()
  endforeach()
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:C,CXX>:-fsanitize=fuzzer-no-link>")
endfunction()
