#include "runner/entry.h"

#include <ATen/Context.h>
#include <ATen/Parallel.h>

#include <algorithm>
#include <fstream>
#include <iostream>

#include "runner/catalog.h"
#include "runner/current_failure.h"
#include "runner/harness/harness.h"
#include "runner/host_memory.h"
#include "runner/largest_batch.h"
#include "runner/math_library.h"
#include "runner/profile.h"

namespace regatta::runner {
namespace {

void Describe(Events& events) {
  std::vector<Description> workloads;
  for (const CatalogEntry& entry : Catalog()) workloads.push_back(entry.description);
  events.Runtime(RuntimeVersion(), Device::Available(), workloads);
}

int ChooseThreads(const Request& request) {
  if (request.params.Has("threads")) return static_cast<int>(request.params.Integer("threads"));
  // A sweep over workers asks how independent single threads scale, from its first point on.
  if (request.params.Has("workers")) return 1;
  return request.cpus.value_or(at::get_num_threads());
}

void Run(Request request, Events& events) {
  const std::vector<CatalogEntry> catalog = Catalog();
  const auto entry = std::ranges::find(catalog, request.workload,
                                       [](const CatalogEntry& each) { return each.description.name; });
  if (entry == catalog.end())
    throw Failure(kUnsupported, "this runtime has no workload '", request.workload, "'");
  request.params.Complete(entry->description);

  const Device device(request.device);
  SetThreads(ChooseThreads(request));
  if (request.params.Has("memory")) {
    LimitHostMemory(request.params.Number("memory") * 0x1p30);
  } else if (request.memory) {
    LimitHostMemory(*request.memory * 0.9);  // The rest is for what is not a tensor.
  }
  std::cerr << Text(request.workload, " on ", device.kind(), " with ", RuntimeVersion(),
                    ", threads=", at::get_num_threads(), "\n");

  const Context context{.params = request.params,
                        .device = device,
                        .budget = request.stopping.budget(),
                        .cache = request.cache,
                        .events = events};
  if (request.params.Is("batch", "max")) {
    const std::int64_t batch = LargestBatch(*entry, context);
    request.params.Set("batch", std::to_string(batch));
    events.Metric("largest_batch", static_cast<double>(batch), "count");
  }
  at::manual_seed(request.params.Integer("seed"));
  RecordSoftware(context);
  Instruments instruments{.now = [] { return Seconds(std::chrono::steady_clock::now().time_since_epoch()); },
                          .synchronize = [&] { device.Synchronize(); }};
  std::ifstream turns(request.turns);
  if (!request.turns.empty()) instruments.await_turn = [&] { return turns.get() == 't'; };
  std::function<void(Workload&)> profile;
  if (request.profile) profile = [&](Workload& workload) { Profile(workload, device, events); };
  Harness harness(instruments, request.stopping, entry->description.metrics.front().unit, events, std::cerr);
  harness.Run([&] { return entry->set_up(context); }, profile);
  if (const std::optional<double> peak = device.PeakAllocated())
    events.Metric("peak_allocated_memory", *peak, "bytes");
}

int Main(const std::vector<std::string>& arguments) {
  const char* path = std::getenv("REGATTA_EVENTS");
  std::ofstream file;
  if (path != nullptr) file.open(path, std::ios::app);
  Events events(path != nullptr ? file : std::cout);
  try {
    if (!file) throw Failure("error", "cannot write to ", path);
    if (arguments.size() == 2 && arguments[1] == "describe") {
      Describe(events);
    } else if (arguments.size() > 2 && arguments[1] == "run") {
      Run(Request(std::span(arguments).subspan(2)), events);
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

int RegattaRunnerMain(int argc, char** argv) { return regatta::runner::Main({argv, argv + argc}); }
