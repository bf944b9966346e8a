#include "cli/render/json.h"

#include <absl/strings/ascii.h>
#include <absl/strings/strip.h>
#include <google/protobuf/util/time_util.h>

#include <nlohmann/json.hpp>

#include "cli/benchmark_text.h"
#include "cli/render/job_view.h"
#include "core/run_state.h"

namespace regatta {
namespace {

using Json = nlohmann::ordered_json;

// Logs need not be UTF-8. Escaping all but ASCII also keeps control characters away from a terminal.
std::string Dump(const Json& json) { return json.dump(2, ' ', true, Json::error_handler_t::replace) + "\n"; }

template <typename Value>
Json If(bool present, const Value& value) {
  return present ? Json(value) : Json();
}

template <typename Value>
Json OrNull(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

// Ids are strings, since not every reader of JSON holds 64 bits.
Json IdJson(std::int64_t id) { return If(id > 0, std::to_string(id)); }

Json TimeJson(const google::protobuf::Timestamp& time) {
  return If(time.seconds() != 0, google::protobuf::util::TimeUtil::ToString(time));
}

template <typename Range, typename Convert = std::identity>
Json Array(const Range& items, Convert convert = {}) {
  Json array = Json::array();
  for (const auto& item : items) array.push_back(std::invoke(convert, item));
  return array;
}

template <typename Value, typename Convert = std::identity>
Json Object(const google::protobuf::Map<std::string, Value>& map, Convert convert = {}) {
  Json object = Json::object();
  for (const auto& [key, value] : std::map<std::string, Value>(map.begin(), map.end()))
    object[key] = convert(value);
  return object;
}

Json MetricJson(const v1::Metric& metric) {
  Json json = {{"value", metric.value()}, {"unit", metric.unit()}};
  if (!metric.projected_for().empty()) json["projected_for"] = metric.projected_for();
  if (metric.has_low()) json["low"] = metric.low();
  if (metric.has_high()) json["high"] = metric.high();
  return json;
}

Json EpochJson(const v1::Epoch& epoch) {
  Json json = {{"epoch", epoch.number()}, {"seconds", epoch.seconds()}};
  json.update(Object(epoch.scores()));
  return json;
}

Json AttemptJson(const v1::Attempt& attempt) {
  return {{"attempt", attempt.number()},
          {"machine", attempt.machine()},
          {"started_at", TimeJson(attempt.started_at())},
          {"finished_at", TimeJson(attempt.finished_at())},
          {"reason", If(!attempt.reason().empty(), attempt.reason())}};
}

Json RunJson(const v1::Run& run) {
  const v1::Result& result = run.result();
  Json json = {{"id", IdJson(run.id())},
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
               {"epochs", Array(result.epochs(), EpochJson)},
               {"history", Array(run.attempts(), AttemptJson)}};
  if (!run.reason().empty()) json.update({{"reason", run.reason()}, {"message", run.message()}});
  for (const v1::CostCentre& centre : result.cost_centres()) {
    json["cost_centres"].push_back(
        {{"name", centre.name()}, {"seconds", centre.seconds()}, {"share", centre.share()}});
  }
  for (const v1::Flag& flag : result.flags()) {
    json["flag_details"][flag.name()] = {{"detail", flag.detail()}, {"remedy", flag.remedy()}};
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
          {"submitted_at", TimeJson(job.submitted_at())},
          {"counts",
           {{"queued", counts.queued()},
            {"running", counts.running()},
            {"succeeded", counts.succeeded()},
            {"failed", counts.failed()},
            {"cancelled", counts.cancelled()},
            {"skipped", counts.skipped()}}}};
}

Json RowJson(const v1::Comparison::Row& row) {
  return {{"machine", row.machine()},       {"device", row.device()},
          {"workload", row.workload()},     {"job", IdJson(row.job_id())},
          {"group", row.group()},           {"repeats", row.repeats()},
          {"params", Object(row.params())}, {"metrics", Object(row.metrics(), MetricJson)},
          {"flags", Array(row.flags())}};
}

Json AgentJson(const v1::Agent& agent) {
  return {{"id", agent.id()},
          {"name", agent.name()},
          {"online", agent.online()},
          {"run", IdJson(agent.run_id())},
          {"labels", Object(agent.labels())},
          {"devices", Array(agent.runtimes(0).devices())},
          {"runtime", agent.runtimes(0).version()},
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

}  // namespace

std::string JobJson(const v1::Job& job, std::span<const v1::Run> runs,
                    const std::map<RunId, v1::Steps>& steps) {
  Json json = SummaryJson(job);
  json["runs"] = Array(runs, [&](const v1::Run& run) {
    Json each = RunJson(run);
    if (const auto found = steps.find({run.id()}); found != steps.end()) {
      const v1::Steps& raw = found->second;
      each["steps"] = {{"warmup", raw.warmup()},
                       {"pooled", raw.pooled()},
                       {"seconds", Array(raw.seconds())},
                       {"work", Array(raw.work())}};
    }
    return each;
  });
  return Dump(json);
}

std::string JobsJson(std::span<const v1::Job> jobs) { return Dump({{"jobs", Array(jobs, SummaryJson)}}); }

std::string ComparisonJson(const v1::Comparison& comparison) {
  return Dump({{"by", comparison.by()},
               {"rows", Array(comparison.rows(), RowJson)},
               {"notes", Array(comparison.notes())}});
}

std::string AgentsJson(std::span<const v1::Agent> agents) {
  return Dump({{"agents", Array(agents, AgentJson)}});
}

std::string WorkloadsJson(std::span<const v1::Workload> workloads) {
  return Dump({{"workloads", Array(workloads, WorkloadJson)}});
}

std::string StatusJson(const StackState& stack, const std::optional<v1::GetStatusResponse>& fleet) {
  Json json = {{"server", If(!stack.server.empty(), stack.server)},
               {"reachable", fleet.has_value()},
               {"metrics_url", If(!stack.metrics_url.empty(), stack.metrics_url)},
               {"database_url", If(!stack.database_url.empty(), stack.database_url)},
               {"pids",
                {{"postgres", OrNull(stack.postgres_pid)},
                 {"server", OrNull(stack.server_pid)},
                 {"agent", OrNull(stack.agent_pid)}}}};
  if (fleet) {
    json["version"] = fleet->version();
    json["agents"] = {{"online", fleet->agents_online()}, {"offline", fleet->agents_offline()}};
    json["runs"] = {{"queued", fleet->runs_queued()}, {"running", fleet->runs_running()}};
  }
  return Dump(json);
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
