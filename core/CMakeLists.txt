# Logic with no I/O.
regatta_find_sources(sources ${CMAKE_CURRENT_SOURCE_DIR})
regatta_find_sources(formats formats/tools)
list(REMOVE_ITEM sources ${formats})
add_library(regatta_core STATIC ${sources})
regatta_unity_build(regatta_core 12)
target_link_libraries(regatta_core PUBLIC regatta_base regatta_proto re2::re2
                      PRIVATE Boost::headers nlohmann_json::nlohmann_json OpenSSL::Crypto)
target_compile_definitions(regatta_core PUBLIC REGATTA_VERSION="${PROJECT_VERSION}")

# What most files beyond the runner include.
set(REGATTA_COMMON_HEADERS
  <algorithm> <chrono> <filesystem> <fmt/format.h> <fmt/ranges.h> <google/protobuf/map_field.h>
  <google/protobuf/duration.pb.h> <google/protobuf/timestamp.pb.h> CACHE INTERNAL "")
target_precompile_headers(regatta_core PRIVATE ${REGATTA_COMMON_HEADERS})
regatta_registered_sources(regatta_core 4 ${formats})
