layoutfuzz_library(layoutfuzz_reports FOLDERS formats render export pages LINKS layoutfuzz_verdict)
set_source_files_properties(formats/environment.cpp PROPERTIES COMPILE_DEFINITIONS "LAYOUTFUZZ_VERSION=\"${PROJECT_VERSION}\"")

# Exported scripts carry parts of the package: its repairs to Triton's interpreter, and its adapters.
file(GLOB assets CONFIGURE_DEPENDS export/*.py pages/*.html pages/*.css pages/*.js)
foreach(module _interpreter _libdevice _flaggems _launches _modules _refusal _cutlass_source cute_dsl)
  list(APPEND assets "${PROJECT_SOURCE_DIR}/python/layoutfuzz/${module}.py")
endforeach()
add_custom_command(
  OUTPUT assets.cpp
  COMMAND "${CMAKE_COMMAND}" "-DFILES=${assets}" -DOUTPUT=assets.cpp -P "${PROJECT_SOURCE_DIR}/cmake/EmbedAssets.cmake"
  DEPENDS ${assets} "${PROJECT_SOURCE_DIR}/cmake/EmbedAssets.cmake"
  VERBATIM)
target_sources(layoutfuzz_reports PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/assets.cpp")
