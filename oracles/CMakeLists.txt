layoutfuzz_library(layoutfuzz_verdict FOLDERS verdict compare tile site HOT compare/comparison.cpp
                   LINKS layoutfuzz_generators)

if(LAYOUTFUZZ_ENGINE)
  layoutfuzz_library(layoutfuzz_oracles FOLDERS memory check watch
                     HOT memory/guarded_storage.cpp memory/fresh_allocations.cpp check/executor.cpp
                     LINKS layoutfuzz_verdict ${CMAKE_DL_LIBS})
  if(CUDAToolkit_FOUND)
    # Headers only: the driver is opened at run time, so one build also runs without a GPU.
    set_source_files_properties(memory/cuda_region.cpp PROPERTIES COMPILE_DEFINITIONS LAYOUTFUZZ_HAS_CUDA)
    target_include_directories(layoutfuzz_oracles SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  endif()
endif()

# For a program that is linked outside this build, as tests/tiles/wgmma_probe.cu is by nvcc.
set(libraries layoutfuzz_verdict layoutfuzz_generators layoutfuzz_support fmt::fmt)
list(TRANSFORM libraries REPLACE ".+" "$<TARGET_LINKER_FILE:\\0>\n")
string(CONCAT libraries ${libraries})
file(GENERATE OUTPUT "${PROJECT_BINARY_DIR}/verdict-libraries.txt" CONTENT "${libraries}")
