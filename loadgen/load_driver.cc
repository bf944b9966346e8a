#include "loadgen/load_driver.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <ctime>
#include <numeric>

#include "base/durations.h"
#include "base/standard/load.h"

namespace regatta::loadgen {
namespace {

constexpr Seconds kTick{0.005};
// In a closed loop. Without it, the count of failures would measure how fast this program can retry.
constexpr std::chrono::milliseconds kPauseAfterFailure{100};
constexpr double kProgressInterval = 0.5;
// Sending takes time in which nothing is read, so a burst of requests gives way to replies after this many.
constexpr int kSendsAtOnce = 8;

// How late each tick was, in bounded memory.
class LagHistogram {
 public:
  // A late tick stands for the ticks that it displaced too.
  void Add(double lag) {
    worst_ = std::max(worst_, lag);
    const std::size_t bin = std::min(static_cast<std::size_t>(lag / kBinWidth), seconds_.size() - 1);
    seconds_.at(bin) += lag + kTick.count();
  }

  double worst() const { return worst_; }

  double Percentile99() const {
    double beyond = 0.01 * std::accumulate(seconds_.begin(), seconds_.end(), 0.0);
    std::size_t bin = seconds_.size() - 1;
    while (bin > 0 && (beyond -= seconds_.at(bin)) >= 0) --bin;
    return bin == seconds_.size() - 1 ? worst_ : std::min(static_cast<double>(bin + 1) * kBinWidth, worst_);
  }

 private:
  static constexpr double kBinWidth = 50e-6;
  std::array<double, 2000> seconds_{};
  double worst_ = 0;
};

class LoadDriver {
 public:
  LoadDriver(CompletionClient& client, const Schedule& schedule, const LoadHandlers& handlers)
      : client_(client), schedule_(schedule), handlers_(handlers) {}

  ClientStrain Run() {
    const std::clock_t cpu_before = std::clock();
    SendDue();
    Tick();
    client_.http().Run();
    const double cpu = static_cast<double>(std::clock() - cpu_before) / CLOCKS_PER_SEC;
    return {.usual_lag = lags_.Percentile99(), .worst_lag = lags_.worst(), .cpu_share = cpu / Now()};
  }

 private:
  double Now() const { return Seconds(Clock::now() - origin_).count(); }

  Clock::time_point ToTime(double seconds) const {
    return origin_ + std::chrono::ceil<Clock::duration>(Seconds(seconds));
  }

  bool HasMoreToSend() const {
    if (!schedule_.arrivals.empty()) return sent_ < std::ssize(schedule_.arrivals);
    return sent_ < schedule_.requests || (Now() < schedule_.seconds && sent_ < kMostRequestsOfALoad);
  }

  void SendDue() {
    for (int sends = 0; !has_alarm_ && HasMoreToSend() && sent_ - ended_ < schedule_.concurrency; ++sends) {
      const double now = Now();
      const double due = schedule_.arrivals.empty() ? now : schedule_.arrivals[sent_];
      if (due <= now && sends < kSendsAtOnce) {
        Send(due);
        continue;
      }
      has_alarm_ = true;
      client_.http().SetAlarm(ToTime(due), [this] {
        has_alarm_ = false;
        SendDue();
      });
    }
  }

  void Send(double due) {
    const Prompt prompt = handlers_.next_prompt();
    const Prompt lengths{.tokens = prompt.tokens, .output = prompt.output};
    client_.Send(prompt, origin_, [this, number = sent_++, due, lengths](Completion completion) {
      const bool pauses = completion.fault && schedule_.arrivals.empty();
      handlers_.on_end(number, due, lengths, std::move(completion));
      pauses ? client_.http().At(Clock::now() + kPauseAfterFailure, [this] { EndRequest(); }) : EndRequest();
    });
  }

  void EndRequest() {
    ++ended_;
    SendDue();
  }

  void Tick() {
    const double now = Now();
    if (ended_ == sent_ && !HasMoreToSend()) return;
    if (now - last_progress_ >= kProgressInterval) {
      last_progress_ = now;
      const auto planned =
          static_cast<double>(std::max<std::int64_t>(std::ssize(schedule_.arrivals), schedule_.requests));
      const double of_time = schedule_.seconds > 0 ? now / schedule_.seconds : 1;
      handlers_.on_progress(std::min({static_cast<double>(ended_) / planned, of_time, 1.0}));
    }
    client_.http().At(ToTime(now + kTick.count()), [this, due = now + kTick.count()] {
      lags_.Add(std::max(Now() - due, 0.0));
      Tick();
    });
  }

  CompletionClient& client_;
  const Schedule& schedule_;
  const LoadHandlers& handlers_;
  LagHistogram lags_;
  Clock::time_point origin_ = Clock::now();
  std::int64_t sent_ = 0;
  std::int64_t ended_ = 0;
  bool has_alarm_ = false;
  double last_progress_ = 0;
};

}  // namespace

ClientStrain DriveLoad(CompletionClient& client, const Schedule& schedule, const LoadHandlers& handlers) {
  return LoadDriver(client, schedule, handlers).Run();
}

}  // namespace regatta::loadgen
