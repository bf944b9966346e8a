#include "runner/harness/events.h"

#include <nlohmann/json.hpp>

#include <array>
#include <cmath>

#include "runner/harness/failure.h"

namespace regatta::runner {
namespace {

using nlohmann::json;

void Write(std::ostream& out, const json& event) {
  // A message may quote a file's name, which need not be UTF-8.
  out << event.dump(-1, ' ', false, json::error_handler_t::replace) + "\n" << std::flush;
}

// JSON would spell it null, which reads as zero.
void RequireFinite(const std::string& name, double value) {
  if (!std::isfinite(value)) throw Failure(kDiverged, name, " is not finite");
}

template <typename Value>
json OrNull(const std::optional<Value>& value) {
  return value ? json(*value) : json();
}

std::vector<double> Join(std::vector<double> first, const std::vector<double>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

json ToJson(const Description& workload) {
  constexpr std::array kTypes = {"TYPE_INTEGER", "TYPE_NUMBER", "TYPE_CHOICE", "TYPE_TEXT", "TYPE_PATH"};
  json described = {{"name", workload.name}, {"summary", workload.summary}};
  for (const Parameter& parameter : workload.parameters) {
    described["parameters"].push_back({{"name", parameter.name},
                                       {"type", kTypes.at(static_cast<std::size_t>(parameter.type))},
                                       {"description", parameter.description},
                                       {"default_value", OrNull(parameter.default_value)},
                                       {"choices", parameter.choices},
                                       {"minimum", OrNull(parameter.minimum)},
                                       {"maximum", OrNull(parameter.maximum)}});
  }
  for (const MetricInfo& metric : workload.metrics) {
    described["metrics"].push_back({{"name", metric.name},
                                    {"unit", metric.unit},
                                    {"description", metric.description},
                                    {"per_epoch", metric.per_epoch},
                                    {"needs", metric.needs}});
  }
  return described;
}

}  // namespace

void Events::Progress(const std::string& phase, std::optional<double> fraction, const std::string& note) {
  Write(out_, {{"progress", {{"phase", phase}, {"fraction", OrNull(fraction)}, {"note", note}}}});
}

void Events::Environment(const std::string& name, const std::string& value) {
  Write(out_, {{"environment", {{name, value}}}});
}

void Events::Metric(const std::string& name, double value, const std::string& unit,
                    const std::string& projected_for) {
  RequireFinite(name, value);
  Write(out_, {{"metrics", {{name, {{"value", value}, {"unit", unit}, {"projected_for", projected_for}}}}}});
}

void Events::Metric(const std::string& name, const Estimate& estimate, const std::string& unit) {
  RequireFinite(name, estimate.value);
  json metric = {{"value", estimate.value}, {"unit", unit}};
  if (estimate.margin) {
    metric["low"] = std::max(estimate.value - *estimate.margin, 0.0);
    metric["high"] = estimate.value + *estimate.margin;
  }
  Write(out_, {{"metrics", {{name, metric}}}});
}

void Events::Times(const std::string& name, const std::vector<double>& seconds) {
  Write(out_, {{"distributions", {{name, {{"unit", "s"}, {"samples", seconds}}}}}});
}

void Events::Load(const LoadReport& report) {
  for (const auto& [name, seconds] : report.times) Times(name, seconds);
  json load = {
      {"params", report.params}, {"within_limits", OrNull(report.within_limits)}, {"best", report.best}};
  for (const LoadMetric& metric : report.metrics) {
    RequireFinite(metric.name, metric.value);
    load["result"]["metrics"][metric.name] = {{"value", metric.value}, {"unit", metric.unit}};
  }
  for (const LoadFlag& flag : report.flags)
    load["result"]["flags"].push_back(
        {{"name", flag.name}, {"detail", flag.detail}, {"remedy", flag.remedy}});
  for (const LatencyLimit& limit : report.limits) load["limits"][limit.metric()] = limit.seconds;
  Write(out_, {{"load", load}});
}

void Events::CostCentre(const std::string& name, Seconds per_step, double share) {
  Write(out_, {{"cost_centre", {{"name", name}, {"seconds", per_step.count()}, {"share", share}}}});
}

void Events::Epoch(std::int64_t number, Seconds time, const Scores& scores) {
  for (const auto& [name, score] : scores) RequireFinite(name, score);
  Write(out_, {{"epoch", {{"number", number}, {"seconds", time.count()}, {"scores", scores}}}});
}

void Events::Assumptions(const std::vector<std::string>& sentences) {
  for (const std::string& sentence : sentences) Write(out_, {{"assumption", sentence}});
}

void Events::Flag(const std::string& name, const std::string& detail, const std::string& remedy) {
  Write(out_, {{"flag", {{"name", name}, {"detail", detail}, {"remedy", remedy}}}});
}

void Events::Steps(const std::string& unit, const StepLog& warmup, const StepLog& measured, bool pooled) {
  Write(out_, {{"steps",
                {{"unit", unit},
                 {"warmup", warmup.seconds().size()},
                 {"pooled", pooled || measured.pooled()},
                 {"seconds", Join(warmup.seconds(), measured.seconds())},
                 {"work", Join(warmup.work(), measured.work())}}}});
}

void Events::Latencies(const std::vector<double>& seconds) {
  Write(out_, {{"steps", {{"latencies", seconds}}}});
}

void Events::Candidate(const std::string& name, std::optional<double> rate, const std::string& unit,
                       const std::string& note) {
  Write(out_, {{"candidate", {{"name", name}, {"rate", OrNull(rate)}, {"unit", unit}, {"note", note}}}});
}

void Events::Outputs(const std::vector<Output>& outputs) {
  for (const auto& [name, values, tolerance] : outputs) {
    for (const double value : values) RequireFinite(name, value);
    Write(out_, {{"output", {{"name", name}, {"values", values}, {"tolerance", tolerance}}}});
  }
}

void Events::AwaitTurn() { Write(out_, {{"awaits_turn", true}}); }

void Events::Fail(const std::string& reason, const std::string& message) {
  Write(out_, {{"failure", {{"reason", reason}, {"message", message}}}});
}

void Events::Runtime(const std::string& version, const std::vector<std::string>& devices, bool hosted,
                     const std::vector<Description>& workloads) {
  json runtime = {{"version", version}, {"devices", devices}, {"hosted", hosted}};
  for (const Description& workload : workloads) runtime["workloads"].push_back(ToJson(workload));
  Write(out_, runtime);
}

}  // namespace regatta::runner
