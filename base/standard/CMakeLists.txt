# The part of base/ that needs only the standard library, so that the runner can link it too.
regatta_find_sources(sources ${CMAKE_CURRENT_SOURCE_DIR})
add_library(regatta_standard STATIC ${sources})
regatta_unity_build(regatta_standard 1)
