# Text, JSON, CSV, Markdown and HTML from core's types. It returns strings, and writes nothing itself.
regatta_find_sources(sources ${CMAKE_CURRENT_SOURCE_DIR})
add_library(regatta_present STATIC ${sources})
regatta_unity_build(regatta_present 4)
target_link_libraries(regatta_present PUBLIC regatta_services regatta_spec nlohmann_json::nlohmann_json PRIVATE Boost::url pugixml::pugixml)
target_precompile_headers(regatta_present PRIVATE ${REGATTA_COMMON_HEADERS})

# Reports carry their chart library, which comes from Plotly's Python package.
file(GLOB site_packages ${CMAKE_PREFIX_PATH}/lib/python3*/site-packages)
find_file(REGATTA_PLOTLY plotly.min.js PATHS ${site_packages} PATH_SUFFIXES plotly/package_data REQUIRED)
regatta_embed(TARGET regatta_present FUNCTION ChartLibrary HEADER present/html/page.h GLOB ${REGATTA_PLOTLY})
regatta_embed(TARGET regatta_present FUNCTION ReportAssets HEADER present/html/page.h GLOB ${CMAKE_CURRENT_SOURCE_DIR}/html/assets/*)
regatta_embed(TARGET regatta_present FUNCTION SiteAssets HEADER present/html/page.h GLOB ${CMAKE_CURRENT_SOURCE_DIR}/html/site/*)
