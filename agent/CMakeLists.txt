# The agent never links LibTorch.
add_library(regatta_agent STATIC
  agent.cc
  child.cc
  describe.cc
  execution.cc
  findings.cc
  host_lock.cc
  probes/cgroup.cc
  probes/host_${REGATTA_PLATFORM}.cc
  spool.cc
  stream.cc)
target_link_libraries(regatta_agent PUBLIC regatta_rpc regatta_system Boost::headers spdlog::spdlog)
target_precompile_headers(regatta_agent PRIVATE ${REGATTA_COMMON_HEADERS}
  <boost/asio/io_context.hpp> <boost/asio/posix/stream_descriptor.hpp> <boost/asio/steady_timer.hpp>
  <spdlog/spdlog.h>)

add_executable(regatta-agent main.cc)
target_link_libraries(regatta-agent PRIVATE regatta_agent cli11)
