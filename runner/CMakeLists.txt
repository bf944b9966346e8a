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

# The runner is what is measured, so it is optimised further than the other programs.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-O2>)

# What needs no LibTorch. It compiles and tests in seconds.
regatta_find_sources(sources harness files fetch text datasets tuning)
add_library(regatta_harness STATIC ${sources})
regatta_unity_build(regatta_harness 6)
target_link_libraries(regatta_harness PUBLIC regatta_standard nlohmann_json::nlohmann_json Threads::Threads PRIVATE
  CURL::libcurl JPEG::JPEG OpenSSL::Crypto PNG::PNG ZLIB::ZLIB ${PCRE2_LIBRARY} ${SENTENCEPIECE_LIBRARY}
  ${UTF8PROC_LIBRARY} ${CMAKE_DL_LIBS})

# The runner's body is a library, so that a host program that has registered another device can call it too.
regatta_find_sources(sources devices parallel catalog nn backends models data loops workloads)
add_library(regatta_runner SHARED entry.cc kernels/kernels.cc ${sources})
regatta_unity_build(regatta_runner 14)
target_link_libraries(regatta_runner PUBLIC regatta_harness regatta::torch PRIVATE ${CMAKE_DL_LIBS})
target_precompile_headers(regatta_runner PRIVATE <ATen/ATen.h>)

# The CPU kernels, once for each instruction set. The runner picks one when it starts.
function(regatta_kernels isa)
  add_library(regatta_kernels_${isa} OBJECT kernels/table.cc)
  target_compile_options(regatta_kernels_${isa} PRIVATE -O2 -ffp-contract=fast -fno-math-errno -fno-sanitize=all ${ARGN})
  target_compile_definitions(regatta_kernels_${isa} PRIVATE REGATTA_ISA=${isa} REGATTA_ISA_NAME="${isa}")
  target_link_libraries(regatta_runner PRIVATE regatta_kernels_${isa})
endfunction()
regatta_kernels(baseline)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  set(avx2 -march=haswell -mtune=generic)
  set(avx512 -march=skylake-avx512 -mtune=generic -mprefer-vector-width=512)
  regatta_kernels(avx2 ${avx2})
  regatta_kernels(avx512 ${avx512})
  regatta_kernels(avx512_bf16 ${avx512} -mavx512bf16)
  set_property(SOURCE kernels/kernels.cc PROPERTY COMPILE_DEFINITIONS REGATTA_HAS_X86_KERNELS)
endif()

# ONNX Runtime is optional, and is loaded only when a run needs it.
find_path(onnx_include onnxruntime_cxx_api.h HINTS ${torch_root} NO_CACHE
          PATH_SUFFIXES include/onnxruntime/core/session include/onnxruntime onnxruntime/core/session onnxruntime)
find_library(onnx_library onnxruntime HINTS ${torch_root} PATH_SUFFIXES lib NO_CACHE)
if(onnx_include AND onnx_library)
  set_source_files_properties(nn/onnx_model.cc PROPERTIES COMPILE_OPTIONS "-isystem;${onnx_include}"
                              COMPILE_DEFINITIONS REGATTA_ONNX_RUNTIME="${onnx_library}")
endif()

add_executable(regatta-runner main.cc)
target_link_libraries(regatta-runner PRIVATE regatta_runner)

if(host_python)
  foreach(module compiler host json_tokenizer python_models)
    configure_file(${module}.py ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/regatta_${module}.py COPYONLY)
  endforeach()
  configure_file(host.sh.in ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/regatta-host @ONLY
                 FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
endif()
