# The load generator behind `llm-serve`. It needs neither LibTorch nor gRPC.
find_package(Boost CONFIG REQUIRED COMPONENTS json)
regatta_find_sources(sources ${CMAKE_CURRENT_SOURCE_DIR})
list(FILTER sources EXCLUDE REGEX "/loadgen/main\\.cc$")
add_library(regatta_loadgen STATIC ${sources})
regatta_unity_build(regatta_loadgen 2)
target_compile_options(regatta_loadgen PRIVATE $<$<CXX_COMPILER_ID:GNU>:-O2>)  # Its speed limits what it can measure.
# Asio and Beast make this file slow to compile, so it is a part of its own.
set_source_files_properties(http_client.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(regatta_loadgen PUBLIC regatta_core regatta_system Boost::json PRIVATE OpenSSL::SSL)

add_executable(regatta-loadgen main.cc)
target_link_libraries(regatta-loadgen PRIVATE regatta_loadgen)
