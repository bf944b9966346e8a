# Logic with no I/O.
add_library(regatta_core STATIC
  compare.cc
  durations.cc
  flags.cc
  interval.cc
  labels.cc
  parameter.cc
  plan.cc
  run_state.cc
  selector.cc
  stopping.cc
  suggest.cc
  summary.cc
  sweep.cc)
target_link_libraries(regatta_core PUBLIC regatta_proto fmt::fmt)
target_compile_definitions(regatta_core PUBLIC REGATTA_VERSION="${PROJECT_VERSION}")

# What most files beyond the runner include.
set(REGATTA_COMMON_HEADERS
  <algorithm> <chrono> <filesystem> <fmt/format.h> <fmt/ranges.h> <google/protobuf/map_field.h>
  <google/protobuf/duration.pb.h> <google/protobuf/timestamp.pb.h> CACHE INTERNAL "")
target_precompile_headers(regatta_core PRIVATE ${REGATTA_COMMON_HEADERS})
