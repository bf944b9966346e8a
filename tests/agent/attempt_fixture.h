#pragma once

#include <boost/asio/executor_work_guard.hpp>
#include <gmock/gmock.h>

#include <algorithm>
#include <list>
#include <map>

#include "agent/attempt/activity.h"
#include "agent/sampling/monitor.h"
#include "core/types/run_state.h"
#include "tests/support/messages.h"
#include "tests/support/scratch.h"

namespace regatta {

using std::chrono_literals::operator""ms;
using std::chrono_literals::operator""s;
using std::chrono_literals::operator""min;
using std::chrono_literals::operator""h;

// A clock that moves only when a test advances it.
class FakeClock final : public AgentClock {
 public:
  explicit FakeClock(boost::asio::io_context& io) : io_(io) {}

  TimePoint Now() const override { return now_; }
  std::unique_ptr<Timer> MakeTimer() override { return std::make_unique<FakeTimer>(*this); }

  // Runs the timers that fall due, in order, and everything that they post.
  void Advance(std::chrono::nanoseconds time = {}) {
    const TimePoint end = now_ + time;
    for (io_.poll(); !waiting_.empty() && waiting_.begin()->first <= end; io_.poll()) {
      const auto due = waiting_.extract(waiting_.begin());
      now_ = due.key();
      due.mapped().second();
    }
    now_ = end;
  }

 private:
  class FakeTimer final : public Timer {
   public:
    explicit FakeTimer(FakeClock& clock) : clock_(clock) {}
    ~FakeTimer() override { Cancel(); }

    void After(std::chrono::nanoseconds delay, std::function<void()> action) override {
      Cancel();
      clock_.waiting_.emplace(clock_.now_ + delay, std::pair(this, std::move(action)));
    }

    void Cancel() override {
      std::erase_if(clock_.waiting_, [this](const auto& each) { return each.second.first == this; });
    }

   private:
    FakeClock& clock_;
  };

  boost::asio::io_context& io_;
  boost::asio::executor_work_guard<boost::asio::io_context::executor_type> busy_{io_.get_executor()};
  TimePoint now_;
  std::multimap<TimePoint, std::pair<const Timer*, std::function<void()>>> waiting_;
};

// A process that the code under test has started. The test plays its part.
struct StartedProcess {
  v1::Task task;
  Activity::Handlers handlers;
  std::optional<Process::Turns> turns;
  std::optional<v1::Outcome> stopped_with;
  bool exists = true;
  bool paused = false;
  std::optional<bool> signal;  // The last one that the test has not taken.
};

// What an attempt needs, with a fake clock and no real process.
class AttemptTest : public testing::Test {
 protected:
  static v1::Outcome Succeeded(double throughput, const std::string& unit = "x/s") {
    v1::Outcome outcome = MakeOutcome(v1::RUN_STATE_SUCCEEDED, "", "");
    v1::Metric& metric = (*outcome.mutable_result()->mutable_metrics())["throughput"];
    metric.set_value(throughput);
    metric.set_unit(unit);
    return outcome;
  }

  ProcessStarter Starter() {
    return [this](const AttemptContext&, const v1::Task& task, Activity::Handlers handlers,
                  std::optional<Process::Turns> turns) {
      if (!start_error.empty()) throw std::runtime_error(start_error);
      return std::make_unique<FakeProcess>(
          processes.emplace_back(StartedProcess{task, std::move(handlers), std::move(turns)}));
    };
  }

  AttemptContext Context() { return {io, clock, settings, description, monitor, Starter(), nullptr}; }

  Activity::Handlers RecordingHandlers() {
    return {.on_output = [](std::string_view) {},
            .on_progress = [this](const v1::Progress& progress) { phases.push_back(progress.phase()); },
            .on_end = [this](v1::Outcome outcome) { outcomes.push_back(std::move(outcome)); }};
  }

  // Ends a process as a real one would: with the outcome that it was stopped with, if there is one.
  void End(const StartedProcess& process, const v1::Outcome& outcome = {}) {
    process.handlers.on_end(process.stopped_with.value_or(outcome));
    clock.Advance();
  }

  Scratch scratch;
  boost::asio::io_context io;
  FakeClock clock{io};
  AgentSettings settings{.name = "one",
                         .state = scratch.path(),
                         .runner = scratch.path() / "no-runner",
                         .host_lock = {.folder = scratch.path() / "lock"},
                         .allowed = {"commands"}};
  v1::Agent description = ExampleAgent("one");
  Monitor monitor{std::vector<std::unique_ptr<Probe>>()};
  std::list<StartedProcess> processes;
  std::string start_error;
  std::vector<std::string> phases;
  std::vector<v1::Outcome> outcomes;

 private:
  class FakeProcess final : public Process {
   public:
    explicit FakeProcess(StartedProcess& record) : record_(record) {}
    ~FakeProcess() override { record_.exists = false; }

    void Stop(v1::Outcome outcome) override {
      if (!record_.stopped_with) record_.stopped_with = std::move(outcome);
    }
    void Pause() override { record_.paused = true; }
    void Resume() override { record_.paused = false; }
    void Signal(bool another_turn) override { record_.signal = another_turn; }

   private:
    StartedProcess& record_;
  };
};

}  // namespace regatta
