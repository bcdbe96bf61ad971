# One libFuzzer program for each file here. scripts/fuzz builds and runs them.
add_custom_target(fuzzers)
foreach(name decoder framer otlp state)
  add_executable(fuzz_${name} ${name}.cc)
  target_link_libraries(fuzz_${name} PRIVATE tw_config tw_state)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzzers fuzz_${name})
endforeach()
