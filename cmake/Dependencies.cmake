# Header libraries come from the system where it has them.
include(FetchContent)

function(layoutfuzz_require package version url)
  find_package(${package} ${version} QUIET GLOBAL)
  if(NOT ${package}_FOUND)
    message(STATUS "${package} ${version} is not installed; fetching it")
    FetchContent_Declare(${package} URL ${url} DOWNLOAD_EXTRACT_TIMESTAMP ON SYSTEM)
    FetchContent_MakeAvailable(${package})
  endif()
endfunction()

layoutfuzz_require(nlohmann_json 3.11 https://github.com/nlohmann/json/releases/download/v3.11.3/json.tar.xz)
layoutfuzz_require(CLI11 2.1 https://github.com/CLIUtils/CLI11/archive/refs/tags/v2.4.2.tar.gz)
layoutfuzz_require(fmt 8.1 https://github.com/fmtlib/fmt/archive/refs/tags/10.2.1.tar.gz)
layoutfuzz_require(spdlog 1.10 https://github.com/gabime/spdlog/archive/refs/tags/v1.13.0.tar.gz)

# RapidJSON's own CMake files define no target, and are too old for CMake 4.
find_path(RAPIDJSON_INCLUDE_DIR rapidjson/reader.h)
if(NOT RAPIDJSON_INCLUDE_DIR)
  message(STATUS "RapidJSON is not installed; fetching it")
  FetchContent_Declare(rapidjson URL https://github.com/Tencent/rapidjson/archive/refs/tags/v1.1.0.tar.gz
                       DOWNLOAD_EXTRACT_TIMESTAMP ON SOURCE_SUBDIR include)
  FetchContent_MakeAvailable(rapidjson)
  set(RAPIDJSON_INCLUDE_DIR "${rapidjson_SOURCE_DIR}/include")
endif()

find_package(Threads REQUIRED)

if(LAYOUTFUZZ_CUDA)
  find_package(CUDAToolkit QUIET)
endif()
