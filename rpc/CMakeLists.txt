# How Regatta's programs reach and recognise each other.
regatta_find_sources(sources ${CMAKE_CURRENT_SOURCE_DIR})
add_library(regatta_rpc STATIC ${sources})
regatta_unity_build(regatta_rpc 1)
target_link_libraries(regatta_rpc PUBLIC regatta_core regatta_services regatta_system PRIVATE OpenSSL::Crypto)
