cmake_minimum_required(VERSION 3.25)
project(regatta VERSION 0.1.0 LANGUAGES CXX)

include(cmake/Compiler.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Embed.cmake)

# One target for each folder. What a target links is all that its folder may use.
add_subdirectory(base)
add_subdirectory(proto)
add_subdirectory(core)
add_subdirectory(system)
add_subdirectory(rpc)
add_subdirectory(spec)
add_subdirectory(present)
add_subdirectory(server)
add_subdirectory(keeper)
add_subdirectory(agent)
add_subdirectory(runner)
add_subdirectory(loadgen)
add_subdirectory(cli)

add_custom_target(programs)
add_dependencies(programs regatta regatta-server regatta-agent regatta-keeper regatta-loadgen regatta-runner)

include(cmake/Install.cmake)

include(CTest)
if(BUILD_TESTING)
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
