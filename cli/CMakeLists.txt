regatta_find_sources(sources ${CMAKE_CURRENT_SOURCE_DIR})
list(FILTER sources EXCLUDE REGEX "/cli/main\\.cc$")
add_library(regatta_cli STATIC ${sources})
regatta_unity_build(regatta_cli 7)
target_link_libraries(regatta_cli PUBLIC regatta_present regatta_rpc)
target_precompile_headers(regatta_cli PRIVATE ${REGATTA_COMMON_HEADERS} <CLI/CLI.hpp>)

find_program(REGATTA_INITDB initdb REQUIRED)
cmake_path(GET REGATTA_INITDB PARENT_PATH postgres_bin)
target_compile_definitions(regatta_cli PRIVATE REGATTA_POSTGRES_BIN="${postgres_bin}")

add_executable(regatta main.cc)
target_link_libraries(regatta PRIVATE regatta_cli)
