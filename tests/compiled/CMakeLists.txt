# The lib: targets that the tests load.
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")

file(GLOB kernels CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/targets/kernels/*.cu")
set_source_files_properties(${kernels} PROPERTIES LANGUAGE CXX)
add_library(cuda_on_cpu MODULE ${kernels})
set_target_properties(cuda_on_cpu PROPERTIES UNITY_BUILD OFF)
target_link_libraries(cuda_on_cpu PRIVATE layoutfuzz_kernel)
# A fortified longjmp refuses to change stacks.
target_compile_options(cuda_on_cpu PRIVATE -U_FORTIFY_SOURCE -Wno-unknown-pragmas -Wno-class-memaccess
                       -include "${CMAKE_CURRENT_SOURCE_DIR}/cuda_on_cpu.h")

add_library(torch_library MODULE torch_library.cpp)
target_link_libraries(torch_library PRIVATE layoutfuzz::torch)
target_compile_options(torch_library PRIVATE -O0)

# The tests build it again with clang, for coverage.
add_library(magic_pitch MODULE magic_pitch.cpp)
target_link_libraries(magic_pitch PRIVATE layoutfuzz_kernel)
