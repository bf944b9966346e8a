file(GLOB commands CONFIGURE_DEPENDS commands/*.cc)
add_library(regatta_cli STATIC
  client.cc
  command.cc
  compare_request.cc
  export/grid.cc
  follow.cc
  import/formats.cc
  import/json_tools.cc
  import/mlperf.cc
  import/numbers.cc
  import/price_sheet.cc
  import/result_sheet.cc
  import/sheet.cc
  import/text_file.cc
  local_files.cc
  render/access_view.cc
  render/comparison_json.cc
  render/comparison_view.cc
  render/curves_view.cc
  render/finding_view.cc
  render/fleet_view.cc
  render/job_view.cc
  render/json.cc
  render/progress_view.cc
  render/run_view.cc
  render/schedule_view.cc
  render/status_view.cc
  render/table.cc
  render/task_columns.cc
  render/terminal.cc
  render/units.cc
  render/verdict_view.cc
  report/report.cc
  servers.cc
  stack/config.cc
  stack/daemon.cc
  stack/ports.cc
  stack/postgres.cc
  stack/privileges_${REGATTA_PLATFORM}.cc
  stack/stack.cc
  ${commands})
regatta_unity_build(regatta_cli 10)
target_link_libraries(regatta_cli PUBLIC regatta_rpc regatta_spec
                      PRIVATE nlohmann_json::nlohmann_json utf8proc::utf8proc)
target_precompile_headers(regatta_cli PRIVATE ${REGATTA_COMMON_HEADERS} <CLI/CLI.hpp>)

# Reports carry their chart library, which comes from Plotly's Python package.
file(GLOB site_packages ${CMAKE_PREFIX_PATH}/lib/python3*/site-packages)
find_file(REGATTA_PLOTLY plotly.min.js PATHS ${site_packages} PATH_SUFFIXES plotly/package_data REQUIRED)
regatta_embed(TARGET regatta_cli FUNCTION ChartLibrary HEADER cli/report/report.h GLOB ${REGATTA_PLOTLY})
regatta_embed(TARGET regatta_cli FUNCTION ReportAssets HEADER cli/report/report.h GLOB ${CMAKE_CURRENT_SOURCE_DIR}/report/assets/*)

find_program(REGATTA_INITDB initdb REQUIRED)
cmake_path(GET REGATTA_INITDB PARENT_PATH postgres_bin)
target_compile_definitions(regatta_cli PRIVATE REGATTA_POSTGRES_BIN="${postgres_bin}")

add_executable(regatta main.cc)
target_link_libraries(regatta PRIVATE regatta_cli)
