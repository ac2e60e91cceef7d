layoutfuzz_library(layoutfuzz_support FOLDERS . LINKS nlohmann_json::nlohmann_json fmt::fmt)
