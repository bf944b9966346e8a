#include <re2/re2.h>

#include "core/formats/common/format.h"
#include "core/formats/text/logged_values.h"

namespace regatta {
namespace {

// TensorFlow's tf_cnn_benchmarks. A step's line has a running rate, which is not the result.
class TfCnnParser final : public LogParser {
 public:
  void Read(std::string_view line, bool /*final*/) override {
    static const RE2 kTotal(R"(total images/sec: (\S+))");
    static const RE2 kStep(R"(images/sec: .*\(jitter = \S+\)\s+(\S+))");
    std::string_view value;
    if (RE2::PartialMatch(line, kStep, &value)) values_.Take("loss", line, value);
    if (!RE2::PartialMatch(line, kTotal, &value)) return;
    values_.Take("throughput", line, value);
    ++runs_;
  }

  void Finish(v1::Result& result) const override {
    values_.Report(result, "images/s");
    NoteRuns(result, runs_);
    if (runs_ == 0) FlagMissing(result, "throughput", "never appeared: no line has 'total images/sec'");
  }

 private:
  LoggedValues values_;
  int runs_ = 0;
};

const Registration<Format> kTfCnn({.name = "tf-cnn", .order = 40, .make_parser = MakeParser<TfCnnParser>});

}  // namespace
}  // namespace regatta
