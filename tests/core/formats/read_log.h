#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/formats/command_log.h"
#include "core/metrics/values.h"
#include "tests/support/messages.h"

namespace regatta {

// Fed one byte at a time.
inline v1::Result ReadLog(const v1::Command& command, std::string_view output) {
  CommandLog log(command);
  for (const char& byte : output) log.Read({&byte, 1});
  return log.Finish();
}

inline v1::Result Parse(const std::string& format, std::string_view output) {
  return ReadLog(FromText<v1::Command>("parse: '" + format + "'"), output);
}

inline v1::Result Match(const std::string& name, const std::string& regex, std::string_view output,
                        const std::string& unit = "") {
  v1::Command command;
  v1::MetricPattern& pattern = *command.add_metrics();
  pattern.set_name(name);
  pattern.set_regex(regex);
  pattern.set_unit(unit);
  return ReadLog(command, output);
}

inline std::optional<double> Value(const v1::Result& result, const std::string& name) {
  return ValueOf(result.metrics(), name);
}

}  // namespace regatta
