# Migrations, suites and the report's assets are compiled into the programs, so these are all the files there are.
# Regatta's programs find each other, their libraries and the runner's sources by relative paths.
if(APPLE)
  set(origin @loader_path)
else()
  set(origin $ORIGIN)
endif()
# The build tree has the same path. CMake would otherwise pad it with empty entries, which mean the working
# folder, and a run's working folder holds a user's upload.
set_target_properties(regatta regatta-server regatta-agent regatta-keeper regatta-loadgen regatta-runner regatta_runner PROPERTIES
  INSTALL_RPATH ${origin}/../lib INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON)

install(TARGETS regatta regatta-server COMPONENT server)

install(TARGETS regatta-agent regatta-keeper regatta-loadgen COMPONENT agent)
install(DIRECTORY runner DESTINATION share/regatta COMPONENT agent PATTERN __pycache__ EXCLUDE)
install(FILES cmake/Compiler.cmake DESTINATION share/regatta/cmake COMPONENT agent)
install(DIRECTORY base/standard DESTINATION share/regatta/base COMPONENT agent)

install(TARGETS regatta-runner COMPONENT runner)
install(TARGETS regatta_runner LIBRARY DESTINATION lib COMPONENT runner)
install(PROGRAMS ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/regatta-host TYPE BIN COMPONENT runner OPTIONAL)
foreach(module compiler host json_tokenizer python_models)
  install(FILES runner/${module}.py DESTINATION lib RENAME regatta_${module}.py COMPONENT runner)
endforeach()

install(DIRECTORY deploy docs DESTINATION share/regatta COMPONENT docs USE_SOURCE_PERMISSIONS)
install(FILES LICENSE DESTINATION share/regatta COMPONENT docs)
