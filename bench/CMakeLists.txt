# What the benchmarks of Regatta itself compare it with. `./dev bench` runs the scripts beside this file.
find_library(OPENBLAS_LIBRARY openblas REQUIRED)
find_path(CBLAS_INCLUDE cblas.h REQUIRED)
add_executable(sgemm_loop sgemm_loop.cc)
target_include_directories(sgemm_loop SYSTEM PRIVATE ${CBLAS_INCLUDE})
target_link_libraries(sgemm_loop PRIVATE ${OPENBLAS_LIBRARY})
set_target_properties(sgemm_loop PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_library(slow_sgemm MODULE slow_sgemm.cc)
target_link_libraries(slow_sgemm PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(slow_sgemm PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_executable(empty_steps empty_steps.cc)
target_link_libraries(empty_steps PRIVATE regatta_runner)
set_target_properties(empty_steps PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_executable(watch_series watch_series.cc)
target_link_libraries(watch_series PRIVATE regatta_core)
set_target_properties(watch_series PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_executable(simulated_fleet simulated_agent.cc simulated_fleet.cc)
target_link_libraries(simulated_fleet PRIVATE regatta_agent regatta_cli)
set_target_properties(simulated_fleet PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_executable(scripted_server scripted_server.cc)
target_link_libraries(scripted_server PRIVATE regatta_standard regatta_system Boost::headers re2::re2)
set_target_properties(scripted_server PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_library(skewed_clock MODULE skewed_clock.cc)
target_link_libraries(skewed_clock PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(skewed_clock PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_custom_target(benchmarks)
add_dependencies(benchmarks empty_steps scripted_server simulated_fleet skewed_clock sgemm_loop slow_sgemm watch_series)
add_dependencies(test_programs skewed_clock slow_sgemm)
