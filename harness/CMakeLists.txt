layoutfuzz_library(layoutfuzz_protocol FOLDERS protocol steering LINKS layoutfuzz_reports)
layoutfuzz_library(layoutfuzz_supervisor
                   FOLDERS process target triage campaign replay gate guided bench bisect
                   LINKS layoutfuzz_protocol Threads::Threads)
if(LAYOUTFUZZ_ENGINE)
  layoutfuzz_library(layoutfuzz_worker FOLDERS worker LINKS layoutfuzz_protocol layoutfuzz_targets)
endif()
set(python "")
if(SKBUILD)
  set(python python3)  # A wheel may be installed anywhere.
elseif(LAYOUTFUZZ_ENGINE AND LAYOUTFUZZ_PYTHON)
  set(python "${Python_EXECUTABLE}")
endif()
set_source_files_properties(process/installation.cpp PROPERTIES COMPILE_DEFINITIONS "LAYOUTFUZZ_BUILD_PYTHON=\"${python}\"")
