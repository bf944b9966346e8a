# The few contacts with the operating system that several programs share.
if(APPLE)
  set(platform macos)
else()
  set(platform linux)
endif()
set(REGATTA_PLATFORM ${platform} PARENT_SCOPE)

add_library(regatta_system STATIC files.cc home.cc program.cc program_${platform}.cc user.cc uuid.cc)
regatta_unity_build(regatta_system 1)
target_link_libraries(regatta_system PUBLIC fmt::fmt PRIVATE Boost::headers)
