add_library(layoutfuzz_fuzz_harness OBJECT harness.cpp)
target_link_libraries(layoutfuzz_fuzz_harness PUBLIC layoutfuzz_supervisor)
add_library(layoutfuzz_mutator OBJECT json_mutator.cpp)
target_link_libraries(layoutfuzz_mutator PUBLIC layoutfuzz_support)

set(json_parsers reproducer spec baseline recording campaign config)
add_custom_target(fuzzers)
foreach(parser ${json_parsers} operator_list tile_layout elf)
  add_executable(fuzz_${parser} ${parser}.cpp)
  target_link_libraries(fuzz_${parser} PRIVATE layoutfuzz_fuzz_harness -fsanitize=fuzzer)
  if(parser IN_LIST json_parsers)
    target_link_libraries(fuzz_${parser} PRIVATE layoutfuzz_mutator)
  endif()
  add_dependencies(fuzzers fuzz_${parser})
  list(APPEND fuzzers fuzz_${parser})
endforeach()
target_compile_definitions(fuzz_campaign PRIVATE LAYOUTFUZZ_SEEDS="${CMAKE_CURRENT_SOURCE_DIR}/seeds")

# A config file's keys are the options of the program, which name every command.
get_target_property(commands layoutfuzz SOURCES)
list(FILTER commands EXCLUDE REGEX "/main\\.cpp$")
target_sources(fuzz_config PRIVATE ${commands})
set_target_properties(fuzz_config PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
target_link_libraries(fuzz_config PRIVATE CLI11::CLI11 layoutfuzz::spdlog)

layoutfuzz_share_common_header(
  layoutfuzz_support layoutfuzz_generators layoutfuzz_verdict layoutfuzz_reports layoutfuzz_protocol layoutfuzz_supervisor
  layoutfuzz_tests layoutfuzz_fuzz_harness layoutfuzz_mutator ${fuzzers})
