#include "runner/loops/largest_batch.h"

#include <algorithm>
#include <iostream>
#include <sstream>

#include "runner/devices/current_failure.h"

namespace regatta::runner {
namespace {

// The most samples that a step had. Absent if it ran out of memory.
std::optional<std::int64_t> Try(const CatalogEntry& entry, const Context& context, std::int64_t batch) {
  context.events.Progress("setup", {}, Text("trying batch=", batch));
  Params params = context.params;
  params.Set("batch", std::to_string(batch));
  std::ostringstream discarded;
  Events events(discarded);
  const Context trial{.params = params,
                      .device = context.device,
                      .group = context.group,
                      .budget = context.budget,
                      .cache = context.cache,
                      .events = events,
                      .strategy = context.strategy};
  try {
    const std::unique_ptr<Workload> workload = entry.set_up(trial);
    const std::int64_t samples = std::max(workload->Step().samples, workload->Step().samples);
    context.device.Synchronize();
    std::cerr << Text("batch=", batch, " fits\n");
    return samples;
  } catch (const std::exception&) {
    const std::string_view reason = CurrentFailure().reason();
    if ((reason != kOutOfMemory && reason != kTooLarge) || batch == 1) throw;
    std::cerr << Text("batch=", batch, " does not fit\n");
    return std::nullopt;
  }
}

}  // namespace

std::int64_t LargestBatch(const CatalogEntry& entry, const Context& context) {
  if (context.group.size() > 1 || context.device.defers())
    throw Failure(kUnsupported, "batch=max needs a single cpu, cuda or mps device");
  if (context.device.records())
    throw Failure(kUnsupported,
                  "batch=max does not go with CUDA graphs or compiled steps, which keep their memory");
  const auto parameter = std::ranges::find(entry.description.parameters, "batch", &Parameter::name);
  std::int64_t too_large = static_cast<std::int64_t>(parameter->maximum.value_or(1)) + 1;
  std::int64_t fits = 0;
  while (fits + 1 < too_large) {
    const std::int64_t batch = std::clamp<std::int64_t>(2 * fits, 1, (fits + too_large) / 2);
    const std::optional<std::int64_t> samples = Try(entry, context, batch);
    if (samples && *samples < batch) return *samples;  // The whole of the data fits.
    (samples ? fits : too_large) = batch;
  }
  return fits;
}

}  // namespace regatta::runner
