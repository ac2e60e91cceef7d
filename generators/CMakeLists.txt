layoutfuzz_library(layoutfuzz_generators FOLDERS case spec draw recorded shrink trigger tile domain
                   HOT case/call.cpp case/dtype.cpp case/layout.cpp case/layout_class.cpp
                       draw/group.cpp draw/layouts.cpp draw/values.cpp
                   LINKS layoutfuzz_support)

file(GLOB specs CONFIGURE_DEPENDS specs/*.json)
add_custom_command(
  OUTPUT bundled_specs.cpp
  COMMAND "${CMAKE_COMMAND}" "-DSPEC_DIR=${CMAKE_CURRENT_SOURCE_DIR}/specs" -DOUTPUT=bundled_specs.cpp
          -P "${PROJECT_SOURCE_DIR}/cmake/EmbedSpecs.cmake"
  DEPENDS ${specs})
target_sources(layoutfuzz_generators PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/bundled_specs.cpp")
