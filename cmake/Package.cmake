# The CMake package for kernel libraries: find_package(layoutfuzz) gives layoutfuzz::kernel.
# The build tree is laid out like an installation, so either can be on CMAKE_PREFIX_PATH.
include(CMakePackageConfigHelpers)
set(package_dir "${PROJECT_BINARY_DIR}/share/cmake/layoutfuzz")
configure_file("${CMAKE_CURRENT_LIST_DIR}/layoutfuzz-config.cmake" "${package_dir}/layoutfuzz-config.cmake" COPYONLY)
write_basic_package_version_file("${package_dir}/layoutfuzz-config-version.cmake"
                                 COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)

# In a wheel, the data folder is the environment's own prefix.
set(LAYOUTFUZZ_PREFIX .)
if(SKBUILD)
  set(LAYOUTFUZZ_PREFIX "${SKBUILD_DATA_DIR}")
endif()
set(LAYOUTFUZZ_PREFIX "${LAYOUTFUZZ_PREFIX}" PARENT_SCOPE)
install(DIRECTORY "${PROJECT_BINARY_DIR}/include" "${PROJECT_BINARY_DIR}/share"
        DESTINATION "${LAYOUTFUZZ_PREFIX}" COMPONENT kernel_interface)
