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
add_library(regatta_harness STATIC
  data/file.cc
  data/idx.cc
  data/image.cc
  data/image_folder.cc
  data/labelled_text.cc
  data/yolo_folder.cc
  fetch/download.cc
  fetch/hub.cc
  fetch/mnist.cc
  harness/crew.cc
  harness/events.cc
  harness/harness.cc
  harness/request.cc
  harness/step_log.cc
  harness/turns.cc
  text/byte_pairs.cc
  text/tokenizer.cc
  text/windows.cc
  text/word_pieces.cc
  tuning/child_runner.cc
  tuning/search.cc
  tuning/strategy.cc
  tuning/trial_file.cc
  tuning/tuner.cc)
regatta_unity_build(regatta_harness 4)
target_link_libraries(regatta_harness PUBLIC regatta_standard nlohmann_json::nlohmann_json Threads::Threads PRIVATE
  CURL::libcurl JPEG::JPEG OpenSSL::Crypto PNG::PNG ZLIB::ZLIB ${PCRE2_LIBRARY} ${SENTENCEPIECE_LIBRARY}
  ${UTF8PROC_LIBRARY} ${CMAKE_DL_LIBS})

# The runner's body is a library, so that a host program that has registered another device can call it too.
file(GLOB workloads CONFIGURE_DEPENDS workloads/*.cc)
add_library(regatta_runner SHARED
  blas.cc
  capture.cc
  catalog.cc
  current_failure.cc
  data/image_batches.cc
  data/input_spec.cc
  data/tensor_batches.cc
  data/text_batches.cc
  device.cc
  entry.cc
  host_memory.cc
  inference.cc
  largest_batch.cc
  math_library.cc
  mode.cc
  models/encoder.cc
  models/encoder_config.cc
  models/resnet.cc
  models/yolo.cc
  models/yolo_loss.cc
  nn/checkpoint.cc
  nn/dropout.cc
  nn/frozen.cc
  nn/layers.cc
  nn/model_file.cc
  nn/onednn.cc
  nn/pass.cc
  nn/safetensors.cc
  nn/weights.cc
  nn/winograd.cc
  occupy.cc
  parallel/group.cc
  parallel/reducer.cc
  parallel/slowest_rank.cc
  precision.cc
  product.cc
  product_check.cc
  profile.cc
  training/gradients.cc
  training/optimizer.cc
  training/tally.cc
  training/trainer.cc
  ${workloads})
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
