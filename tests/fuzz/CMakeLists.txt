add_library(layoutfuzz_mutator OBJECT json_mutator.cpp)
target_link_libraries(layoutfuzz_mutator PUBLIC layoutfuzz_reports)
add_custom_target(fuzzers)
foreach(parser reproducer spec baseline recording)
  add_executable(fuzz_${parser} ${parser}.cpp)
  target_link_libraries(fuzz_${parser} PRIVATE layoutfuzz_mutator -fsanitize=fuzzer)
  add_dependencies(fuzzers fuzz_${parser})
endforeach()
layoutfuzz_share_common_header(
  layoutfuzz_support layoutfuzz_generators layoutfuzz_verdict layoutfuzz_reports layoutfuzz_protocol layoutfuzz_supervisor
  layoutfuzz_tests layoutfuzz_mutator fuzz_reproducer fuzz_spec fuzz_baseline fuzz_recording)
