#pragma once

#include <deque>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "agent/attempt/activity.h"

namespace regatta {

// Measures for a health check. Each device gets a runner of its own, all at once, so that one which crashes
// or hangs is known and spoils no other. Then one runner times the links between those that came through. The
// result's report has values, and a check for each device whose runner failed.
class HealthRun final : public Activity {
 public:
  HealthRun(const AttemptContext& context, v1::Task task, Handlers handlers);

  void Stop(v1::Outcome outcome) override;

 private:
  void StartNext();
  void Start(const std::string& name, const v1::Task& task);
  void OnEnd(const std::string& name, const v1::Outcome& outcome);
  void TakeDevice(const v1::Outcome& outcome, v1::DeviceHealth& device);
  void TakeLinks(const v1::Outcome& outcome);

  AttemptContext context_;
  v1::Task task_;
  Handlers handlers_;
  v1::Result result_;
  std::deque<std::string> waiting_;                          // Devices.
  std::map<std::string, std::unique_ptr<Process>> running_;  // By device, or `links`.
  std::vector<v1::DeviceHealth*> linked_;  // In the order in which the links' runner sees them.
  bool links_are_due_ = false;
  std::unique_ptr<Timer> timer_;
  std::optional<v1::Outcome> stopped_;
};

}  // namespace regatta
