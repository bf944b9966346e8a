#pragma once

#include <map>
#include <string>
#include <string_view>

#include "regatta/v1/result.pb.h"

namespace regatta {

// Reads the "NAME : VALUE" lines with which MLPerf's LoadGen sums an inference run up. The first of a name
// counts.
class LoadgenSummary {
 public:
  // An error about the line begins with `place`.
  void Read(std::string_view line, const std::string& place);

  // The value of a name in small letters, such as `scenario`. Empty if it never came.
  std::string Fact(const std::string& name) const;

  // Throws unless it was the summary of a performance run.
  void Finish(v1::Result& result) const;

 private:
  // Does nothing if the line is absent, or the result has the metric.
  void Take(const std::string& name, v1::Result& result, const std::string& metric,
            std::string_view unit) const;

  std::map<std::string, std::pair<std::string, std::string>> lines_;  // Each value, and its place.
};

}  // namespace regatta
