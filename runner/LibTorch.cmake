# Defines regatta::torch. PyTorch's own CMake package is passed over, because in a CUDA wheel it demands the CUDA
# toolkit, and the runner compiles no CUDA.
set(REGATTA_PYTHON "" CACHE FILEPATH "A Python whose PyTorch to build against, instead of one in CMAKE_PREFIX_PATH")
if(REGATTA_PYTHON)
  execute_process(COMMAND ${REGATTA_PYTHON} -c "import torch; print(torch.__path__[0], end='')"
                  OUTPUT_VARIABLE torch_root COMMAND_ERROR_IS_FATAL ANY)
  set(torch_search PATHS ${torch_root} NO_DEFAULT_PATH)
endif()

find_path(torch_include torch/csrc/api/include/torch/torch.h ${torch_search} PATH_SUFFIXES include REQUIRED NO_CACHE)
foreach(name torch torch_cpu c10)
  find_library(library_${name} ${name} ${torch_search} PATH_SUFFIXES lib REQUIRED NO_CACHE)
endforeach()

add_library(regatta::torch INTERFACE IMPORTED GLOBAL)
target_include_directories(regatta::torch INTERFACE ${torch_include} ${torch_include}/torch/csrc/api/include)
if(APPLE)
  target_link_libraries(regatta::torch INTERFACE ${library_torch})
else()
  # Nothing calls into libtorch itself, but loading it is what registers the CUDA backend.
  target_link_libraries(regatta::torch INTERFACE "-Wl,--push-state,--no-as-needed,${library_torch},--pop-state")
endif()
target_link_libraries(regatta::torch INTERFACE ${library_torch_cpu} ${library_c10})
