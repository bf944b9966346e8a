# Compiles the text files that match GLOB into TARGET, as the function
#   std::span<const EmbeddedFile> regatta::FUNCTION()
# which HEADER declares. The files come in the order of their names.
function(regatta_embed)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "TARGET;FUNCTION;HEADER;GLOB" "")
  file(GLOB files CONFIGURE_DEPENDS ${arg_GLOB})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  set(entries "")
  foreach(file IN LISTS files)
    cmake_path(GET file STEM name)
    file(READ ${file} text)
    string(APPEND entries "{\"${name}\", R\"embedded(${text})embedded\"sv},\n")
  endforeach()
  set(source ${CMAKE_BINARY_DIR}/generated/${arg_FUNCTION}.cc)
  file(CONFIGURE OUTPUT ${source} @ONLY CONTENT [[
#include "@arg_HEADER@"
std::span<const regatta::EmbeddedFile> regatta::@arg_FUNCTION@() {
  using namespace std::string_view_literals;
  static constexpr EmbeddedFile kFiles[] = {@entries@};
  return kFiles;
}
]])
  # Clang warns of a literal above 65,536 bytes, which is the least that a compiler must take.
  set_source_files_properties(${source} PROPERTIES COMPILE_OPTIONS -Wno-overlength-strings SKIP_PRECOMPILE_HEADERS ON)
  target_sources(${arg_TARGET} PRIVATE ${source})
endfunction()
