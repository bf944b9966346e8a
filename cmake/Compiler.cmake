# Settings shared by the whole project and by the runner when it is built alone.
cmake_path(GET CMAKE_CURRENT_LIST_DIR PARENT_PATH REGATTA_ROOT)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib)

include_directories(${REGATTA_ROOT})
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers)
if(NOT APPLE)
  add_link_options(LINKER:--as-needed)
endif()

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # Relative paths let checkouts share a cache. Precompiled headers are cached only with this sloppiness.
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${REGATTA_ROOT} CCACHE_DEPEND=1
      CCACHE_SLOPPINESS=pch_defines,time_macros ${CCACHE})
endif()

# Sets OUTPUT to the .cc files in and beneath FOLDERS, so that a new file needs no entry in a list. Of a pair of
# files that end in _linux and _macos, it takes the one for this system.
function(regatta_find_sources output)
  list(TRANSFORM ARGN APPEND /*.cc OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})
  if(APPLE)
    list(FILTER sources EXCLUDE REGEX "_linux\\.cc$")
  else()
    list(FILTER sources EXCLUDE REGEX "_macos\\.cc$")
  endif()
  set(${output} ${sources} PARENT_SCOPE)
endfunction()

# Builds SOURCES, which add themselves to a list through base/registry.h, as part of LIBRARY. They are linked into
# each program as objects, since a linker takes from a static library only the files that something refers to.
function(regatta_registered_sources library parts)
  add_library(${library}_registered OBJECT ${ARGN})
  regatta_unity_build(${library}_registered ${parts})
  get_target_property(dependencies ${library} LINK_LIBRARIES)
  target_link_libraries(${library}_registered PRIVATE ${dependencies})
  target_precompile_headers(${library}_registered REUSE_FROM ${library})
  target_compile_definitions(${library}_registered PRIVATE $<TARGET_PROPERTY:${library},COMPILE_DEFINITIONS>)
  target_link_libraries(${library} INTERFACE $<TARGET_OBJECTS:${library}_registered>)
endfunction()

# Compiles TARGET's sources in PARTS files instead of one by one, since most of a file's time goes on its headers.
# A source's part follows from its name, so adding one rebuilds one part. Names in an unnamed namespace must not
# clash within a part.
function(regatta_unity_build target parts)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "\\.cc$")
  foreach(source IN LISTS sources)
    cmake_path(GET source FILENAME name)
    string(MD5 digest ${name})
    string(SUBSTRING ${digest} 0 4 digest)
    math(EXPR part "0x${digest} % ${parts}")
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${part})
  endforeach()
endfunction()
