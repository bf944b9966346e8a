# All SQL is in store/, and only this target links libpq and libpqxx.
find_package(PostgreSQL REQUIRED)
regatta_find_sources(store store)
add_library(regatta_store STATIC ${store})
regatta_unity_build(regatta_store 7)
regatta_embed(TARGET regatta_store FUNCTION Migrations HEADER server/store/database/migrate.h
              GLOB ${PROJECT_SOURCE_DIR}/migrations/*.sql)
target_link_libraries(regatta_store PUBLIC regatta_core regatta_services PRIVATE regatta_system libpqxx::pqxx PostgreSQL::PostgreSQL spdlog::spdlog)
target_precompile_headers(regatta_store PRIVATE ${REGATTA_COMMON_HEADERS} <pqxx/pqxx>)

regatta_find_sources(sources ${CMAKE_CURRENT_SOURCE_DIR})
list(REMOVE_ITEM sources ${store} ${CMAKE_CURRENT_SOURCE_DIR}/main.cc)
add_library(regatta_server STATIC ${sources})
regatta_unity_build(regatta_server 6)
regatta_embed(TARGET regatta_server FUNCTION RentalScripts HEADER server/rentals/setup_script.h
              GLOB ${CMAKE_CURRENT_SOURCE_DIR}/rentals/scripts/*.sh)
# Optimising Asio's and Beast's templates takes most of a minute, and a scrape spends no time in them.
set_source_files_properties(http/web_server.cc PROPERTIES COMPILE_OPTIONS "-O0;-U_FORTIFY_SOURCE" SKIP_PRECOMPILE_HEADERS ON)
target_link_libraries(regatta_server PUBLIC
  regatta_store regatta_html regatta_rpc regatta_spec Boost::headers gRPC::grpc++_reflection health_proto
  CURL::libcurl OpenSSL::SSL prometheus-cpp::core spdlog::spdlog)
target_precompile_headers(regatta_server PRIVATE ${REGATTA_COMMON_HEADERS}
  <boost/asio/post.hpp> <boost/asio/strand.hpp> <boost/asio/thread_pool.hpp> <grpcpp/grpcpp.h> <spdlog/spdlog.h>)

add_executable(regatta-server main.cc)
target_link_libraries(regatta-server PRIVATE regatta_server)
