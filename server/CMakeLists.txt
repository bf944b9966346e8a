# All SQL is in store/, and only this target links libpq and libpqxx.
find_package(PostgreSQL REQUIRED)
add_library(regatta_store STATIC
  store/agents.cc
  store/audit.cc
  store/authority.cc
  store/census.cc
  store/connect.cc
  store/connection.cc
  store/credentials.cc
  store/database.cc
  store/departures.cc
  store/findings.cc
  store/gangs.cc
  store/imports.cc
  store/jobs.cc
  store/leases.cc
  store/listener.cc
  store/logs.cc
  store/migrate.cc
  store/pooler.cc
  store/prices.cc
  store/reader.cc
  store/roster.cc
  store/runs.cc
  store/schedules.cc
  store/series.cc
  store/settlements.cc
  store/telemetry.cc
  store/ticks.cc
  store/transaction.cc
  store/uploads.cc)
regatta_unity_build(regatta_store 5)
regatta_embed(TARGET regatta_store FUNCTION Migrations HEADER server/store/migrate.h
              GLOB ${PROJECT_SOURCE_DIR}/migrations/*.sql)
target_link_libraries(regatta_store PUBLIC regatta_core PRIVATE libpqxx::pqxx PostgreSQL::PostgreSQL)
target_precompile_headers(regatta_store PRIVATE ${REGATTA_COMMON_HEADERS} <pqxx/pqxx>)

add_executable(regatta-server
  access_service.cc
  agent_session.cc
  backend.cc
  caller.cc
  duty.cc
  file_service.cc
  finding_service.cc
  fleet_metrics.cc
  fleet_service.cc
  identity.cc
  job_service.cc
  main.cc
  metrics.cc
  reaper.cc
  result_service.cc
  schedule_service.cc
  server.cc
  switchboard.cc
  web.cc)
regatta_unity_build(regatta-server 4)
target_link_libraries(regatta-server PRIVATE
  regatta_store regatta_rpc regatta_spec Boost::headers gRPC::grpc++_reflection health_proto
  OpenSSL::SSL prometheus-cpp::core spdlog::spdlog)
target_precompile_headers(regatta-server PRIVATE ${REGATTA_COMMON_HEADERS}
  <boost/asio/post.hpp> <boost/asio/strand.hpp> <boost/asio/thread_pool.hpp> <grpcpp/grpcpp.h> <spdlog/spdlog.h>)
