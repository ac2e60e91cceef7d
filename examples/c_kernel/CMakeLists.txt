cmake_minimum_required(VERSION 3.20)
project(row_sum LANGUAGES C)

find_package(layoutfuzz 0.1 REQUIRED)
add_library(row_sum MODULE row_sum.c)
target_link_libraries(row_sum PRIVATE layoutfuzz::kernel)

option(COVERAGE "Instrument the kernel for --engine libfuzzer" OFF)
if(COVERAGE)
  layoutfuzz_instrument(row_sum)
endif()
