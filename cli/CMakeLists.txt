file(GLOB commands CONFIGURE_DEPENDS commands/*.cc)
add_library(regatta_cli STATIC
  benchmark_text.cc
  client.cc
  command.cc
  follow.cc
  render/job_view.cc
  render/json.cc
  render/progress_view.cc
  render/run_view.cc
  render/status_view.cc
  render/table.cc
  render/task_columns.cc
  render/terminal.cc
  render/units.cc
  stack/config.cc
  stack/daemon.cc
  stack/ports.cc
  stack/postgres.cc
  stack/privileges_${REGATTA_PLATFORM}.cc
  stack/stack.cc
  suite_file.cc
  ${commands})
regatta_embed(TARGET regatta_cli FUNCTION BuiltInSuites HEADER cli/suite_file.h GLOB ${PROJECT_SOURCE_DIR}/suites/*.yaml)
target_link_libraries(regatta_cli PUBLIC regatta_rpc regatta_system cli11
                      PRIVATE nlohmann_json::nlohmann_json utf8proc::utf8proc yaml-cpp::yaml-cpp)
target_precompile_headers(regatta_cli PRIVATE ${REGATTA_COMMON_HEADERS} <CLI/CLI.hpp>)

find_program(REGATTA_INITDB initdb REQUIRED)
cmake_path(GET REGATTA_INITDB PARENT_PATH postgres_bin)
target_compile_definitions(regatta_cli PRIVATE REGATTA_POSTGRES_BIN="${postgres_bin}")

add_executable(regatta main.cc)
target_link_libraries(regatta PRIVATE regatta_cli)
