#pragma once

#include <optional>
#include <string>

#include "base/standard/load.h"
#include "regatta/v1/event.pb.h"
#include "system/descriptor.h"

namespace regatta::loadgen {

// Writes events to the path in REGATTA_EVENTS or, without one, to standard output.
class EventWriter {
 public:
  EventWriter();

  void Progress(const std::string& phase, std::optional<double> fraction = {}, const std::string& note = "");
  void Environment(const std::string& name, const std::string& value);
  void Metric(const LoadMetric& metric);
  void Flag(const LoadFlag& flag);
  void Assumption(const std::string& sentence);
  void Load(const LoadReport& report);
  void Fail(std::string_view reason, std::string_view message);

 private:
  void Write(const v1::Event& event);

  Descriptor out_;
};

}  // namespace regatta::loadgen
