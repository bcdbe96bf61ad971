file(GLOB demo_sources CONFIGURE_DEPENDS *.cc)
add_executable(throttlewatch-demo ${demo_sources})
target_include_directories(throttlewatch-demo PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(throttlewatch-demo PRIVATE
  tw_http tw_event tw_print tw_inference throttlewatch::client CLI11::CLI11 nlohmann_json::nlohmann_json)
# The demo mostly waits, so optimising it would only slow the build.
target_compile_options(throttlewatch-demo PRIVATE -O0 "SHELL:-U _FORTIFY_SOURCE")
add_dependencies(throttlewatch-demo throttlewatch)
