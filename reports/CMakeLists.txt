layoutfuzz_library(layoutfuzz_reports FOLDERS formats render export pages LINKS layoutfuzz_verdict)
set_source_files_properties(formats/environment.cpp PROPERTIES COMPILE_DEFINITIONS "LAYOUTFUZZ_VERSION=\"${PROJECT_VERSION}\"")

# Built into the program: the page's parts, and the templates and fragments of exported scripts.
set(fragments "${PROJECT_SOURCE_DIR}/python/layoutfuzz/_standalone")
file(GLOB assets CONFIGURE_DEPENDS
  pages/*.html pages/*.css pages/*.js export/*.py.in "${fragments}/[a-z]*.py" "${fragments}/manifest.json")
add_custom_command(
  OUTPUT assets.cpp
  COMMAND "${CMAKE_COMMAND}" "-DFILES=${assets}" -DOUTPUT=assets.cpp -P "${PROJECT_SOURCE_DIR}/cmake/EmbedAssets.cmake"
  DEPENDS ${assets} "${PROJECT_SOURCE_DIR}/cmake/EmbedAssets.cmake"
  VERBATIM)
target_sources(layoutfuzz_reports PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/assets.cpp")
