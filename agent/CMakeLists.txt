# The agent never links LibTorch.
regatta_find_sources(sources ${CMAKE_CURRENT_SOURCE_DIR})
list(FILTER sources EXCLUDE REGEX "/agent/(main|commands/.*)\\.cc$")
file(GLOB probes CONFIGURE_DEPENDS probes/*.cc)
list(REMOVE_ITEM sources ${probes})
add_library(regatta_agent STATIC ${sources})
regatta_unity_build(regatta_agent 6)
target_link_libraries(regatta_agent PUBLIC regatta_rpc regatta_system Boost::headers spdlog::spdlog
                      PRIVATE nlohmann_json::nlohmann_json pugixml::pugixml tpu_proto ${CMAKE_DL_LIBS})
target_precompile_headers(regatta_agent PRIVATE ${REGATTA_COMMON_HEADERS}
  <boost/asio/io_context.hpp> <boost/asio/posix/stream_descriptor.hpp> <boost/asio/steady_timer.hpp>
  <spdlog/spdlog.h>)
regatta_registered_sources(regatta_agent 2 ${probes})

# `runtime add` finds the runner's sources here, as it does in an installation.
file(MAKE_DIRECTORY ${CMAKE_BINARY_DIR}/share/regatta)
foreach(folder base cmake deploy runner)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${CMAKE_BINARY_DIR}/share/regatta/${folder} SYMBOLIC)
endforeach()

regatta_find_sources(commands commands)
add_executable(regatta-agent main.cc ${commands})
regatta_unity_build(regatta-agent 2)
target_link_libraries(regatta-agent PRIVATE regatta_agent regatta_present)
target_precompile_headers(regatta-agent PRIVATE ${REGATTA_COMMON_HEADERS} <CLI/CLI.hpp> <spdlog/spdlog.h>)
