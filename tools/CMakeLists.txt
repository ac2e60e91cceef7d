add_executable(layoutfuzz)
layoutfuzz_sources(layoutfuzz FOLDERS cli)
target_link_libraries(layoutfuzz PRIVATE layoutfuzz_supervisor CLI11::CLI11 layoutfuzz::spdlog)
set(program_dir bin)
if(SKBUILD)
  set(program_dir "${SKBUILD_SCRIPTS_DIR}")
  install(PROGRAMS layoutfuzz-python DESTINATION "${program_dir}")
endif()
install(TARGETS layoutfuzz DESTINATION "${program_dir}")

if(NOT LAYOUTFUZZ_ENGINE)
  return()
endif()
add_subdirectory(libfuzzer)

if(LAYOUTFUZZ_PYTHON)
  # The build tree holds a whole package, so that it runs without being installed: a link to each
  # module and subpackage, beside the built files.
  file(GLOB modules CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}/python/layoutfuzz" "${PROJECT_SOURCE_DIR}/python/layoutfuzz/*")
  list(REMOVE_ITEM modules __pycache__)
  foreach(module IN LISTS modules)
    file(CREATE_LINK "${PROJECT_SOURCE_DIR}/python/layoutfuzz/${module}" "${LAYOUTFUZZ_PACKAGE_DIR}/${module}" SYMBOLIC)
  endforeach()

  Python_add_library(_core MODULE core_module.cpp)
  target_link_libraries(_core PRIVATE layoutfuzz_worker layoutfuzz_python_targets)
  target_link_options(_core PRIVATE -Wl,--exclude-libs,ALL)
  target_compile_options(_core PRIVATE -fvisibility=hidden)
  file(GLOB stale "${LAYOUTFUZZ_PACKAGE_DIR}/_core.cpython-*")  # Python would prefer it.
  if(stale)
    file(REMOVE ${stale})
  endif()
  set_target_properties(_core PROPERTIES SUFFIX .abi3.so LIBRARY_OUTPUT_DIRECTORY "${LAYOUTFUZZ_PACKAGE_DIR}")
  install(TARGETS _core DESTINATION layoutfuzz)
else()
  add_executable(layoutfuzz-worker worker_main.cpp)
  target_link_libraries(layoutfuzz-worker PRIVATE layoutfuzz_worker layoutfuzz_bridge
                        -Wl,--no-as-needed "${LAYOUTFUZZ_TORCH_ROOT}/lib/libtorch.so")
  # A LibTorch may bring a newer libstdc++ than the compiler's, as conda's does.
  target_link_options(layoutfuzz-worker PRIVATE -Wl,--allow-shlib-undefined)
  set_target_properties(layoutfuzz-worker PROPERTIES INSTALL_RPATH "${LAYOUTFUZZ_TORCH_ROOT}/lib")
  install(TARGETS layoutfuzz-worker DESTINATION "${program_dir}")
endif()
