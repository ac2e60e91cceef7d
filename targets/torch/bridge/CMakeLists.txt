# The package has the bridge's sources, and a library for each PyTorch that it was built with.
# python/layoutfuzz/_bridge chooses among those, or compiles another.
set(sources_in_package bridge-sources/targets/torch)
if(LAYOUTFUZZ_PYTHON)
  file(MAKE_DIRECTORY "${LAYOUTFUZZ_PACKAGE_DIR}/${sources_in_package}")
  file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}" "${LAYOUTFUZZ_PACKAGE_DIR}/${sources_in_package}/bridge" SYMBOLIC)
  install(DIRECTORY . DESTINATION "layoutfuzz/${sources_in_package}/bridge" PATTERN CMakeLists.txt EXCLUDE)
  install(FILES ${LAYOUTFUZZ_BRIDGES} DESTINATION layoutfuzz/bridges)
endif()
if(NOT TARGET layoutfuzz::torch)
  return()
endif()

if(LAYOUTFUZZ_PYTHON)
  execute_process(
    COMMAND "${Python_EXECUTABLE}" -B "${PROJECT_SOURCE_DIR}/python/layoutfuzz/_bridge/libtorch.py" "${LAYOUTFUZZ_TORCH_ROOT}"
    OUTPUT_VARIABLE name OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  # One for an earlier PyTorch would not be rebuilt with its sources.
  file(GLOB stale "${LAYOUTFUZZ_PACKAGE_DIR}/bridges/*")
  list(FILTER stale EXCLUDE REGEX "/${name}$")
  if(stale)
    file(REMOVE ${stale})
  endif()
  add_library(layoutfuzz_bridge MODULE)
  set_target_properties(layoutfuzz_bridge PROPERTIES PREFIX "" SUFFIX "" OUTPUT_NAME "${name}"
                        LIBRARY_OUTPUT_DIRECTORY "${LAYOUTFUZZ_PACKAGE_DIR}/bridges")
  install(TARGETS layoutfuzz_bridge DESTINATION layoutfuzz/bridges)
else()
  add_library(layoutfuzz_bridge STATIC)
endif()
layoutfuzz_sources(layoutfuzz_bridge FOLDERS .)
target_link_libraries(layoutfuzz_bridge PRIVATE layoutfuzz::torch)
target_compile_options(layoutfuzz_bridge PRIVATE -fvisibility=hidden "$<$<CONFIG:Release>:-O2>")
