cmake_minimum_required(VERSION 3.25)
project(layoutfuzz VERSION 0.1.0 LANGUAGES CXX)

option(LAYOUTFUZZ_PYTHON "Build the Python package, which py: and flaggems targets need" ON)
option(LAYOUTFUZZ_CUDA "Use the CUDA Toolkit where there is one" ON)
option(LAYOUTFUZZ_ENGINE "Build what needs LibTorch; off leaves the supervisor and its tests" ON)
option(LAYOUTFUZZ_TESTS "Build the unit tests" OFF)
set(LAYOUTFUZZ_TORCH_DIR "" CACHE PATH "A LibTorch to build against, instead of the Python's")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
# Most files only shuffle JSON, and build twice as fast at -O1. layoutfuzz_hot() marks the others.
set(CMAKE_CXX_FLAGS_RELEASE "-O1 -DNDEBUG")
find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER "${CCACHE}")
endif()

include(cmake/Dependencies.cmake)
if(LAYOUTFUZZ_ENGINE)
  include(cmake/Torch.cmake)
endif()

add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wno-missing-field-initializers;-fno-semantic-interposition>")
include_directories("${PROJECT_SOURCE_DIR}")

# A static library of every source in the given folders.
function(layoutfuzz_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "FOLDERS;LINKS")
  list(TRANSFORM arg_FOLDERS APPEND "/*.cpp")
  file(GLOB sources CONFIGURE_DEPENDS ${arg_FOLDERS})
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC ${arg_LINKS})
endfunction()

function(layoutfuzz_hot)
  set_source_files_properties(${ARGN} PROPERTIES COMPILE_OPTIONS "$<$<CONFIG:Release>:-O3>")
endfunction()

# In the order of docs/architecture.md: each may use only those before it.
foreach(room generators oracles targets reports harness tools)
  add_subdirectory(${room})
endforeach()
if(LAYOUTFUZZ_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
