# The few contacts with the operating system that several programs share.
regatta_find_sources(sources ${CMAKE_CURRENT_SOURCE_DIR})
add_library(regatta_system STATIC ${sources})
regatta_unity_build(regatta_system 1)
target_link_libraries(regatta_system PUBLIC fmt::fmt PRIVATE Boost::headers)
