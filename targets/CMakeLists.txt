if(NOT LAYOUTFUZZ_ENGINE)
  return()
endif()

# The C interface. It has its own copy of DLPack's header, so that a kernel library needs no other.
set(interface_dir "${PROJECT_BINARY_DIR}/include")
layoutfuzz_find_dlpack(dlpack_header)
configure_file(library/include/layoutfuzz/kernel.h "${interface_dir}/layoutfuzz/kernel.h" COPYONLY)
configure_file("${dlpack_header}" "${interface_dir}/layoutfuzz/dlpack.h" COPYONLY)
add_library(layoutfuzz_kernel INTERFACE)
target_include_directories(layoutfuzz_kernel SYSTEM INTERFACE "$<BUILD_INTERFACE:${interface_dir}>")
include("${PROJECT_SOURCE_DIR}/cmake/Package.cmake")

# Every call goes through it, so all of it is hot.
layoutfuzz_library(layoutfuzz_torch FOLDERS torch LINKS layoutfuzz_oracles)
target_compile_options(layoutfuzz_torch PRIVATE "$<$<CONFIG:Release>:-O2>")
add_subdirectory(torch/bridge)

layoutfuzz_library(layoutfuzz_targets FOLDERS . library LINKS layoutfuzz_torch)
target_link_libraries(layoutfuzz_targets PRIVATE layoutfuzz_kernel)

if(LAYOUTFUZZ_PYTHON)
  layoutfuzz_library(layoutfuzz_python_targets FOLDERS python LINKS layoutfuzz_targets Python::Module)
  target_compile_options(layoutfuzz_python_targets PRIVATE "$<$<CONFIG:Release>:-O2>")
  if(NOT Python_SOABI MATCHES "^cpython-[0-9]+t")  # A Python without the GIL has no stable ABI.
    target_compile_definitions(layoutfuzz_python_targets PUBLIC Py_LIMITED_API=0x030A0000)
  endif()
endif()

if(LAYOUTFUZZ_EXAMPLE_KERNELS)
  add_subdirectory(kernels)
endif()
