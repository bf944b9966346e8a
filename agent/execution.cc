#include "agent/execution.h"

#include <absl/strings/numbers.h>
#include <fmt/format.h>
#include <boost/asio/post.hpp>

#include "agent/describe.h"
#include "agent/referee.h"
#include "core/params.h"
#include "core/run_state.h"
#include "core/runtimes.h"
#include "core/stopping.h"

namespace regatta {
namespace {

constexpr std::chrono::milliseconds kHostPoll{200};

void AddPortion(v1::Result& result) {
  int threads = 0;
  int workers = 0;
  if (!absl::SimpleAtoi(Lookup(result.environment(), "threads"), &threads) || threads < 1) return;
  if (!absl::SimpleAtoi(Lookup(result.environment(), "workers"), &workers) || workers < 1) workers = 1;
  v1::Portion& portion = *result.mutable_portion();
  portion.set_total(UsableCpus());
  portion.set_used(
      static_cast<int>(std::min<std::int64_t>(std::int64_t{threads} * workers, portion.total())));
  portion.set_unit("CPUs");
}

}  // namespace

Execution::Execution(const Site& site, v1::Task task, Handlers handlers)
    : site_(site), task_(std::move(task)), handlers_(std::move(handlers)), timer_(site.io) {
  // The server checked this against an earlier description, and what this agent allows is not the server's to
  // say.
  if (const std::string obstacle = Obstacle(site.agent, task_); !obstacle.empty()) {
    stopped_early_ = Ending(v1::RUN_STATE_SKIPPED, reason::kUnsupported, obstacle);
  }
  AwaitHost({});
}

void Execution::Stop(v1::Outcome outcome) {
  if (work_) {
    work_->Stop(std::move(outcome));
  } else if (!stopped_early_) {
    stopped_early_ = std::move(outcome);  // The wait for the host notices.
  }
}

void Execution::AwaitHost(std::chrono::milliseconds delay) {
  timer_.expires_after(delay);
  timer_.async_wait([this, first = delay.count() == 0](boost::system::error_code cancelled) {
    if (cancelled) return;
    try {
      if (stopped_early_) {
        End(*stopped_early_);
      } else if (std::optional<Descriptor> lock = site_.settings.host_lock.TryAcquire()) {
        Start(std::move(*lock));
      } else {
        v1::Progress progress;
        progress.set_phase("waiting");
        progress.set_note("another agent is benchmarking this host");
        if (first) handlers_.on_progress(progress);
        AwaitHost(kHostPoll);
      }
    } catch (const std::exception& error) {
      End(Ending(v1::RUN_STATE_FAILED, reason::kError, error.what()));
    }
  });
}

void Execution::Start(Descriptor host_lock) {
  host_lock_ = std::move(host_lock);
  site_.host_lock = host_lock_.get();
  Handlers handlers = handlers_;
  handlers.on_end = [this](v1::Outcome outcome) { End(std::move(outcome)); };
  if (task_.has_contest()) {
    work_ = std::make_unique<Referee>(site_, task_.contest(), std::move(handlers));
  } else {
    work_ = std::make_unique<Trial>(site_, task_, std::move(handlers));
  }

  const std::chrono::nanoseconds timeout = Timeout(task_.stopping());
  timer_.expires_after(timeout);
  timer_.async_wait([this, timeout](boost::system::error_code cancelled) {
    if (cancelled) return;
    Stop(Ending(
        v1::RUN_STATE_FAILED, reason::kTimeout,
        fmt::format("it was still running after {}; --timeout allows longer", FormatDuration(timeout))));
  });
}

void Execution::End(v1::Outcome outcome) {
  timer_.cancel();
  if (outcome.has_result()) {
    Params& environment = *outcome.mutable_result()->mutable_environment();
    for (const auto& [name, value] : DescribeMachine()) environment[name] = value;
    if (site_.agent.labels().contains("instance"))
      environment["instance"] = site_.agent.labels().at("instance");
    if (task_.device() == "cpu") AddPortion(*outcome.mutable_result());
  }
  // Posted, so that handlers which are already due still find this object.
  boost::asio::post(site_.io, [on_end = handlers_.on_end, outcome = std::move(outcome)] { on_end(outcome); });
}

}  // namespace regatta
