# Defines layoutfuzz::torch from the user's own PyTorch: LAYOUTFUZZ_TORCH_DIR, else the Python's.
#
# PyTorch's own CMake package is not used: for a CUDA build it demands a matching toolkit, while the
# engine reaches every device through the dispatcher and links only the CPU libraries.
if(LAYOUTFUZZ_PYTHON)
  find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
endif()

set(torch_dir "${LAYOUTFUZZ_TORCH_DIR}")
# pip's isolated builds hide the environment's packages through PYTHON* variables, which -E ignores.
foreach(flag "" -E)
  if(NOT torch_dir AND LAYOUTFUZZ_PYTHON)
    execute_process(
      COMMAND "${Python_EXECUTABLE}" ${flag} -c
              "import importlib.util as u; print(u.find_spec('torch').submodule_search_locations[0])"
      OUTPUT_VARIABLE torch_dir OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  endif()
endforeach()
if(LAYOUTFUZZ_PYTHON AND NOT torch_dir)
  message(FATAL_ERROR "${Python_EXECUTABLE} has no PyTorch, and layoutfuzz is built against yours. "
                      "Install PyTorch first. If it is installed, add --no-build-isolation.")
elseif(NOT torch_dir OR NOT EXISTS "${torch_dir}/lib/libtorch_cpu.so")
  message(FATAL_ERROR "Set LAYOUTFUZZ_TORCH_DIR to a LibTorch: '${torch_dir}' has no lib/libtorch_cpu.so.")
endif()

set(version_file "${torch_dir}/version.py")
if(NOT EXISTS "${version_file}")
  set(version_file "${torch_dir}/include/torch/headeronly/version.h")
endif()
if(NOT EXISTS "${version_file}")
  message(FATAL_ERROR "layoutfuzz needs LibTorch 2.10 or newer with its headers; there is no ${version_file}")
endif()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${version_file}")
file(READ "${version_file}" version_text)
string(REGEX MATCH "['\"]([0-9]+\\.[0-9]+\\.[0-9][^'\"]*)" ignored "${version_text}")
set(LAYOUTFUZZ_TORCH_VERSION "${CMAKE_MATCH_1}")
if(LAYOUTFUZZ_TORCH_VERSION VERSION_LESS 2.10)
  message(FATAL_ERROR "layoutfuzz needs PyTorch 2.10 or newer, not ${LAYOUTFUZZ_TORCH_VERSION}")
endif()
message(STATUS "Building against PyTorch ${LAYOUTFUZZ_TORCH_VERSION}")

# Another PyTorch's headers may be older than the objects, and then nothing would be rebuilt.
if(built_for_torch AND NOT built_for_torch STREQUAL LAYOUTFUZZ_TORCH_VERSION)
  file(GLOB_RECURSE stale_objects "${PROJECT_BINARY_DIR}/*.cpp.o")
  foreach(object IN LISTS stale_objects)
    file(REMOVE "${object}")
  endforeach()
endif()
set(built_for_torch "${LAYOUTFUZZ_TORCH_VERSION}" CACHE INTERNAL "")

# conda's package only links to its libraries, which lie with the headers in the environment's prefix.
if(NOT EXISTS "${torch_dir}/include/ATen")
  file(REAL_PATH "${torch_dir}/lib/libtorch_cpu.so" library)
  get_filename_component(torch_dir "${library}/../.." ABSOLUTE)
endif()

set(LAYOUTFUZZ_TORCH_LIB "${torch_dir}/lib")
add_library(layoutfuzz::torch INTERFACE IMPORTED)
target_include_directories(layoutfuzz::torch INTERFACE "${torch_dir}/include"
                           "${torch_dir}/include/torch/csrc/api/include")
# PyTorch's headers bring a fmt of their own, which its libraries do not export.
target_compile_definitions(layoutfuzz::torch INTERFACE FMT_HEADER_ONLY)
target_link_libraries(layoutfuzz::torch INTERFACE "${torch_dir}/lib/libtorch_cpu.so" "${torch_dir}/lib/libc10.so")
