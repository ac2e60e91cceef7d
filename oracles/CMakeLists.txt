layoutfuzz_library(layoutfuzz_verdict FOLDERS verdict compare tile site HOT compare/comparison.cpp
                   LINKS layoutfuzz_generators)

if(LAYOUTFUZZ_ENGINE)
  layoutfuzz_library(layoutfuzz_oracles FOLDERS memory check watch
                     HOT memory/guarded_storage.cpp memory/fresh_allocations.cpp check/executor.cpp
                     LINKS layoutfuzz_verdict ${CMAKE_DL_LIBS})
endif()

# For a program that is linked outside this build, as tests/tiles/wgmma_probe.cu is by nvcc.
set(libraries layoutfuzz_verdict layoutfuzz_generators layoutfuzz_support fmt::fmt)
list(TRANSFORM libraries REPLACE ".+" "$<TARGET_LINKER_FILE:\\0>\n")
string(CONCAT libraries ${libraries})
file(GENERATE OUTPUT "${PROJECT_BINARY_DIR}/verdict-libraries.txt" CONTENT "${libraries}")
