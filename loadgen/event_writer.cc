#include "loadgen/event_writer.h"

#include <fcntl.h>
#include <google/protobuf/util/json_util.h>
#include <unistd.h>

#include <algorithm>

#include "base/printable.h"
#include "core/metrics/values.h"
#include "system/files.h"
#include "system/home.h"

namespace regatta::loadgen {

EventWriter::EventWriter() {
  const std::string path = EnvironmentVariable("REGATTA_EVENTS");
  out_ =
      path.empty() ? Descriptor(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)) : Open(path, O_WRONLY | O_APPEND);
}

void EventWriter::Write(const v1::Event& event) {
  std::string line;
  if (!google::protobuf::util::MessageToJsonString(event, &line, {.preserve_proto_field_names = true}).ok())
    throw Failed("an event cannot be written as JSON");
  WriteAll(out_, line + "\n");
}

void EventWriter::Progress(const std::string& phase, std::optional<double> fraction,
                           const std::string& note) {
  v1::Event event;
  event.mutable_progress()->set_phase(phase);
  event.mutable_progress()->set_note(note);
  if (fraction) event.mutable_progress()->set_fraction(*fraction);
  Write(event);
}

void EventWriter::Environment(const std::string& name, const std::string& value) {
  v1::Event event;
  (*event.mutable_environment())[name] = value;
  Write(event);
}

void EventWriter::Metric(const LoadMetric& metric) {
  v1::Event event;
  v1::Metric& written = (*event.mutable_metrics())[metric.name];
  written.set_value(metric.value);
  written.set_unit(metric.unit);
  Write(event);
}

void EventWriter::Flag(const LoadFlag& flag) {
  v1::Event event;
  event.mutable_flag()->set_name(flag.name);
  event.mutable_flag()->set_detail(flag.detail);
  event.mutable_flag()->set_remedy(flag.remedy);
  Write(event);
}

void EventWriter::Assumption(const std::string& sentence) {
  v1::Event event;
  event.set_assumption(sentence);
  Write(event);
}

void EventWriter::Load(const LoadReport& report) {
  for (const auto& [name, samples] : report.times) {
    v1::Event event;
    v1::Distribution& distribution = (*event.mutable_distributions())[name];
    distribution.set_unit("s");
    distribution.mutable_samples()->Assign(samples.begin(), samples.end());
    if (!samples.empty()) Write(event);
  }
  v1::Event event;
  v1::Load& load = *event.mutable_load();
  load.mutable_params()->insert(report.params.begin(), report.params.end());
  for (const LoadMetric& each : report.metrics)
    SetValue(*load.mutable_result(), each.name, each.value, each.unit);
  for (const LoadFlag& each : report.flags)
    AddFlag(*load.mutable_result(), each.name, each.detail, each.remedy);
  for (const LatencyLimit& each : report.limits) (*load.mutable_limits())[each.metric()] = each.seconds;
  if (report.within_limits) load.set_within_limits(*report.within_limits);
  load.set_best(report.best);
  Write(event);
}

void EventWriter::Fail(std::string_view reason, std::string_view message) {
  v1::Event event;
  event.mutable_failure()->set_reason(reason);
  event.mutable_failure()->set_message(Printable(message));
  Write(event);
}

}  // namespace regatta::loadgen
