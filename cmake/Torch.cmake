# Defines layoutfuzz::torch, if there is a PyTorch: LAYOUTFUZZ_TORCH_DIR, else the Python's. Only the
# bridge and the tests use it.
#
# PyTorch's own CMake package is not used: for a CUDA build it demands a matching toolkit, while the
# bridge reaches every device through the dispatcher and links only the CPU libraries.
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
  message(STATUS "No PyTorch here: the bridge will be compiled on first use")
  return()
elseif(NOT EXISTS "${torch_dir}/lib/libtorch_cpu.so")
  message(FATAL_ERROR "Set LAYOUTFUZZ_TORCH_DIR to a LibTorch: '${torch_dir}' has no lib/libtorch_cpu.so.")
endif()

# conda's package only links to its libraries, which lie with the headers in the environment's prefix.
if(NOT EXISTS "${torch_dir}/include/ATen")
  file(REAL_PATH "${torch_dir}/lib/libtorch_cpu.so" library)
  get_filename_component(torch_dir "${library}/../.." ABSOLUTE)
endif()
set(LAYOUTFUZZ_TORCH_ROOT "${torch_dir}")
set(LAYOUTFUZZ_TORCH_INCLUDE "${torch_dir}/include")

set(version_file "${torch_dir}/include/torch/csrc/api/include/torch/version.h")
if(NOT EXISTS "${version_file}")
  message(FATAL_ERROR "The bridge needs LibTorch's headers, and there is no ${version_file}")
endif()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${version_file}")
file(TIMESTAMP "${version_file}" installed_at "%s")
file(STRINGS "${torch_dir}/lib/libc10.so" has_cxx11_abi REGEX "c106DeviceC1ERKNSt7__cxx11" LIMIT_COUNT 1)

add_library(layoutfuzz::torch INTERFACE IMPORTED)
target_include_directories(layoutfuzz::torch INTERFACE "${torch_dir}/include"
                           "${torch_dir}/include/torch/csrc/api/include")
# PyTorch's headers bring a fmt of their own, which its libraries do not export. The date rebuilds
# what was compiled for another PyTorch, even where the new headers are older than the objects.
target_compile_definitions(layoutfuzz::torch INTERFACE FMT_HEADER_ONLY
                           "_GLIBCXX_USE_CXX11_ABI=$<BOOL:${has_cxx11_abi}>" "LAYOUTFUZZ_TORCH_DATE=${installed_at}")
target_link_libraries(layoutfuzz::torch INTERFACE "${torch_dir}/lib/libtorch_cpu.so" "${torch_dir}/lib/libc10.so")
