# What people type on a command line or write in a suite's file, where several programs take the same.
regatta_find_sources(sources ${CMAKE_CURRENT_SOURCE_DIR})
add_library(regatta_spec STATIC ${sources})
regatta_unity_build(regatta_spec 2)
regatta_embed(TARGET regatta_spec FUNCTION BuiltInSuites HEADER spec/suite_file.h GLOB ${PROJECT_SOURCE_DIR}/suites/*.yaml)
target_link_libraries(regatta_spec PUBLIC regatta_core regatta_system cli11 PRIVATE yaml-cpp::yaml-cpp)
