#include "runner/entry.h"

#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <ATen/Version.h>

#include <algorithm>
#include <chrono>
#include <fstream>
#include <iostream>
#include <thread>

#include "runner/backends/math_library.h"
#include "runner/backends/mode.h"
#include "runner/catalog/catalog.h"
#include "runner/devices/current_failure.h"
#include "runner/devices/host_memory.h"
#include "runner/devices/queue_filler.h"
#include "runner/harness/child_runner.h"
#include "runner/harness/harness.h"
#include "runner/harness/turns.h"
#include "runner/loops/largest_batch.h"
#include "runner/loops/profile.h"
#include "runner/loops/slowest_rank.h"
#include "runner/parallel/clock.h"
#include "runner/tuning/tuner.h"

namespace regatta::runner {
namespace {

constexpr RegattaHost kNoHost = {.devices = "cpu", .local_ranks = 1};

void Describe(const RegattaHost& host, Events& events) {
  std::vector<Description> workloads;
  for (const CatalogEntry& entry : Catalog()) workloads.push_back(entry.description);
  events.Runtime(RuntimeVersion(), Device::Available(host), /*hosted=*/&host != &kNoHost, workloads);
}

int ChooseThreads(const Request& request, const RegattaHost& host) {
  if (request.params.Has("threads")) return static_cast<int>(request.params.Integer("threads"));
  // With `workers`, each has one thread, even if there is only one worker. A sweep over them then shows how
  // independent threads scale.
  if (request.params.Has("workers")) return 1;
  return std::max(request.cpus.value_or(at::get_num_threads()) / static_cast<int>(host.local_ranks), 1);
}

// Sets the threads and the memory limit. The ranks of one machine get equal shares.
void LimitResources(const Request& request, const RegattaHost& host) {
  SetThreads(ChooseThreads(request, host));
  const auto ranks = static_cast<double>(host.local_ranks);
  if (request.params.Has("memory")) {
    LimitHostMemory(request.params.Number("memory") * 0x1p30 / ranks);
  } else if (request.memory) {
    LimitHostMemory(*request.memory * 0.9 / ranks);  // The rest is for what is not a tensor.
  }
}

std::int64_t RanksAskedFor(const Params& params) {
  const auto count = [&](const char* name) { return params.Has(name) ? params.Integer(name) : 1; };
  return count("devices") * count("nodes");
}

// A sleep may end late, which would count as latency, so the last part is spent awake.
void WaitPrecisely(Seconds duration) {
  const auto end = std::chrono::steady_clock::now() + duration;
  std::this_thread::sleep_for(duration - std::chrono::microseconds(300));
  while (std::chrono::steady_clock::now() < end) std::this_thread::yield();
}

void Measure(const CatalogEntry& entry, const Request& request, const Context& context, std::ostream& log) {
  const Device& device = context.device;
  SharedClock clock(device, context.group);
  TimingHooks hooks{.now = [&] { return clock.Now(); }, .synchronize = [&] { device.Synchronize(); }};
  hooks.wait = WaitPrecisely;
  if (device.defers()) hooks.compilations = [&] { return clock.compilations(); };
  if (context.strategy.captures()) hooks.compilations = [&] { return device.Compilations(); };
  QueueFiller filler(device);
  std::optional<double> peak_before_filling;
  if (device.queues()) {
    hooks.end_step = [&] { device.EndStep(); };
    hooks.fill_queue = [&](Seconds duration) {
      if (!peak_before_filling) peak_before_filling = device.PeakAllocated();
      filler.FillQueue(duration);
      device.ForgetPeak();
    };
  }
  std::optional<TurnReader> turns;
  if (!request.turns.empty()) {
    turns.emplace(request.turns);
    hooks.await_turn = [&] { return turns->Await(); };
  }
  std::function<void(Workload&)> profile;
  if (request.profile) profile = [&](Workload& workload) { Profile(workload, context); };
  Harness harness(hooks, request.stopping, entry.description.metrics.front().unit, context.events, log);
  const auto set_up = [&] {
    std::unique_ptr<Workload> workload = entry.set_up(context);
    TakeCudnnTrialStep(context, *workload);
    return workload;
  };
  harness.Run(set_up, profile);
  if (request.stopping.rate_only) context.events.Outputs(harness.workload().FirstStepOutputs());
  if (const std::optional<double> peak = device.PeakAllocated()) {
    const double highest = std::max(*peak, peak_before_filling.value_or(0));
    context.events.Metric("peak_allocated_memory", context.group.Max({highest})[0], "bytes");
  }
  if (!request.params.Is("epochs", "0")) FindSlowestRank(harness.workload(), context);
}

// Whether `mode=tuned` has a choice to make. With `devices` or `nodes` it has none, even for one device, so
// that the points of a scaling sweep differ in nothing else.
bool HasChoiceToMake(const Request& request, const Device& device) {
  const Params& params = request.params;
  return params.Is("mode", "tuned") && request.tuned_as.empty() && !device.defers() &&
         !params.Has("devices") && !params.Has("nodes") && !params.Is("batch", "max") &&
         !params.Is("epochs", "0");
}

TuningDevice TuningDeviceOf(const Request& request, const Device& device, const RegattaHost& host) {
  const char* card = std::getenv("ROCR_VISIBLE_DEVICES");
  if (card == nullptr) card = std::getenv("CUDA_VISIBLE_DEVICES");
  return {.kind = device.kind(),
          .identity = Text(RuntimeVersion(), " in ", RunnerProgram().parent_path().string(), ", ",
                           ChooseThreads(request, host), " threads, ", at::get_cpu_capability(),
                           card != nullptr ? Text(", card ", card) : "")};
}

SearchSpace SpaceOf(const CatalogEntry& entry, const Params& params, const Device& device, Strategy usual) {
  const bool infers_text = !entry.has_images && !params.Has("epochs");
  return {.usual = usual,
          .has_images = entry.has_images,
          .has_packed_products =
              infers_text && device.torch().is_cpu() && params.Is("dtype", "fp32") && at::hasMKLDNN(),
          .has_graphs = device.torch().is_cuda()};
}

// `arguments` start with `run`. Returns the exit status.
int Run(std::vector<std::string> arguments, const RegattaHost& host, Events& events, std::ostream& log) {
  Request request{std::span(arguments).subspan(1)};
  const std::vector<CatalogEntry> catalog = Catalog();
  const auto entry = std::ranges::find(catalog, request.workload,
                                       [](const CatalogEntry& each) { return each.description.name; });
  if (entry == catalog.end())
    throw Failure(kUnsupported, "this runtime has no workload '", request.workload, "'");
  request.params.Complete(entry->description);
  request.stopping.load = OpenLoop::Of(request.params);

  const Device device(request.device, host);
  arguments.push_back("device=" + device.kind());
  Strategy strategy = UsualStrategy(request.params, device, entry->has_images);
  strategy.kernels = entry->has_cpu_kernels && device.torch().is_cpu() && request.params.Is("mode", "tuned");
  if (request.params.Is("mode", "tuned") && !request.tuned_as.empty())
    strategy = Strategy::Named(request.tuned_as);
  const bool needs_python = strategy.compiled || (strategy.graph && device.torch().is_cuda());
  if (request.profile && (device.defers() || needs_python))
    throw Failure(kUnsupported, "this ", device.kind(),
                  " run replays whole graphs, so its operators cannot be timed",
                  needs_python ? "; use mode=tuned" : "");
  const bool calls_python = entry->needs_python != nullptr && entry->needs_python(request.params);
  if ((needs_python || calls_python) && &host == &kNoHost) return RunInHost(arguments, events);
  if (HasChoiceToMake(request, device) && !strategy.kernels) {
    Tuner tuner(request, arguments, TuningDeviceOf(request, device, host),
                SpaceOf(*entry, request.params, device, strategy), events, log);
    tuner.Prepare();
    if (const std::optional<int> status = tuner.RunInHost()) return *status;
    tuner.Report();
    strategy = tuner.choice();
  }

  const Group group(host);
  group.Verify(RanksAskedFor(request.params), device.torch());
  LimitResources(request, host);
  log << Text(request.workload, " on ", device.kind(), " with ", RuntimeVersion(),
              ", threads=", at::get_num_threads(),
              group.size() > 1 ? Text(" in each of ", group.size(), " ranks") : "", "\n");
  if (group.size() > 1) {
    events.Environment("ranks", std::to_string(group.size()));
    events.Environment("workers", std::to_string(host.local_ranks));
  }

  const Context context{.params = request.params,
                        .device = device,
                        .group = group,
                        .budget = request.stopping.budget(),
                        .cache = request.cache,
                        .events = events,
                        .save = request.save,
                        .strategy = strategy};
  ApplyMode(context);
  if (request.params.Is("batch", "max")) {
    const std::int64_t batch = LargestBatch(*entry, context);
    request.params.Set("batch", std::to_string(batch));
    events.Metric("largest_batch", static_cast<double>(batch), "count");
  }
  at::manual_seed(request.params.Integer("seed"));
  RecordSoftware(context);
  entry->measure != nullptr ? entry->measure(context, request) : Measure(*entry, request, context, log);
  return 0;
}

int Main(const std::vector<std::string>& arguments, const RegattaHost& host) {
  const char* path = std::getenv("REGATTA_EVENTS");
  std::ofstream file;
  if (path != nullptr) file.open(path, std::ios::app);
  Events events(path != nullptr ? file : std::cout);
  try {
    if (!file) throw Failure("error", "cannot write to ", path);
    CheckRuntimeVersion();
    if (arguments.size() == 2 && arguments[1] == "describe") {
      Describe(host, events);
      return 0;
    }
    if (arguments.size() <= 2 || arguments[1] != "run")
      throw Failure(kBadInput, "usage: regatta-runner describe | run WORKLOAD [NAME=VALUE…] [--seconds=S]");
    // Only a machine's first rank reports events. The others report nothing but a failure.
    std::ostream nowhere(nullptr);
    Events discarded(nowhere);
    const bool reports = host.local_rank == 0;
    const bool is_trial = std::ranges::count(arguments, "--trial=yes") > 0;
    return Run({arguments.begin() + 1, arguments.end()}, host, reports ? events : discarded,
               reports && !is_trial ? std::cerr : nowhere);
  } catch (const std::exception&) {
    const Failure failure = CurrentFailure();
    std::cerr << Text(failure.reason(), ": ", failure.what(), "\n");
    events.Fail(failure.reason(), failure.what());
    return 1;
  }
}

}  // namespace
}  // namespace regatta::runner

int RegattaRunnerMain(int argc, char** argv, const RegattaHost* host) {
  return regatta::runner::Main({argv, argv + argc}, host != nullptr ? *host : regatta::runner::kNoHost);
}
