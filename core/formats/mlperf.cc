#include "base/error.h"
#include "core/formats/loadgen_summary.h"
#include "core/formats/log_parser.h"
#include "core/formats/mlperf_log.h"
#include "core/formats/text/logged_values.h"

namespace regatta {
namespace {

// A training run's MLLOG lines, or an inference run's summary.
class MlperfParser final : public LogParser {
 public:
  void Read(std::string_view line, bool /*final*/) override {
    inference_.Read(line, "LoadGen's summary");
    try {
      training_.Read(line);
    } catch (const Error& error) {
      if (fault_.empty()) fault_ = error.what();
    }
  }

  void Finish(v1::Result& result) const override {
    const bool trained = inference_.Fact("scenario").empty();
    v1::Result found;
    try {
      if (!fault_.empty()) throw Invalid("{}", fault_);
      trained ? training_.Finish(found) : inference_.Finish(found);
    } catch (const Error& error) {
      FlagMissing(result, trained ? "time_to_target" : "throughput",
                  fmt::format("could not be read: {}", error.what()));
      return;
    }
    found.mutable_metrics()->erase(
        "total_time");  // The command's own includes the set-up that MLPerf leaves out.
    result.MergeFrom(found);
  }

 private:
  MlperfLog training_;
  LoadgenSummary inference_;
  std::string fault_;
};

}  // namespace

std::unique_ptr<LogParser> MakeMlperfParser() { return std::make_unique<MlperfParser>(); }

}  // namespace regatta
