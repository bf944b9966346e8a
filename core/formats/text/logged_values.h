#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "regatta/v1/result.pb.h"

namespace regatta {

// The number that is all of `part`, which lies within `line`. Absent unless it is finite, and the text around
// it shows that it is not a piece of something longer, as in `1,024`, `3e-5`, `1m30s` or `0.55642021-11-15`.
// `1.2k` is 1200.
std::optional<double> WholeNumber(std::string_view line, std::string_view part);

// Flags the result for lacking a metric, and says why.
void FlagMissing(v1::Result& result, std::string_view name, std::string_view why);

// The last value that a log gave for each name.
class LoggedValues {
 public:
  // Parses `part` as the name's value. If it is malformed, the name has no value: an earlier one would be out
  // of date.
  void Take(const std::string& name, std::string_view line, std::string_view part);
  void Set(const std::string& name, double value);
  std::optional<double> Get(const std::string& name) const;

  // Those that are numbers.
  std::map<std::string, double> Numbers() const;
  // Adds each value as a metric in its usual unit, or a flag if it was malformed.
  void Report(v1::Result& result, std::string_view throughput_unit = "") const;

 private:
  std::map<std::string, std::optional<double>> values_;
  std::map<std::string, std::string> bad_;
};

// Of a metric that a log gives no unit for. An accuracy above 1 is not a fraction, and has none.
std::string UsualUnit(std::string_view name, double value);

// Says so if the log had several runs. They are never pooled.
void NoteRuns(v1::Result& result, int runs);

// Adds an epoch, and keeps `epoch_time` the mean of those so far.
void AddEpoch(v1::Result& result, int number, double seconds, const LoggedValues& scores);

}  // namespace regatta
