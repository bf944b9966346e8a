#pragma once

#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "base/standard/interval.h"
#include "base/standard/load.h"
#include "runner/harness/description.h"
#include "runner/harness/step_log.h"
#include "runner/harness/workload.h"

namespace regatta::runner {

// Writes the event protocol of event.proto, one flushed line a call.
class Events {
 public:
  explicit Events(std::ostream& out) : out_(out) {}

  void Progress(const std::string& phase, std::optional<double> fraction = {}, const std::string& note = "");
  void Environment(const std::string& name, const std::string& value);
  void Metric(const std::string& name, double value, const std::string& unit,
              const std::string& projected_for = "");
  void Metric(const std::string& name, const Estimate& estimate, const std::string& unit);
  // A distribution of times, in seconds.
  void Times(const std::string& name, const std::vector<double>& seconds);
  void Load(const LoadReport& report);
  void CostCentre(const std::string& name, Seconds per_step, double share);
  void Epoch(std::int64_t number, Seconds time, const Scores& scores);
  void Assumptions(const std::vector<std::string>& sentences);
  void Flag(const std::string& name, const std::string& detail, const std::string& remedy);
  void Steps(const std::string& unit, const StepLog& warmup, const StepLog& measured, bool pooled);
  void Latencies(const std::vector<double>& seconds);
  void Candidate(const std::string& name, std::optional<double> rate, const std::string& unit,
                 const std::string& note);
  void AwaitTurn();
  void Fail(const std::string& reason, const std::string& message);

  // Passes on a line that another runner wrote.
  void Forward(const std::string& line) { out_ << line + "\n" << std::flush; }
  // Only a trial of `mode=tuned` writes this, and only the runner that started it reads it.
  void Outputs(const std::vector<Output>& outputs);

  // The answer to `describe`: a Runtime of workload.proto.
  void Runtime(const std::string& version, const std::vector<std::string>& devices, bool hosted,
               const std::vector<Description>& workloads);

 private:
  std::ostream& out_;
};

}  // namespace regatta::runner
