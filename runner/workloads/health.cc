#include <chrono>

#include "runner/catalog/catalog.h"
#include "runner/loops/health_device.h"
#include "runner/loops/health_links.h"

namespace regatta::runner {
namespace {

void MeasureHealth(const Context& context, const Request& request) {
  using namespace std::chrono_literals;
  const bool is_quick = context.params.Is("level", "quick");
  // A CPU has fewer precisions to check, and more noise to see past.
  const int quick_rounds = context.device.torch().is_cpu() ? 24 : 6;
  if (request.part != "links") {
    MeasureDeviceHealth(context, {.rounds = is_quick ? quick_rounds : 32,
                                  .patterns = is_quick ? 1 : 4,
                                  .all_host_memory = !is_quick,
                                  .sustained = request.stopping.duration.value_or(is_quick ? 10s : 300s)});
  }
  if (request.part != "devices") MeasureLinks(context, is_quick ? 200ms : 1s);
}

CatalogEntry HealthEntry() {
  return {
      .description =
          {.name = "health",
           .summary = "Checks each device's speed, memory, links and counters; see `regatta health`",
           .parameters = {ChoiceParameter("level", "How thorough it is; burn-in needs a duration",
                                          {"quick", "full", "burn-in"}),
                          ChoiceParameter("accept", "Whether the machine is held to these values from now on",
                                          {"no", "yes"}),
                          ChoiceParameter("drain", "Whether a device that fails is taken out of service",
                                          {"no", "yes"})},
           .metrics = {{"failed_devices", "count", "How many devices failed"}}},
      .measure = MeasureHealth};
}

const Registration kHealth(HealthEntry);

}  // namespace
}  // namespace regatta::runner
