# The agent never links LibTorch.
add_library(regatta_agent STATIC
  agent.cc
  child.cc
  describe.cc
  execution.cc
  findings.cc
  host_lock.cc
  kept.cc
  probes/cgroup.cc
  probes/host_${REGATTA_PLATFORM}.cc
  referee.cc
  runtimes.cc
  spool.cc
  stream.cc
  trial.cc)
target_link_libraries(regatta_agent PUBLIC regatta_rpc regatta_system Boost::headers spdlog::spdlog)
target_precompile_headers(regatta_agent PRIVATE ${REGATTA_COMMON_HEADERS}
  <boost/asio/io_context.hpp> <boost/asio/posix/stream_descriptor.hpp> <boost/asio/steady_timer.hpp>
  <spdlog/spdlog.h>)

file(GLOB commands CONFIGURE_DEPENDS commands/*.cc)
add_executable(regatta-agent main.cc ${commands})
target_link_libraries(regatta-agent PRIVATE regatta_agent cli11)
target_precompile_headers(regatta-agent PRIVATE ${REGATTA_COMMON_HEADERS} <CLI/CLI.hpp> <spdlog/spdlog.h>)
