# Text, JSON, CSV, Markdown and HTML from core's types. It returns strings, and writes nothing itself.
regatta_find_sources(sources text json sheets)
add_library(regatta_present STATIC ${sources})
regatta_unity_build(regatta_present 3)
target_link_libraries(regatta_present PUBLIC regatta_services regatta_spec nlohmann_json::nlohmann_json PRIVATE pugixml::pugixml)
target_precompile_headers(regatta_present PRIVATE ${REGATTA_COMMON_HEADERS})

# HTML is apart, so that the agent does not carry the chart library.
regatta_find_sources(sources html)
add_library(regatta_html STATIC ${sources})
regatta_unity_build(regatta_html 1)
target_link_libraries(regatta_html PUBLIC regatta_present PRIVATE Boost::url)

# Reports carry their chart library, which comes from Plotly's Python package.
file(GLOB site_packages ${CMAKE_PREFIX_PATH}/lib/python3*/site-packages)
find_file(REGATTA_PLOTLY plotly.min.js PATHS ${site_packages} PATH_SUFFIXES plotly/package_data REQUIRED)
regatta_embed(TARGET regatta_html FUNCTION ChartLibrary HEADER present/html/page.h GLOB ${REGATTA_PLOTLY})
regatta_embed(TARGET regatta_html FUNCTION ReportAssets HEADER present/html/page.h GLOB ${CMAKE_CURRENT_SOURCE_DIR}/html/assets/*)
regatta_embed(TARGET regatta_html FUNCTION SiteAssets HEADER present/html/page.h GLOB ${CMAKE_CURRENT_SOURCE_DIR}/html/site/*)
