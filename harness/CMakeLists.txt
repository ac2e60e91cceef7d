layoutfuzz_library(layoutfuzz_link FOLDERS link LINKS layoutfuzz_reports)
layoutfuzz_library(layoutfuzz_supervisor FOLDERS supervisor LINKS layoutfuzz_link Threads::Threads)
if(LAYOUTFUZZ_ENGINE)
  layoutfuzz_library(layoutfuzz_worker FOLDERS worker LINKS layoutfuzz_link layoutfuzz_targets)
endif()
set_source_files_properties(supervisor/installation.cpp PROPERTIES COMPILE_DEFINITIONS
                            "LAYOUTFUZZ_BUILD_PYTHON=\"${Python_EXECUTABLE}\"")
