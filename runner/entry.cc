#include "runner/entry.h"

#include <ATen/Context.h>
#include <ATen/Parallel.h>

#include <algorithm>
#include <fstream>
#include <iostream>

#include "runner/capture.h"
#include "runner/catalog.h"
#include "runner/current_failure.h"
#include "runner/harness/harness.h"
#include "runner/host_memory.h"
#include "runner/largest_batch.h"
#include "runner/math_library.h"
#include "runner/mode.h"
#include "runner/parallel/clock.h"
#include "runner/parallel/slowest_rank.h"
#include "runner/profile.h"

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
  // A sweep over workers asks how independent single threads scale, from its first point on.
  if (request.params.Has("workers")) return 1;
  return std::max(request.cpus.value_or(at::get_num_threads()) / static_cast<int>(host.local_ranks), 1);
}

// The ranks of a machine divide it between them.
void Confine(const Request& request, const RegattaHost& host) {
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

void Measure(const CatalogEntry& entry, const Request& request, const Context& context, std::ostream& log) {
  const Device& device = context.device;
  SharedClock clock(device, context.group);
  Instruments instruments{.now = [&] { return clock.Now(); }, .synchronize = [&] { device.Synchronize(); }};
  if (device.defers()) instruments.compilations = [&] { return clock.compilations(); };
  if (Captures(context)) instruments.compilations = [&] { return device.Compilations(); };
  std::ifstream turns(request.turns);
  if (!request.turns.empty()) instruments.await_turn = [&] { return turns.get() == 't'; };
  std::function<void(Workload&)> profile;
  if (request.profile) profile = [&](Workload& workload) { Profile(workload, context); };
  Harness harness(instruments, request.stopping, entry.description.metrics.front().unit, context.events, log);
  const auto set_up = [&] {
    std::unique_ptr<Workload> workload = entry.set_up(context);
    Rehearse(context, *workload);
    return workload;
  };
  harness.Run(set_up, profile);
  if (const std::optional<double> peak = device.PeakAllocated())
    context.events.Metric("peak_allocated_memory", context.group.Max({*peak})[0], "bytes");
  if (!request.params.Is("epochs", "0")) FindSlowestRank(harness.workload(), context);
}

void Run(Request request, const RegattaHost& host, Events& events, std::ostream& log) {
  const std::vector<CatalogEntry> catalog = Catalog();
  const auto entry = std::ranges::find(catalog, request.workload,
                                       [](const CatalogEntry& each) { return each.description.name; });
  if (entry == catalog.end())
    throw Failure(kUnsupported, "this runtime has no workload '", request.workload, "'");
  request.params.Complete(entry->description);

  const Device device(request.device, host);
  if (request.profile && (device.defers() || device.records()))
    throw Failure(kUnsupported, "this ", device.kind(),
                  " device runs whole graphs, so its operators cannot be timed");
  const Group group(host);
  group.Verify(RanksAskedFor(request.params), device.torch());
  Confine(request, host);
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
                        .save = request.save};
  ApplyMode(context);
  if (request.params.Is("batch", "max")) {
    const std::int64_t batch = LargestBatch(*entry, context);
    request.params.Set("batch", std::to_string(batch));
    events.Metric("largest_batch", static_cast<double>(batch), "count");
  }
  at::manual_seed(request.params.Integer("seed"));
  RecordSoftware(context);
  Measure(*entry, request, context, log);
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
    } else if (arguments.size() > 2 && arguments[1] == "run") {
      // A machine's first rank speaks for the others, who only report a failure.
      std::ostream nowhere(nullptr);
      Events unheard(nowhere);
      const bool speaks = host.local_rank == 0;
      Run(Request(std::span(arguments).subspan(2)), host, speaks ? events : unheard,
          speaks ? std::cerr : nowhere);
    } else {
      throw Failure(kBadInput, "usage: regatta-runner describe | run WORKLOAD [NAME=VALUE…] [--seconds=S]");
    }
    return 0;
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
