#include "loadgen/serving_run.h"

#include <algorithm>
#include <cstdio>
#include <memory>

#include "base/durations.h"
#include "base/error.h"
#include "base/standard/rate_search.h"
#include "core/plan/serving.h"
#include "core/types/run_state.h"
#include "loadgen/first_contact.h"
#include "loadgen/load_tally.h"

namespace regatta::loadgen {
namespace {

constexpr std::int64_t kFewestWarmUps = 3;
constexpr std::int64_t kFewestInAClosedLoop = 20;
constexpr std::int64_t kRequestsOfEachUser = 5;
constexpr double kShortestClosedLoop = 10;

bool HasChats(const std::vector<Prompt>& prompts) {
  return std::ranges::any_of(prompts, [](const Prompt& each) { return !each.messages.empty(); });
}

double MetricOf(const LoadReport& report, const std::string& name) {
  const auto found = std::ranges::find(report.metrics, name, &LoadMetric::name);
  return found == report.metrics.end() ? 0 : found->value;
}

// Of loads that all miss the limits, the first that has a result stays the best.
bool IsBetter(const LoadReport& load, const LoadReport& best) {
  if (best.succeeded == 0 || load.succeeded == 0) return load.succeeded > 0;
  if (!load.within_limits.value_or(true)) return false;
  return !best.within_limits.value_or(true) ||
         MetricOf(load, "request_rate") > MetricOf(best, "request_rate");
}

class ServingRun {
 public:
  ServingRun(const Options& options, EventWriter& events)
      : options_(options),
        events_(events),
        prompts_(options),
        server_(options.server.empty() ? nullptr : std::make_unique<ServerProcess>(options.server)),
        client_(options, HttpUrl(server_ ? fmt::format("http://localhost:{}", server_->port()) : options.url),
                HasChats(prompts_.file())) {}

  bool Run() {
    Prepare();
    if (!(options_.finds_rate ? Search() : MeasureEachLoad())) return false;
    if (!prompts_.file().empty() && prompts_.repeated_the_file())
      events_.Assumption(fmt::format("The prompts of {} were sent more than once.", options_.data));
    events_.Metric({"warmup_time", warmup_time_.count(), "s"});
    events_.Metric({"total_time", Seconds(Clock::now() - start_).count(), "s"});
    return true;
  }

 private:
  void Prepare() {
    events_.Progress("setup", {}, server_ ? "waiting for the server" : "");
    const ServerFacts facts = MakeFirstContact(options_, client_, prompts_, server_.get());
    prompts_.SetScale(facts.scale);
    if (!facts.counts_tokens && std::ranges::count(options_.limits, "tpot", &LatencyLimit::time) > 0)
      throw Failed("the server does not count its tokens in `usage`, so a limit on tpot cannot be judged");

    if (server_) events_.Metric({"startup_time", Seconds(facts.ready_at - start_).count(), "s"});
    events_.Environment("served_model", client_.Quote(facts.model));
    events_.Environment("api", client_.chats() ? "chat" : "completions");
    if (options_.data.empty()) events_.Environment("prompt_seed", std::to_string(prompts_.seed()));
    if (facts.lists_several_models)
      events_.Assumption(
          fmt::format("The server has several models, and {} was taken. Set model for another.",
                      client_.Quote(facts.model)));
  }

  // Sends the requests of a schedule into a tally.
  ClientStrain Drive(const Schedule& schedule, const std::string& phase, const std::string& name,
                     LoadTally& tally) {
    events_.Progress(phase, 0, name);
    const bool measures = phase == "measure";
    const ClientStrain strain = DriveLoad(
        client_, schedule,
        {.next_prompt = [&] { return measures ? prompts_.Next() : prompts_.ForWarmUp(); },
         .on_end =
             [&](std::size_t number, double due, const Prompt& prompt, Completion completion) {
               if (completion.fault) completion.fault->message = client_.Quote(completion.fault->message);
               tally.Add(number, due, prompt, completion);
             },
         .on_progress =
             [&](double fraction) {
               if (server_) server_->RequireRunning("at " + name);
               events_.Progress(phase, fraction, fmt::format("{}, {} requests", name, tally.ended()));
             }});
    if (measures) events_.Progress("check");
    if (server_) server_->RequireRunning("at " + name);
    return strain;
  }

  // A closed loop is warmed up at its own concurrency, and an open one with a request at a time.
  void WarmUp(std::int64_t concurrency) {
    const std::int64_t requests = options_.warmup.value_or(std::max(concurrency, kFewestWarmUps));
    if (requests == 0) return;
    LoadTally tally({});
    const LoadReport report = tally.Report(Drive({.concurrency = concurrency, .requests = requests}, "warmup",
                                                 fmt::format("concurrency={}", concurrency), tally));
    if (report.succeeded == 0)
      throw Failed("every request of the warm-up at concurrency={} failed: {}", concurrency,
                   tally.DescribeFaults());
    warmup_time_ += Seconds(report.seconds);
    typical_latency_ = report.median_latency;
  }

