if(NOT LAYOUTFUZZ_ENGINE)
  return()
endif()

# The C interface. DLPack's header is PyTorch's own copy, so that a kernel library needs no other.
set(interface_dir "${PROJECT_BINARY_DIR}/include")
configure_file(library/include/layoutfuzz/kernel.h "${interface_dir}/layoutfuzz/kernel.h" COPYONLY)
configure_file("${LAYOUTFUZZ_TORCH_LIB}/../include/ATen/dlpack.h" "${interface_dir}/layoutfuzz/dlpack.h" COPYONLY)
add_library(layoutfuzz_kernel INTERFACE)
target_include_directories(layoutfuzz_kernel SYSTEM INTERFACE "$<BUILD_INTERFACE:${interface_dir}>")
include("${PROJECT_SOURCE_DIR}/cmake/Package.cmake")

# The one translation unit that parses LibTorch. Every call goes through it, so all of it is hot.
layoutfuzz_library(layoutfuzz_torch FOLDERS torch LINKS layoutfuzz_oracles)
target_link_libraries(layoutfuzz_torch PRIVATE layoutfuzz::torch)
target_compile_options(layoutfuzz_torch PRIVATE -fvisibility=hidden "$<$<CONFIG:Release>:-O2>")

layoutfuzz_library(layoutfuzz_targets FOLDERS . library LINKS layoutfuzz_torch)
target_link_libraries(layoutfuzz_targets PRIVATE layoutfuzz_kernel)

if(LAYOUTFUZZ_PYTHON)
  target_compile_definitions(layoutfuzz_torch PRIVATE LAYOUTFUZZ_HAS_PYTHON)
  target_link_libraries(layoutfuzz_torch PRIVATE Python::Module "${LAYOUTFUZZ_TORCH_LIB}/libtorch_python.so")
  # It takes only pybind11 from PyTorch's headers.
  layoutfuzz_library(layoutfuzz_python_targets FOLDERS python LINKS layoutfuzz_targets Python::Module layoutfuzz::torch)
  target_compile_options(layoutfuzz_python_targets PRIVATE -fvisibility=hidden)
endif()

if(LAYOUTFUZZ_EXAMPLE_KERNELS)
  add_subdirectory(kernels)
endif()
