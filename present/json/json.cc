#include "present/json/json.h"

#include <absl/strings/ascii.h>
#include <absl/strings/strip.h>
#include <fmt/format.h>

#include "core/metrics/distributions.h"
#include "core/metrics/values.h"
#include "core/plan/runtimes.h"
#include "core/telemetry/curve.h"
#include "core/types/params.h"
#include "core/types/run_state.h"
#include "present/json/health_json.h"
#include "present/json/json_parts.h"
#include "present/json/rental_json.h"
#include "present/text/job_view.h"
#include "spec/benchmark_text.h"

namespace regatta {
namespace {

Json EpochJson(const v1::Epoch& epoch) {
  Json json = {{"epoch", epoch.number()}, {"seconds", epoch.seconds()}};
  json.update(Object(epoch.scores()));
  return json;
}

Json StepsJson(const v1::Steps& steps) {
  Json json = {{"warmup", steps.warmup()},
               {"pooled", steps.pooled()},
               {"seconds", Array(steps.seconds())},
               {"work", Array(steps.work())},
               {"latencies", Array(steps.latencies())}};
  const auto samples_json = [](const v1::Distribution& each) {
    return Json{{"unit", each.unit()}, {"samples", Array(each.samples())}};
  };
  if (!steps.distributions().empty()) json["distributions"] = Object(steps.distributions(), samples_json);
  return json;
}

Json DistributionJson(const std::string& name, const v1::Result& result) {
  const v1::DistributionSummary& summary = result.distributions().at(name);
  Json json = {{"unit", summary.unit()},
               {"count", summary.count()},
               {"mean", summary.mean()},
               {"min", summary.min()},
               {"max", summary.max()}};
  for (const int percent : kPercentiles)
    json[fmt::format("p{}", percent)] = OrNull(ValueOf(result.metrics(), PercentileName(name, percent)));
  return json;
}

Json TelemetryJson(const v1::Telemetry& telemetry) {
  // A float as a double would show digits that it never had.
  const auto tidy = [](float value) { return std::stod(fmt::to_string(value)); };
  const auto phase_json = [&](const v1::Telemetry::Phase& phase) {
    return Json{{"name", phase.name()}, {"seconds", tidy(phase.seconds())}};
  };
  const auto curve_json = [&](const TelemetryCurve& curve) {
    return Json{{"device", curve.device()},
                {"metric", curve.metric()},
                {"unit", curve.unit()},
                {"seconds", Array(curve.seconds(), tidy)},
                {"samples", Array(curve.samples(), tidy)}};
  };
  return {{"started_at", TimeJson(telemetry.started_at())},
          {"pooled_samples", telemetry.pooled_samples()},
          {"phases", Array(telemetry.phases(), phase_json)},
          {"series", Array(telemetry.series(), curve_json)}};
}

Json DeviceUseJson(const v1::DeviceUse& use) {
  return {{"name", use.name()},
          {"id", If(!use.id().empty(), use.id())},
          {"model", use.model()},
          {"metrics", Object(use.metrics(), MetricJson)}};
}

Json AttemptJson(const v1::Attempt& attempt) {
  return {{"attempt", attempt.number()},
          {"machine", attempt.machine()},
          {"started_at", TimeJson(attempt.started_at())},
          {"finished_at", TimeJson(attempt.finished_at())},
          {"reason", If(!attempt.reason().empty(), attempt.reason())},
          {"spend", If(attempt.has_spend(), attempt.spend())}};
}

Json VerdictJson(const v1::Run& run) {
  const v1::Verdict& verdict = run.result().verdict();
  const auto side = [](const v1::Task& task) {
    return Json{{"params", Object(task.params())}, {"device", If(!task.device().empty(), task.device())}};
  };
  const auto pair = [](const v1::Verdict::Pair& each) { return Json{{"a", each.a()}, {"b", each.b()}}; };
  return {{"verdict", verdict.answer()},          {"ratio", MetricJson(verdict.ratio())},
          {"margin", verdict.margin()},           {"a", side(run.task().contest().a())},
          {"b", side(run.task().contest().b())},  {"unit", verdict.unit()},
          {"pairs", Array(verdict.pairs(), pair)}};
}

void AddDistributionsAndFlagDetails(Json& json, const v1::Result& result) {
  for (const std::string& name : DistributionNames(result))
    json["distributions"][name] = DistributionJson(name, result);
  for (const v1::Flag& flag : result.flags())
    json["flag_details"][flag.name()] = {{"detail", flag.detail()}, {"remedy", flag.remedy()}};
}

Json LoadJson(const v1::Load& load) {
  Json json = {{"params", Object(load.params())},
               {"best", load.best()},
               {"limits", Object(load.limits())},
               {"within_limits", If(load.has_within_limits(), load.within_limits())},
               {"flags", Array(load.result().flags(), &v1::Flag::name)},
               {"metrics", Object(load.result().metrics(), MetricJson)}};
  AddDistributionsAndFlagDetails(json, load.result());
  return json;
}

Json RunJson(const v1::Run& run) {
  const v1::Result& result = run.result();
  Json json = {{"id", IdJson(run.id())},
               {"job", IdJson(run.job_id())},
               {"workload", run.task().workload()},
               {"machine", If(!run.machine().empty(), run.machine())},
               {"device", If(!run.task().device().empty(), run.task().device())},
               {"state", StateName(run.state())},
               {"attempts", run.attempts_size()},
               {"repeat", run.repeat()},
               {"params", Object(run.task().params())},
               {"environment", Object(result.environment())},
               {"flags", Array(result.flags(), &v1::Flag::name)},
               {"metrics", Object(result.metrics(), MetricJson)},
               {"devices", Array(result.devices(), DeviceUseJson)},
               {"assumptions", Array(result.assumptions())},
               {"epochs", Array(run.has_result() ? result.epochs() : run.epochs(), EpochJson)},
               {"history", Array(run.attempts(), AttemptJson)}};
  if (!run.reason().empty()) json.update({{"reason", run.reason()}, {"message", run.message()}});
  if (!run.imported_from().empty()) json["imported_from"] = run.imported_from();
  if (run.gang() > 0) json.update({{"gang", run.gang()}, {"node", run.node()}});
  if (result.has_verdict()) json.update(VerdictJson(run));
  if (!result.verdict().metric().empty()) json["metric"] = result.verdict().metric();
  AddCharge(json, result);
  AddDistributionsAndFlagDetails(json, result);
  if (result.has_health()) json["health"] = HealthJson(HealthOfRuns({&run, 1}));
  if (!result.loads().empty()) json["loads"] = Array(result.loads(), LoadJson);
  for (const v1::CostCentre& centre : result.cost_centres()) {
    json["cost_centres"].push_back(
        {{"name", centre.name()}, {"seconds", centre.seconds()}, {"share", centre.share()}});
  }
  for (const v1::Candidate& candidate : result.candidates()) {
    json["candidates"].push_back({{"name", candidate.name()},
                                  {"rate", If(candidate.has_rate(), candidate.rate())},
                                  {"unit", If(candidate.has_rate(), candidate.unit())},
                                  {"note", If(!candidate.note().empty(), candidate.note())},
                                  {"chosen", candidate.name() == Lookup(result.environment(), "tuned_as")}});
  }
  if (run.state() == v1::RUN_STATE_RUNNING) {
    const v1::Progress& progress = run.attempts().rbegin()->progress();
    json["progress"] = {{"phase", progress.phase()},
                        {"fraction", If(progress.has_fraction(), progress.fraction())},
                        {"note", progress.note()}};
  }
  return json;
}

Json SummaryJson(const v1::Job& job) {
  if (job.id() == 0) return {{"job", nullptr}};
  const v1::Job::Counts& counts = job.counts();
  return {{"job", IdJson(job.id())},
          {"state", StateName(JobState(job))},
          {"description", DescribeSpec(job.spec())},
          {"name", If(!job.annotations().name().empty(), job.annotations().name())},
          {"note", If(!job.annotations().note().empty(), job.annotations().note())},
          {"tags", Object(job.annotations().tags())},
          {"raw_data_pruned_at", TimeJson(job.raw_data_pruned_at())},
          {"submitted_by", If(!job.submitted_by().empty(), job.submitted_by())},
          {"submitted_at", TimeJson(job.submitted_at())},
          {"spend", If(job.has_spend(), job.spend())},
          {"rentals", Array(job.rentals(), RentalJson)},
          {"counts",
           {{"queued", counts.queued()},
            {"running", counts.running()},
            {"succeeded", counts.succeeded()},
            {"failed", counts.failed()},
            {"cancelled", counts.cancelled()},
            {"skipped", counts.skipped()}}}};
}

Json AgentJson(const v1::Agent& agent) {
  const auto device_json = [](const v1::Device& device) {
    return Json{{"name", device.name()},
                {"id", If(!device.id().empty(), device.id())},
                {"model", device.model()},
                {"memory", If(device.memory() > 0, device.memory())}};
  };
  Json readings = Json::object();
  for (const v1::AgentState::Reading& reading : agent.state().readings()) {
    if (agent.online())
      readings[reading.device()][reading.metric()] = {{"value", reading.value()}, {"unit", reading.unit()}};
  }
  return {{"id", agent.id()},
          {"name", agent.name()},
          {"ephemeral", agent.ephemeral()},
          {"online", agent.online()},
          {"run", IdJson(agent.run_id())},
          {"labels", Object(agent.labels())},
          {"devices", KindsOf(agent)},
          {"accelerators", Array(agent.devices(), device_json)},
          {"holding_back", If(!agent.state().holding_back().empty(), agent.state().holding_back())},
          {"drained", Object(agent.drained())},
          {"secrets", Array(agent.secrets())},
          {"readings", readings},
          {"runtime", If(!VersionsOf(agent).empty(), VersionsOf(agent))},
          {"runtimes", Array(agent.runtimes(), &v1::Runtime::name)},
          {"version", agent.version()},
          {"last_seen_at", TimeJson(agent.last_seen_at())}};
}

Json ParameterJson(const v1::Parameter& parameter) {
  return {
      {"name", parameter.name()},
      {"type", absl::AsciiStrToLower(absl::StripPrefix(v1::Parameter::Type_Name(parameter.type()), "TYPE_"))},
      {"description", parameter.description()},
      {"default", If(parameter.has_default_value(), parameter.default_value())},
      {"choices", Array(parameter.choices())},
      {"minimum", If(parameter.has_minimum(), parameter.minimum())},
      {"maximum", If(parameter.has_maximum(), parameter.maximum())}};
}

Json WorkloadJson(const v1::Workload& workload) {
  const auto metric_json = [](const v1::MetricInfo& metric) -> Json {
    return {{"name", metric.name()}, {"unit", metric.unit()}, {"description", metric.description()}};
  };
  return {{"name", workload.name()},
          {"summary", workload.summary()},
          {"parameters", Array(workload.parameters(), ParameterJson)},
          {"metrics", Array(workload.metrics(), metric_json)}};
}

Json RunsWithRawData(std::span<const v1::Run> runs, const RawData& raw_data) {
  return Array(runs, [&](const v1::Run& run) {
    Json each = RunJson(run);
    if (const auto found = raw_data.steps.find({run.id()}); found != raw_data.steps.end())
      each["steps"] = StepsJson(found->second);
    if (const auto found = raw_data.telemetry.find({run.id()}); found != raw_data.telemetry.end())
      each["telemetry"] = TelemetryJson(found->second);
    return each;
  });
}

}  // namespace

std::string JobJson(const v1::Job& job, std::span<const v1::Run> runs, const RawData& raw_data) {
  Json json = SummaryJson(job);
  json["runs"] = RunsWithRawData(runs, raw_data);
  return Dump(json);
}

std::string RunsJson(std::span<const v1::Run> runs, const RawData& raw_data) {
  return Dump(RunsWithRawData(runs, raw_data));
}

std::string PageLinkJson(const std::string& url, const std::string& sign_in_url) {
  return Dump({{"url", url}, {"sign_in_url", sign_in_url}});
}

std::string AbRunJson(const v1::Run& run, bool gate_tripped) {
  Json json = {{"job", IdJson(run.job_id())},
               {"verdict", nullptr},
               {"ratio", nullptr},
               {"gate_tripped", gate_tripped}};
  json.update(RunJson(run));
  return Dump(json);
}

std::string PricesJson(std::span<const v1::Price> prices) {
  return Dump({{"prices", Array(prices, PriceJson)}});
}

std::string FileJson(const std::string& file) { return Dump({{"file", file}}); }

std::string JobSummaryJson(const v1::Job& job) { return Dump(SummaryJson(job)); }

std::string JobsJson(std::span<const v1::Job> jobs) { return Dump({{"jobs", Array(jobs, SummaryJson)}}); }

std::string AgentsJson(std::span<const v1::Agent> agents) {
  return Dump({{"agents", Array(agents, AgentJson)}});
}

std::string WorkloadsJson(std::span<const v1::Workload> workloads) {
  return Dump({{"workloads", Array(workloads, WorkloadJson)}});
}

std::string ErrorJson(std::string_view message) { return Dump({{"error", message}}); }

std::string LogsJson(JobId job, const Logs& logs) {
  const auto log_json = [](const Logs::value_type& entry) -> Json {
    const auto& [attempt, log] = entry;
    return {{"run", IdJson(attempt.first.value)},
            {"attempt", attempt.second},
            {"machine", log.machine},
            {"text", log.bytes}};
  };
  return Dump({{"job", IdJson(job.value)}, {"logs", Array(logs, log_json)}});
}

}  // namespace regatta
