# Stands between the agent and a child. It has no threads and no gRPC, so it can fork safely and starts at once.
add_executable(regatta-keeper main.cc process_tree_${REGATTA_PLATFORM}.cc)
target_link_libraries(regatta-keeper PRIVATE regatta_system)
