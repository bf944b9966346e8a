#include "runner/loops/profile.h"

#include <ATen/record_function.h>
#include <c10/util/ScopeExit.h>

#include <algorithm>
#include <map>
#include <mutex>

namespace regatta::runner {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::size_t kMostReported = 20;
constexpr Seconds kDuration = std::chrono::seconds(1);

// PyTorch's callbacks are plain functions, and backward passes call them from other threads.
struct OperatorTimes {
  const Device* device = nullptr;
  std::mutex mutex;
  std::map<std::string, Seconds> self_times;
};

OperatorTimes& SharedOperatorTimes() {
  static OperatorTimes recorded;
  return recorded;
}

thread_local Seconds time_in_callees{};

struct OperatorCall : at::ObserverContext {
  Clock::time_point start;
  Seconds time_in_siblings{};
};

std::unique_ptr<at::ObserverContext> Enter(const at::RecordFunction& /*function*/) {
  auto call = std::make_unique<OperatorCall>();
  SharedOperatorTimes().device->Synchronize();
  call->time_in_siblings = std::exchange(time_in_callees, {});
  call->start = Clock::now();
  return call;
}

void Leave(const at::RecordFunction& function, at::ObserverContext* context) {
  OperatorTimes& recorded = SharedOperatorTimes();
  const OperatorCall& call = *static_cast<OperatorCall*>(context);
  recorded.device->Synchronize();
  const Seconds self_time = Clock::now() - call.start - time_in_callees;
  const std::scoped_lock lock(recorded.mutex);
  recorded.self_times[function.name()] += self_time;
  time_in_callees = call.time_in_siblings + (Clock::now() - call.start);
}

}  // namespace

void Profile(Workload& workload, const Context& context) {
  OperatorTimes& recorded = SharedOperatorTimes();
  recorded.device = &context.device;
  const bool alone = context.group.size() == 1;  // Ranks must take equally many steps.
  int steps = 0;
  {
    const auto handle =
        at::addGlobalCallback(at::RecordFunctionCallback(Enter, Leave).scopes({at::RecordScope::FUNCTION}));
    const auto remove = c10::make_scope_exit([&] { at::removeCallback(handle); });
    for (const auto start = Clock::now(); steps < 2 || (alone && Clock::now() - start < kDuration); ++steps)
      workload.Step();
  }
  const std::scoped_lock lock(recorded.mutex);
  std::vector<std::pair<Seconds, std::string>> ranking;
  Seconds total{};
  for (const auto& [name, time] : recorded.self_times) {
    ranking.emplace_back(time, name);
    total += time;
  }
  std::ranges::sort(ranking, std::greater());
  ranking.resize(std::min(ranking.size(), kMostReported));
  for (const auto& [time, name] : ranking) context.events.CostCentre(name, time / steps, time / total);
}

}  // namespace regatta::runner
