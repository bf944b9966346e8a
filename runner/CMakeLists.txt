# The runner never links gRPC or Protobuf, and also builds alone against any PyTorch 2.9 or later:
#   cmake -S runner -B build-runner -DREGATTA_PYTHON=$(which python3) && cmake --build build-runner
cmake_minimum_required(VERSION 3.22)
if(NOT DEFINED PROJECT_NAME)
  project(regatta-runner LANGUAGES CXX)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "")
  include(../cmake/Compiler.cmake)
endif()

include(LibTorch.cmake)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)

# What needs no LibTorch. It compiles and tests in seconds.
add_library(regatta_harness STATIC
  ../core/interval.cc
  data/idx.cc
  harness/crew.cc
  harness/events.cc
  harness/harness.cc
  harness/request.cc
  harness/step_log.cc)
target_link_libraries(regatta_harness PRIVATE nlohmann_json::nlohmann_json Threads::Threads ZLIB::ZLIB)

# The runner's body is a library, so that a host program that has registered another device can call it too.
file(GLOB workloads CONFIGURE_DEPENDS workloads/*.cc)
add_library(regatta_runner SHARED
  catalog.cc
  data/tensor_batches.cc
  device.cc
  entry.cc
  math_library.cc
  nn/layers.cc
  nn/weights.cc
  precision.cc
  product_check.cc
  training/optimizer.cc
  training/trainer.cc
  ${workloads})
target_link_libraries(regatta_runner PUBLIC regatta_harness regatta::torch PRIVATE ${CMAKE_DL_LIBS})
target_precompile_headers(regatta_runner PRIVATE <ATen/ATen.h>)

add_executable(regatta-runner main.cc)
target_link_libraries(regatta-runner PRIVATE regatta_runner)
