# The bundled CUDA kernels: an ordinary lib: target, without LibTorch.
include(CheckLanguage)
check_language(CUDA)
find_package(CUDAToolkit QUIET)
if(NOT CMAKE_CUDA_COMPILER OR CUDAToolkit_VERSION VERSION_LESS 12)
  message(FATAL_ERROR "LAYOUTFUZZ_EXAMPLE_KERNELS needs a working nvcc of CUDA 12 or newer")
endif()
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  set(CMAKE_CUDA_ARCHITECTURES 90)  # Hopper's machine code, and PTX for what came after.
endif()
set(CMAKE_CUDA_COMPILER_LAUNCHER "${CMAKE_CXX_COMPILER_LAUNCHER}")
enable_language(CUDA)
set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)  # CMake knows it from 3.25.2.

file(GLOB sources CONFIGURE_DEPENDS *.cu)
add_library(layoutfuzz_cuda MODULE ${sources})
target_link_libraries(layoutfuzz_cuda PRIVATE layoutfuzz_kernel)
set_target_properties(layoutfuzz_cuda PROPERTIES UNITY_BUILD OFF CUDA_STANDARD 20 CUDA_VISIBILITY_PRESET hidden
                      LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
install(TARGETS layoutfuzz_cuda DESTINATION "${LAYOUTFUZZ_PREFIX}/lib")
