# Logic with no I/O.
add_library(regatta_core STATIC
  access.cc
  archive.cc
  archive_json.cc
  command.cc
  compare/bound.cc
  compare/compare.cc
  compare/conclusion.cc
  compare/entrant.cc
  compare/pivot.cc
  compare/ranking.cc
  contest.cc
  cost.cc
  cron.cc
  delimited.cc
  devices.cc
  digest.cc
  durations.cc
  flags.cc
  gangs.cc
  gemm_share.cc
  ignore_rules.cc
  interval.cc
  labels.cc
  logs/command_log.cc
  logs/fallback_watch.cc
  logs/hf_trainer.cc
  logs/keras.cc
  logs/line_splitter.cc
  logs/loadgen_summary.cc
  logs/log_parser.cc
  logs/mlperf.cc
  logs/mlperf_log.cc
  logs/pattern.cc
  logs/tf_cnn.cc
  logs/tqdm.cc
  logs/values.cc
  logs/yolov5.cc
  manifest.cc
  metrics.cc
  newer_choices.cc
  own_code.cc
  parameter.cc
  params.cc
  plan.cc
  price.cc
  quantity.cc
  ranks.cc
  run_state.cc
  runtimes.cc
  schedule.cc
  selector.cc
  stopping.cc
  suggest.cc
  summary.cc
  sweep.cc
  telemetry/curve.cc
  telemetry/doubts.cc
  telemetry/recorder.cc
  telemetry/usage.cc
  throttle.cc
  verdict.cc
  watch/detector.cc
  watch/differences.cc
  watch/outliers.cc
  watch/readings.cc
  watch/robust.cc)
regatta_unity_build(regatta_core 9)
target_link_libraries(regatta_core PUBLIC regatta_proto fmt::fmt re2::re2 utf8_range::utf8_validity
                      PRIVATE Boost::headers nlohmann_json::nlohmann_json OpenSSL::Crypto)
target_compile_definitions(regatta_core PUBLIC REGATTA_VERSION="${PROJECT_VERSION}")

# What most files beyond the runner include.
set(REGATTA_COMMON_HEADERS
  <algorithm> <chrono> <filesystem> <fmt/format.h> <fmt/ranges.h> <google/protobuf/map_field.h>
  <google/protobuf/duration.pb.h> <google/protobuf/timestamp.pb.h> CACHE INTERNAL "")
target_precompile_headers(regatta_core PRIVATE ${REGATTA_COMMON_HEADERS})
