# Defines regatta::torch. PyTorch's own CMake package is passed over, because in a CUDA wheel it demands the CUDA
# toolkit, and the runner compiles no CUDA.
set(REGATTA_PYTHON "" CACHE FILEPATH "A Python whose PyTorch to build against, instead of one in CMAKE_PREFIX_PATH")
set(REGATTA_LIBTORCH "" CACHE PATH "An unpacked LibTorch to build against. The runner then has no Python host")
if(REGATTA_PYTHON)
  set(host_python ${REGATTA_PYTHON})
  # A wheel has the headers and libraries in its package, and conda has them in the prefix.
  execute_process(COMMAND ${REGATTA_PYTHON} -c
                  "import sys, torch; print(torch.compiled_with_cxx11_abi(), torch.__path__[0], sys.prefix, sep=';', end='')"
                  OUTPUT_VARIABLE torch_root COMMAND_ERROR_IS_FATAL ANY)
  list(POP_FRONT torch_root cxx11_abi)
  if(NOT cxx11_abi AND NOT APPLE)  # As in PyPI's wheels up to 2.6.
    add_compile_definitions(_GLIBCXX_USE_CXX11_ABI=0)
  endif()
  set(torch_search PATHS ${torch_root} NO_DEFAULT_PATH)
elseif(REGATTA_LIBTORCH)
  set(torch_search PATHS ${REGATTA_LIBTORCH} NO_DEFAULT_PATH)
else()
  find_program(host_python python3 PATHS ${CMAKE_PREFIX_PATH} PATH_SUFFIXES bin NO_DEFAULT_PATH NO_CACHE)
endif()

find_path(torch_include torch/csrc/api/include/torch/torch.h ${torch_search} PATH_SUFFIXES include REQUIRED NO_CACHE)
foreach(name torch torch_cpu c10)
  find_library(library_${name} ${name} ${torch_search} PATH_SUFFIXES lib REQUIRED NO_CACHE)
endforeach()

# In conda's package these are links into the prefix, where they find what they need. The runner then loads its
# other libraries from there too, such as a newer C++ library than the compiler's, so their headers must match.
if(REGATTA_PYTHON AND IS_SYMLINK ${library_torch_cpu} AND NOT APPLE)
  foreach(name torch torch_cpu c10)
    file(REAL_PATH ${library_${name}} library_${name})
  endforeach()
  list(GET torch_root -1 python_prefix)
  list(PREPEND CMAKE_PREFIX_PATH ${python_prefix})
  add_link_options(LINKER:--allow-shlib-undefined)
endif()

add_library(regatta::torch INTERFACE IMPORTED GLOBAL)
target_include_directories(regatta::torch INTERFACE ${torch_include} ${torch_include}/torch/csrc/api/include)
if(torch_search)
  # An active conda environment may have another PyTorch, which its flags would put first.
  cmake_path(GET library_torch PARENT_PATH torch_lib)
  set(CMAKE_NO_SYSTEM_FROM_IMPORTED ON)
  add_compile_options(-w)
  string(PREPEND CMAKE_SHARED_LINKER_FLAGS "\"-Wl,-rpath,${torch_lib}\" ")
  string(PREPEND CMAKE_EXE_LINKER_FLAGS "\"-Wl,-rpath,${torch_lib}\" ")
endif()
if(APPLE)
  target_link_libraries(regatta::torch INTERFACE ${library_torch})
else()
  # Nothing calls into libtorch itself, but loading it is what registers the CUDA backend.
  target_link_libraries(regatta::torch INTERFACE "-Wl,--push-state,--no-as-needed,${library_torch},--pop-state")
endif()
target_link_libraries(regatta::torch INTERFACE ${library_torch_cpu} ${library_c10})
