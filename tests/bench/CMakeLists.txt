# Generators and measured loops, which must be optimised and so cannot link test_support.
file(GLOB load_sources CONFIGURE_DEPENDS load/*.cc)
add_library(bench_load STATIC ${load_sources})
target_include_directories(bench_load PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_compile_options(bench_load PRIVATE -O2)
target_link_libraries(bench_load PUBLIC header_libraries PRIVATE simdjson::simdjson)

file(GLOB bench_sources CONFIGURE_DEPENDS *.cc)
add_executable(throttlewatch_bench ${bench_sources})
target_link_libraries(throttlewatch_bench PRIVATE bench_load test_support tw_config)
target_compile_definitions(throttlewatch_bench PRIVATE
  THROTTLEWATCH_PLAIN_BUILD="$<TARGET_FILE:throttlewatch>")

# Keeps the benchmark in step with the agent's flags and metrics. Only the counts can fail it.
add_test(NAME Bench.CountsAreExact COMMAND throttlewatch_bench --quick malformed formats-text callers-2000
         report-small check-small trace-small compare-small)
set_tests_properties(Bench.CountsAreExact PROPERTIES LABELS e2e TIMEOUT 300)
