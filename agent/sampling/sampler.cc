#include "agent/sampling/sampler.h"

#include <spdlog/spdlog.h>

#include <condition_variable>
#include <mutex>
#include <thread>

namespace regatta {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr auto kLongestRead = 10s;
constexpr auto kTimeToStop = 1s;
constexpr const char* kHangRemedy = "Its driver or tool is stuck. Restart the agent once that is put right.";

}  // namespace

class Sampler::Shared {
 public:
  Shared(std::unique_ptr<Probe> probe, Sink sink)
      : probe_(std::move(probe)),
        sink_(std::move(sink)),
        report_{.probe = probe_->name()},
        counts_errors_(probe_->counts_errors()) {}

  void Run() {
    std::unique_lock lock(mutex_);
    Inventory found;
    bool present = false;
    Call(lock, [&] { present = probe_->Discover(found); });
    report_.present = present && !stopping_;
    inventory_ = report_.present ? std::move(found) : Inventory();
    changed_.notify_all();

    while (report_.present && !stopping_) {
      const SamplingScope scope = scope_;
      // Counted from now, so that a late sample is not followed by a burst.
      const Clock::time_point next = Clock::now() + probe_->Interval(scope);
      due_ = false;
      Samples samples;
      Call(lock, [&] { probe_->Read(scope, samples); });
      if (!stopping_) sink_(scope, samples);
      if (scope.is_ending) {
        last_read_run_ = scope.run;
        changed_.notify_all();
      }
      changed_.wait_until(lock, next, [&] { return due_ || stopping_; });
    }
    lock.unlock();
    probe_.reset();
    lock.lock();
    done_ = true;
    changed_.notify_all();
  }

  void Stop() {
    std::unique_lock lock(mutex_);
    stopping_ = true;
    changed_.notify_all();
    changed_.wait_for(lock, kTimeToStop, [&] { return done_; });
  }

  Inventory AwaitDiscovery(Clock::time_point deadline) {
    std::unique_lock lock(mutex_);
    changed_.wait_until(lock, deadline, [&] { return inventory_.has_value(); });
    if (inventory_) return *inventory_;
    stopping_ = true;
    Warn({"discovery hangs", kHangRemedy});
    return {};
  }

  void SetScope(const SamplingScope& scope) {
    const std::scoped_lock lock(mutex_);
    scope_ = scope;
    due_ = true;
    changed_.notify_all();
  }

  void ReadLastErrors(const SamplingScope& scope, Clock::time_point deadline) {
    std::unique_lock lock(mutex_);
    if (!counts_errors_ || !report_.present) return;
    scope_ = scope;
    due_ = true;
    changed_.notify_all();
    changed_.wait_until(lock, deadline, [&] { return last_read_run_ == scope.run; });
  }

  Report Check() {
    const std::scoped_lock lock(mutex_);
    if (call_began_ && Clock::now() - *call_began_ > kLongestRead) Warn({"a read hangs", kHangRemedy});
    return report_;
  }

 private:
  // Calls into the probe with the lock released.
  void Call(std::unique_lock<std::mutex>& lock, const std::function<void()>& call) {
    call_began_ = Clock::now();
    lock.unlock();
    try {
      call();
    } catch (const std::exception& error) {
      probe_->ReportProblem(error.what(), "Run the vendor's own tool to see what is wrong.");
    }
    lock.lock();
    call_began_.reset();
    if (!stopping_) Warn(probe_->problem());
  }

  void Warn(const ProbeProblem& problem) {
    if (problem.description.empty() || !report_.problem.description.empty()) return;
    report_.problem = problem;
    spdlog::warn("{} probe: {}. {}", report_.probe, problem.description, problem.remedy);
  }

  std::unique_ptr<Probe> probe_;  // Used only by the probe's thread.
  Sink sink_;

  std::mutex mutex_;
  std::condition_variable changed_;
  Report report_;
  bool counts_errors_;
  int last_read_run_ = 0;
  std::optional<Inventory> inventory_;
  SamplingScope scope_;
  std::optional<Clock::time_point> call_began_;
  bool due_ = false;
  bool stopping_ = false;
  bool done_ = false;
};

Sampler::Sampler(std::unique_ptr<Probe> probe, Sink sink)
    : shared_(std::make_shared<Shared>(std::move(probe), std::move(sink))) {
  std::thread([shared = shared_] { shared->Run(); }).detach();
}

Sampler::~Sampler() {
  if (shared_) shared_->Stop();
}

Inventory Sampler::AwaitDiscovery(Clock::time_point deadline) { return shared_->AwaitDiscovery(deadline); }

void Sampler::SetScope(const SamplingScope& scope) { shared_->SetScope(scope); }

void Sampler::ReadLastErrors(const SamplingScope& scope, Clock::time_point deadline) {
  shared_->ReadLastErrors(scope, deadline);
}

Sampler::Report Sampler::Check() { return shared_->Check(); }

}  // namespace regatta
