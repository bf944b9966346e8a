regatta_find_sources(sources ${CMAKE_CURRENT_SOURCE_DIR})
list(FILTER sources EXCLUDE REGEX "/cli/main\\.cc$")
add_library(regatta_cli STATIC ${sources})
regatta_unity_build(regatta_cli 10)
target_link_libraries(regatta_cli PUBLIC regatta_rpc regatta_spec
                      PRIVATE nlohmann_json::nlohmann_json)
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
