# The runner never links gRPC or Protobuf, and also builds alone against any PyTorch 2.6 or later, which is
# what `regatta-agent runtime add` does.
cmake_minimum_required(VERSION 3.22)
if(NOT DEFINED PROJECT_NAME)
  project(regatta-runner LANGUAGES CXX)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "")
  include(../cmake/Compiler.cmake)
  add_subdirectory(../base/standard base)
endif()

include(LibTorch.cmake)
find_package(CURL REQUIRED)
find_package(JPEG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(PNG REQUIRED)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
find_library(PCRE2_LIBRARY pcre2-8 REQUIRED)
find_library(SENTENCEPIECE_LIBRARY sentencepiece REQUIRED)
find_library(UTF8PROC_LIBRARY utf8proc REQUIRED)

# What needs no LibTorch. It compiles and tests in seconds.
regatta_find_sources(sources harness files fetch text datasets tuning)
add_library(regatta_harness STATIC ${sources})
regatta_unity_build(regatta_harness 4)
target_link_libraries(regatta_harness PUBLIC regatta_standard nlohmann_json::nlohmann_json Threads::Threads PRIVATE
  CURL::libcurl JPEG::JPEG OpenSSL::Crypto PNG::PNG ZLIB::ZLIB ${PCRE2_LIBRARY} ${SENTENCEPIECE_LIBRARY}
  ${UTF8PROC_LIBRARY} ${CMAKE_DL_LIBS})

# The runner's body is a library, so that a host program that has registered another device can call it too.
regatta_find_sources(sources devices parallel catalog nn backends models data loops workloads)
add_library(regatta_runner SHARED entry.cc ${sources})
regatta_unity_build(regatta_runner 12)
target_link_libraries(regatta_runner PUBLIC regatta_harness regatta::torch PRIVATE ${CMAKE_DL_LIBS})
target_precompile_headers(regatta_runner PRIVATE <ATen/ATen.h>)

add_executable(regatta-runner main.cc)
target_link_libraries(regatta-runner PRIVATE regatta_runner)

if(host_python)
  configure_file(host.py ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/regatta_host.py COPYONLY)
  configure_file(compiler.py ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/regatta_compiler.py COPYONLY)
  configure_file(host.sh.in ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/regatta-host @ONLY
                 FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
endif()
