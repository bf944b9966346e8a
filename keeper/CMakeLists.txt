# Stands between the agent and a child. It has no threads and no gRPC, so it can fork safely and starts at once.
regatta_find_sources(sources ${CMAKE_CURRENT_SOURCE_DIR})
add_executable(regatta-keeper ${sources})
target_link_libraries(regatta-keeper PRIVATE regatta_system)
