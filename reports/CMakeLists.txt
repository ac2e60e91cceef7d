layoutfuzz_library(layoutfuzz_reports FOLDERS . LINKS layoutfuzz_verdict)
set_source_files_properties(environment.cpp PROPERTIES COMPILE_DEFINITIONS "LAYOUTFUZZ_VERSION=\"${PROJECT_VERSION}\"")
