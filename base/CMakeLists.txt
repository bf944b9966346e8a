# Code that uses none of Regatta's own words.
add_subdirectory(standard)

file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_library(regatta_base STATIC ${sources})
regatta_unity_build(regatta_base 1)
target_link_libraries(regatta_base PUBLIC regatta_standard fmt::fmt protobuf::libprotobuf utf8_range::utf8_validity
                      PRIVATE OpenSSL::Crypto re2::re2 utf8proc::utf8proc)
