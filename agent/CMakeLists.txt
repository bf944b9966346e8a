# The agent never links LibTorch.
add_library(regatta_agent STATIC
  agent.cc
  child.cc
  container.cc
  describe.cc
  enrolment.cc
  execution.cc
  findings.cc
  host_lock.cc
  kept.cc
  launch.cc
  monitor.cc
  owner_watch.cc
  preparation.cc
  probes/apple_gpu.cc
  probes/cgroup.cc
  probes/cloud.cc
  probes/cpuinfo.cc
  probes/gaudi.cc
  probes/hl_smi.cc
  probes/host_${REGATTA_PLATFORM}.cc
  probes/host_probe.cc
  probes/kernel_files.cc
  probes/nvidia.cc
  probes/nvml.cc
  probes/platform.cc
  probes/powermetrics.cc
  probes/rapl.cc
  probes/tool.cc
  probes/tpu.cc
  referee.cc
  runner_build.cc
  runtimes.cc
  sampler.cc
  spool.cc
  stream.cc
  trial.cc
  upload_cache.cc)
regatta_unity_build(regatta_agent 8)
target_link_libraries(regatta_agent PUBLIC regatta_rpc regatta_system Boost::headers spdlog::spdlog
                      PRIVATE pugixml::pugixml tpu_proto ${CMAKE_DL_LIBS})
target_precompile_headers(regatta_agent PRIVATE ${REGATTA_COMMON_HEADERS}
  <boost/asio/io_context.hpp> <boost/asio/posix/stream_descriptor.hpp> <boost/asio/steady_timer.hpp>
  <spdlog/spdlog.h>)

# `runtime add` finds the runner's sources here, as it does in an installation.
file(MAKE_DIRECTORY ${CMAKE_BINARY_DIR}/share/regatta)
foreach(folder cmake core deploy runner)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${CMAKE_BINARY_DIR}/share/regatta/${folder} SYMBOLIC)
endforeach()

file(GLOB commands CONFIGURE_DEPENDS commands/*.cc)
add_executable(regatta-agent main.cc ${commands})
regatta_unity_build(regatta-agent 2)
target_link_libraries(regatta-agent PRIVATE regatta_agent regatta_spec)
target_precompile_headers(regatta-agent PRIVATE ${REGATTA_COMMON_HEADERS} <CLI/CLI.hpp> <spdlog/spdlog.h>)
