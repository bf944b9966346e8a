# The domain's types are apart from the services, so that `core` can use them without gRPC.
set(out ${CMAKE_BINARY_DIR}/generated)
add_custom_target(generated)

function(regatta_protos target package)
  file(GLOB all_protos ${CMAKE_CURRENT_SOURCE_DIR}/${package}/*.proto)
  set(sources "")
  foreach(name IN LISTS ARGN)
    set(stem ${out}/${package}/${name})
    set(outputs ${stem}.pb.cc ${stem}.pb.h)
    set(grpc "")
    if(name MATCHES "_service$")
      list(APPEND outputs ${stem}.grpc.pb.cc ${stem}.grpc.pb.h)
      set(grpc --grpc_out=${out} --plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>)
    endif()
    add_custom_command(OUTPUT ${outputs} DEPENDS ${all_protos} COMMENT "Compiling ${name}.proto"
      COMMAND protobuf::protoc -I${CMAKE_CURRENT_SOURCE_DIR} --cpp_out=${out} ${grpc} ${package}/${name}.proto)
    list(APPEND sources ${outputs})
  endforeach()
  add_custom_target(${target}_sources DEPENDS ${sources})
  add_dependencies(generated ${target}_sources)
  add_library(${target} STATIC ${sources})
  add_dependencies(${target} ${target}_sources)
  target_include_directories(${target} SYSTEM PUBLIC ${out})
  target_compile_options(${target} PRIVATE -w -O1)
endfunction()

regatta_protos(regatta_proto regatta/v1 access advice agent archive comparison event finding health history job manifest price
               rental result run schedule telemetry webhook workload)
target_link_libraries(regatta_proto PUBLIC protobuf::libprotobuf)
target_precompile_headers(regatta_proto PRIVATE
  <google/protobuf/descriptor.h> <google/protobuf/generated_message_tctable_impl.h> <google/protobuf/map_field.h>
  <google/protobuf/wire_format.h>)

regatta_protos(regatta_services regatta/v1 access_service agent_service file_service finding_service fleet_service
               housekeeping_service job_service rental_service result_service schedule_service webhook_service)
target_link_libraries(regatta_services PUBLIC regatta_proto gRPC::grpc++)
target_precompile_headers(regatta_services PRIVATE <grpcpp/grpcpp.h> <grpcpp/impl/proto_utils.h>)

regatta_protos(tpu_proto tpu metrics_service)
target_link_libraries(tpu_proto PUBLIC protobuf::libprotobuf gRPC::grpc++)

regatta_protos(health_proto grpc/health/v1 health)
target_link_libraries(health_proto PUBLIC protobuf::libprotobuf)

if(CMAKE_CXX_FLAGS MATCHES sanitize=thread)
  target_sources(regatta_services PRIVATE ../tests/support/tsan_mutex.cc)
  target_sources(tpu_proto PRIVATE ../tests/support/tsan_mutex.cc)
endif()
