# Defines layoutfuzz::torch from the user's own PyTorch: LAYOUTFUZZ_TORCH_DIR, else the Python's.
#
# PyTorch's own CMake package is not used: for a CUDA build it demands a matching toolkit, while the
# engine reaches every device through the dispatcher and links only the CPU libraries.
if(LAYOUTFUZZ_PYTHON)
  find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
endif()

set(torch_dir "${LAYOUTFUZZ_TORCH_DIR}")
if(NOT torch_dir AND LAYOUTFUZZ_PYTHON)
  execute_process(
    COMMAND "${Python_EXECUTABLE}" -c
            "import importlib.util as u; print(u.find_spec('torch').submodule_search_locations[0])"
    OUTPUT_VARIABLE torch_dir OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()
if(NOT EXISTS "${torch_dir}/lib/libtorch_cpu.so")
  message(FATAL_ERROR "PyTorch was not found. Install it into '${Python_EXECUTABLE}' and build with "
                      "`pip install --no-build-isolation .`, or set LAYOUTFUZZ_TORCH_DIR to a LibTorch.")
endif()

if(EXISTS "${torch_dir}/version.py")
  file(STRINGS "${torch_dir}/version.py" torch_version REGEX "^__version__")
  string(REGEX REPLACE ".*['\"](.+)['\"].*" "\\1" LAYOUTFUZZ_TORCH_VERSION "${torch_version}")
else()
  file(STRINGS "${torch_dir}/build-version" LAYOUTFUZZ_TORCH_VERSION)
endif()
if(LAYOUTFUZZ_TORCH_VERSION VERSION_LESS 2.10)
  message(FATAL_ERROR "layoutfuzz needs PyTorch 2.10 or newer, not ${LAYOUTFUZZ_TORCH_VERSION}")
endif()
message(STATUS "Building against PyTorch ${LAYOUTFUZZ_TORCH_VERSION}")

set(LAYOUTFUZZ_TORCH_LIB "${torch_dir}/lib")
add_library(layoutfuzz::torch INTERFACE IMPORTED)
target_include_directories(layoutfuzz::torch INTERFACE "${torch_dir}/include"
                           "${torch_dir}/include/torch/csrc/api/include")
target_link_libraries(layoutfuzz::torch INTERFACE "${torch_dir}/lib/libtorch_cpu.so" "${torch_dir}/lib/libc10.so")
