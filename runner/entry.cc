#include "runner/entry.h"

#include <ATen/Context.h>
#include <ATen/Parallel.h>

#include <algorithm>
#include <fstream>
#include <iostream>

#include "runner/catalog.h"
#include "runner/harness/failure.h"
#include "runner/harness/harness.h"
#include "runner/math_library.h"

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
  at::manual_seed(request.params.Integer("seed"));
  std::cerr << Text(request.workload, " on ", device.kind(), " with ", RuntimeVersion(),
                    ", threads=", at::get_num_threads(), "\n");

  const Context context{
      .params = request.params, .device = device, .budget = request.stopping.budget(), .events = events};
  RecordSoftware(context);
  const Instruments instruments{
      .now = [] { return Seconds(std::chrono::steady_clock::now().time_since_epoch()); },
      .synchronize = [&] { device.Synchronize(); }};
  Harness(instruments, request.stopping, entry->description.metrics.front().unit, events, std::cerr).Run([&] {
    return entry->set_up(context);
  });
}

// Call while handling an exception.
Failure CurrentFailure() {
  try {
    throw;
  } catch (const Failure& failure) {
    return failure;
  } catch (const std::bad_alloc&) {
    return Failure(kOutOfMemory, "the host is out of memory");
  } catch (const c10::Error& error) {
    // Only CUDA has a type for running out of memory, and few operators have one for a missing dtype.
    const std::string message = error.what_without_backtrace();
    const auto says = [&](const char* words) { return message.find(words) != std::string::npos; };
    if (says("out of memory") || says("can't allocate memory")) return Failure(kOutOfMemory, message);
    if (says("not implemented for") || says("not currently implemented for"))
      return Failure(kUnsupported, message);
    return Failure("error", message);
  } catch (const std::exception& error) {
    return Failure("error", error.what());
  }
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
