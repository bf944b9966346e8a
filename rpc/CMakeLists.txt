# How Regatta's programs use gRPC.
add_library(regatta_rpc STATIC channel.cc status.cc)
target_link_libraries(regatta_rpc PUBLIC regatta_core regatta_services)
