# Unit tests, one program for each folder. The end-to-end tests in e2e/ run under pytest.
find_package(GTest CONFIG REQUIRED)
find_package(PNG REQUIRED)
find_package(ZLIB REQUIRED)
include(GoogleTest)

# Tests spend their time compiling, not running.
add_compile_options(-O0)

function(regatta_tests folder parts)
  regatta_find_sources(sources ${folder})
  add_executable(${folder}_test ${sources})
  regatta_unity_build(${folder}_test ${parts})
  target_link_libraries(${folder}_test PRIVATE ${ARGN} GTest::gmock GTest::gtest_main)
  set_target_properties(${folder}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endfunction()

regatta_tests(agent 2 regatta_agent)
regatta_tests(base 1 regatta_base)
regatta_tests(cli 1 regatta_cli)
regatta_tests(loadgen 1 regatta_loadgen)
regatta_tests(present 1 regatta_html)
regatta_tests(core 4 regatta_core)
regatta_tests(rpc 1 regatta_rpc)
regatta_tests(spec 1 regatta_spec)
regatta_tests(runner 3 regatta_runner PNG::PNG ZLIB::ZLIB)
foreach(folder agent base cli core loadgen present rpc runner spec)
  gtest_discover_tests(${folder}_test DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)
endforeach()

# Lets tests/parity/ compare the runner's models with their references in Python.
add_library(parity SHARED parity/probe.cc)
target_link_libraries(parity PRIVATE regatta_runner)
add_executable(parity_probe ../runner/main.cc)
target_link_libraries(parity_probe PRIVATE parity)
set_target_properties(parity_probe PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# Stand-ins for hardware that is absent.
add_library(nvml_stand_in MODULE stand_ins/nvml.cc)
target_link_libraries(nvml_stand_in PRIVATE regatta_standard)
add_executable(tpu_job stand_ins/tpu_job.cc)
target_link_libraries(tpu_job PRIVATE tpu_proto)
set_target_properties(nvml_stand_in tpu_job PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR} RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(agent_test PRIVATE NVML_STAND_IN_LIBRARY="$<TARGET_FILE:nvml_stand_in>")
add_dependencies(agent_test nvml_stand_in)
add_custom_target(test_programs)
add_dependencies(test_programs parity_probe nvml_stand_in tpu_job)

# These share one real PostgreSQL, which they start as `regatta up` does.
regatta_tests(server 2 regatta_server regatta_cli libpqxx::pqxx)
add_test(NAME server_test COMMAND server_test)

# Only the `asan` preset has libFuzzer. Elsewhere its targets are compiled, so that they keep up with the parsers.
add_library(fuzz_targets OBJECT fuzz/main.cc fuzz/output.cc fuzz/runner.cc fuzz/typed.cc)
target_link_libraries(fuzz_targets PUBLIC regatta_agent regatta_cli regatta_harness regatta_loadgen regatta::torch)
if(CMAKE_CXX_FLAGS MATCHES fuzzer-no-link)
  add_executable(fuzz EXCLUDE_FROM_ALL ../runner/data/input_spec.cc ../runner/models/decoder_config.cc
                 ../runner/nn/safetensors.cc)
  target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
  target_link_libraries(fuzz PRIVATE fuzz_targets)
endif()
