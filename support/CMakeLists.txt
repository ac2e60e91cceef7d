layoutfuzz_library(layoutfuzz_support FOLDERS . LINKS nlohmann_json::nlohmann_json fmt::fmt)
target_include_directories(layoutfuzz_support SYSTEM PRIVATE "${RAPIDJSON_INCLUDE_DIR}")
