regatta_find_sources(sources client commands/support files stack terminal)
add_library(regatta_cli STATIC ${sources})
regatta_unity_build(regatta_cli 3)
target_link_libraries(regatta_cli PUBLIC regatta_html regatta_rpc)
target_precompile_headers(regatta_cli PRIVATE ${REGATTA_COMMON_HEADERS} <CLI/CLI.hpp>)

find_program(REGATTA_INITDB initdb REQUIRED)
cmake_path(GET REGATTA_INITDB PARENT_PATH postgres_bin)
target_compile_definitions(regatta_cli PUBLIC REGATTA_POSTGRES_BIN="${postgres_bin}")

# A library, since a program is compiled with other flags and so could not share the precompiled header.
file(GLOB commands CONFIGURE_DEPENDS commands/*.cc)
add_library(regatta_commands OBJECT main.cc ${commands})
regatta_unity_build(regatta_commands 5)
target_precompile_headers(regatta_commands REUSE_FROM regatta_cli)
target_link_libraries(regatta_commands PUBLIC regatta_cli)

add_executable(regatta)
target_link_libraries(regatta PRIVATE regatta_commands)