  Schedule ScheduleOf(const LoadSetting& load) const {
    const std::int64_t fewest = FewestRequests(options_.limits);
    // A file is replayed at most once, unless the user asks for more or a percentile needs it.
    const bool once = !prompts_.file().empty() && !options_.seconds;
    const std::int64_t most = once ? std::max<std::int64_t>(std::ssize(prompts_.file()), fewest) : INT64_MAX;

    Schedule schedule{.concurrency = load.concurrency.value_or(kMostConcurrency)};
    if (load.rate) {
      const std::int64_t usual =
          RequestsAtRate(*load.rate, options_.seconds, typical_latency_, options_.limits);
      schedule.arrivals = ArrivalTimes(options_.requests.value_or(std::min(usual, most)), *load.rate,
                                       options_.poisson, options_.seed.value_or(0));
    } else if (options_.requests) {
      schedule.requests = *options_.requests;
    } else if (options_.seconds) {
      schedule.requests = std::max(fewest, schedule.concurrency);
      schedule.seconds = *options_.seconds;
    } else {
      const std::int64_t usual =
          std::max({fewest, kFewestInAClosedLoop, kRequestsOfEachUser * schedule.concurrency});
      schedule.requests = std::min({usual, most, kMostRequestsOfALoad});
      schedule.seconds = once ? 0 : kShortestClosedLoop;
    }
    return schedule;
  }

  LoadReport Measure(const LoadSetting& load, const std::string& name) {
    LoadTally tally(
        {.limits = options_.limits,
         .open_loop = load.rate.has_value(),
         .full_outputs = options_.ignore_eos,
         .shared_tokens = static_cast<double>(options_.shared_prefix) + prompts_.scale().overhead});
    prompts_.StartLoad();
    LoadReport report = tally.Report(Drive(ScheduleOf(load), "measure", name, tally));
    last_faults_ = tally.DescribeFaults();
    if (MetricOf(report, "errors_connection") > 0) {
      const std::optional<Fault> fault = client_.ListModels().fault;
      if (fault && fault->kind == Fault::Kind::kConnection)
        throw Failed("the server stopped answering at {} ({})", name, client_.Quote(fault->message));
    }
    fmt::println(stderr, "regatta: {}: {} of {} requests succeeded in {}{}{}", name, report.succeeded,
                 report.requests, FormatLatency(report.seconds), report.why_missed.empty() ? "" : "; ",
                 report.why_missed);
    return report;
  }

  // Once a load has succeeded, a server that fails under a heavier one does not take that result with it.
  LoadReport TryLoad(const LoadSetting& load, bool warms_up) {
    const std::string axis = load.rate ? "rate" : "concurrency";
    const std::string value =
        fmt::format("{:.12g}", load.rate.value_or(static_cast<double>(load.concurrency.value_or(1))));
    LoadReport report;
    bool is_warm = false;
    try {
      // Some servers keep a thread for each open connection, which this load must not have to wait for.
      client_.http().CloseIdleConnections();
      if (warms_up) WarmUp(load.rate ? 1 : load.concurrency.value_or(1));
      is_warm = true;
      report = Measure(load, axis + "=" + value);
    } catch (const Error& error) {
      if (!has_result_) throw;
      // The agent matches each load with one stretch of measuring.
      if (!is_warm) events_.Progress("measure");
      events_.Progress("check");
      events_.Flag({"loads-missing",
                    fmt::format("{}, so that load and any later ones have no result", error.what()),
                    "Read the server's log with `regatta logs`."});
      report = {.within_limits = options_.limits.empty() ? std::nullopt : std::optional(false),
                .why_missed = error.what(),
                .is_last = true};
    }
    has_result_ |= report.succeeded > 0;
    report.params[axis] = value;
    return report;
  }

  bool MeasureEachLoad() {
    LoadReport best;
    for (const LoadSetting& load : options_.loads) {
      LoadReport report = TryLoad(load, /*warms_up=*/true);
      report.best = IsBetter(report, best);
      events_.Load(report);
      if (report.is_last) break;
      if (report.best) best = std::move(report);
    }
    if (!has_result_) throw Failed("every request failed: {}", last_faults_);
    return true;
  }

  bool Search() {
    WarmUp(1);
    const auto measure = [&](double rate) {
      LoadReport report =
          TryLoad({.rate = rate, .concurrency = options_.loads[0].concurrency}, /*warms_up=*/false);
      if (report.within_limits.value_or(false)) typical_latency_ = report.median_latency;
      return report;
    };
    // At this rate there is one request in the server on average.
    const double first_rate = typical_latency_ > 0 ? 1 / typical_latency_ : 1;
    const RateSearch search = SearchForHighestRate(first_rate, options_.precision, measure,
                                                   [&](const LoadReport& load) { events_.Load(load); });
    if (!search.found) {
      events_.Fail(reason::kLimitsMissed, search.summary + (last_faults_.empty() ? "" : ": " + last_faults_));
      return false;
    }
    for (const LoadMetric& metric : search.metrics) events_.Metric(metric);
    for (const LoadFlag& flag : search.flags) events_.Flag(flag);
    events_.Assumption(search.summary);
    return true;
  }

  const Options& options_;
  EventWriter& events_;
  PromptSource prompts_;  // It reads the user's file before their server starts, which could replace it.
  Clock::time_point start_ = Clock::now();
  std::unique_ptr<ServerProcess> server_;
  CompletionClient client_;
  Seconds warmup_time_{};
  double typical_latency_ = 0;
  bool has_result_ = false;
  std::string last_faults_;
};

}  // namespace

bool MeasureServer(const Options& options, EventWriter& events) { return ServingRun(options, events).Run(); }

}  // namespace regatta::loadgen
