#include "agent/commands/local_run.h"

#include <boost/asio/signal_set.hpp>
#include <google/protobuf/util/time_util.h>
#include <spdlog/spdlog.h>

#include "agent/attempt/execution.h"
#include "agent/attempt/task_process.h"
#include "agent/link/describe.h"
#include "base/error.h"
#include "core/plan/command_extras.h"
#include "core/plan/plan.h"
#include "core/types/run_state.h"

namespace regatta {

v1::Outcome ExecuteLocally(const AgentSettings& settings, const v1::Agent& agent, Monitor& monitor,
                           v1::Run& run) {
  using google::protobuf::util::TimeUtil;
  v1::Attempt& attempt = *run.add_attempts();
  attempt.set_number(1);
  attempt.set_machine(run.machine());
  *attempt.mutable_started_at() = TimeUtil::GetCurrentTime();
  boost::asio::io_context io;
  RealClock clock(io);
  const auto no_server = [](const std::string&, const std::stop_token&) -> std::string {
    throw Failed("it has gone from the cache");
  };
  v1::Outcome ending;
  boost::asio::signal_set stop_signals(io, SIGINT, SIGTERM);
  v1::Task task = run.task();
  UseCommandWorkloadName(task);
  Execution execution({io, clock, settings, agent, monitor, StartTaskProcess, no_server}, task,
                      {.on_output = [](std::string_view bytes) { fmt::print(stderr, "{}", bytes); },
                       .on_progress =
                           [](const v1::Progress& progress) {
                             if (progress.phase() == "waiting") spdlog::info("waiting: {}", progress.note());
                           },
                       .on_end =
                           [&](v1::Outcome outcome) {
                             ending = std::move(outcome);
                             stop_signals.cancel();
                           }});
  stop_signals.async_wait([&](boost::system::error_code done, int) {
    if (!done) execution.Stop(MakeOutcome(v1::RUN_STATE_CANCELLED, reason::kCancelled, ""));
  });
  io.run();
  *attempt.mutable_finished_at() = TimeUtil::GetCurrentTime();
  return ending;
}

v1::Run CheckHealthLocally(const AgentSettings& settings, Monitor& monitor, v1::JobSpec spec) {
  const v1::Agent agent = DescribeAgent(settings, monitor.inventory());
  spec.set_selector("all");
  const Plan plan = PlanJob(spec, {&agent, 1});
  if (plan.runs.size() != 1) throw Invalid("a health check takes one --device");
  v1::Run run = plan.runs[0];
  if (IsFinal(run.state())) return run;
  const v1::Outcome outcome = ExecuteLocally(settings, agent, monitor, run);
  run.set_state(outcome.state());
  run.set_reason(outcome.reason());
  run.set_message(outcome.message());
  *run.mutable_result() = outcome.result();
  return run;
}

}  // namespace regatta
