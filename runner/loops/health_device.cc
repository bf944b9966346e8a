#include "runner/loops/health_device.h"

#include <ATen/ATen.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <functional>
#include <string>
#include <vector>

#include "runner/backends/precision.h"
#include "runner/backends/product.h"
#include "runner/backends/product_check.h"
#include "runner/devices/current_failure.h"
#include "runner/devices/host_memory.h"
#include "runner/harness/failure.h"
#include "runner/loops/memory_patterns.h"

namespace regatta::runner {
namespace {

// Longer than the periods of a CPU quota, so that a throttled process cannot look fast.
constexpr Seconds kHealthWindow = std::chrono::milliseconds(250);

// One piece of work, and its rate in each window.
struct TimedWork {
  // Returns the window's length. A device with a queue gets many steps between two waits.
  Seconds TakeWindow(const Device& device) {
    if (!dtype.empty()) UsePrecision(device, dtype);
    const std::int64_t compilations = device.Compilations();
    const auto start = std::chrono::steady_clock::now();
    Seconds elapsed{};
    double work = 0;
    while (elapsed < kHealthWindow) {
      for (std::int64_t i = 0; i < steps_at_once; ++i) {
        step();
        device.EndStep();
      }
      device.Synchronize();
      work += amount * static_cast<double>(steps_at_once);
      const Seconds before = std::exchange(elapsed, std::chrono::steady_clock::now() - start);
      if (device.queues() && elapsed - before < kHealthWindow / 8) steps_at_once *= 2;
    }
    if (device.Compilations() == compilations) rates.push_back(work / elapsed.count());
    return elapsed;
  }

  std::string name;
  std::string dtype;
  std::string unit;
  double amount = 0;  // Of one step.
  std::function<void()> step;
  std::int64_t steps_at_once = 1;
  std::vector<double> rates;
};

double QuantileOf(std::vector<double> values, double share) {
  if (values.empty()) throw Failure("recompiling", "the device compiled in every window");
  std::ranges::sort(values);
  return values[static_cast<std::size_t>(std::round(share * static_cast<double>(values.size() - 1)))];
}

// The last is the one that loads the device most.
std::vector<std::string> PrecisionsToCheck(const Device& device) {
  if (device.torch().is_cuda()) return {"fp32", "tf32", "fp8", "bf16", "fp16"};
  if (device.torch().is_mps()) return {"fp16", "fp32"};
  if (device.torch().is_cpu()) return {"bf16", "fp64", "fp32"};
  return {device.torch().is_lazy() ? "fp32" : "bf16"};
}

Factors FactorsToCheck(const Device& device, const std::string& dtype) {
  const bool on_cpu = device.torch().is_cpu() || device.torch().is_lazy();
  const std::int64_t side = device.torch().is_mps() ? 2048 : 4096;
  return RandomFactors(on_cpu ? 1024 : side, UsePrecision(device, dtype), device.torch());
}

double GigaflopOf(const Factors& factors) {
  return 2 * std::pow(static_cast<double>(factors.a.size(0)), 3) / 1e9;
}

std::vector<TimedWork> PrepareProducts(const Device& device) {
  std::vector<TimedWork> products;
  for (const std::string& dtype : PrecisionsToCheck(device)) {
    try {
      if (IsEmulated(device, dtype)) continue;
      const Factors factors = FactorsToCheck(device, dtype);
      at::Tensor product = factors.UnwrittenProduct();
      factors.MultiplyInto(product);
      CheckProduct(factors.a, factors.b, product, dtype);
      products.push_back({.name = dtype,
                          .dtype = dtype,
                          .unit = "GFLOP/s",
                          .amount = GigaflopOf(factors),
                          .step = [factors, product]() mutable { factors.MultiplyInto(product); }});
    } catch (const std::exception&) {
      if (std::string_view(CurrentFailure().reason()) != kUnsupported) throw;
    }
  }
  if (products.empty())
    throw Failure(kUnsupported, "this ", device.kind(), " device multiplies in none of the precisions");
  return products;
}

// A triad, since a device that compiles may copy by renaming.
TimedWork PrepareTriad(const Device& device) {
  const at::Tensor source = at::ones({1 << 26}, at::device(device.torch()));
  const at::Tensor addend = at::ones_like(source);
  return {.name = "memory_bandwidth",
          .unit = "GB/s",
          .amount = 3 * static_cast<double>(source.nbytes()) / 1e9,
          .step = [source, addend, target = at::zeros_like(source)]() mutable {
            at::add_out(target, source, addend, 3);
          }};
}

// The works take turns, so that a disturbance of a few seconds spoils only some windows of each. Disturbances
// only ever slow a window, so a high quantile is steadier than a mean. Returns the precision for the load.
std::string MeasureRates(const Context& context, int rounds) {
  std::vector<TimedWork> works = PrepareProducts(context.device);
  std::string heaviest = works.back().dtype;
  works.push_back(PrepareTriad(context.device));
  for (int round = -1; round < rounds; ++round) {
    context.events.Progress("warmup", static_cast<double>(round + 1) / (rounds + 1), "rates");
    for (TimedWork& work : works) {
      work.TakeWindow(context.device);
      if (round < 0) work.rates.clear();
    }
  }
  for (const TimedWork& work : works)
    context.events.Metric(work.name, QuantileOf(work.rates, 0.9), work.unit);
  return heaviest;
}

// Only a GPU with memory of its own refuses an allocation in good time.
double BytesToTest(const Device& device, const HealthLevel& level) {
  constexpr double kSample = 0x1p31;
  if (device.torch().is_cuda()) return INFINITY;
  const double free = (device.torch().is_cpu() ? 0.8 : 0.4) * HostMemoryLimit();
  return level.all_host_memory && !device.defers() ? free : std::min(free, kSample);
}

void TestMemory(const Context& context, const HealthLevel& level) {
  MemoryPatterns memory(context.device, BytesToTest(context.device, level));
  std::int64_t errors = 0;
  for (int pattern = 0; pattern < level.patterns; ++pattern) {
    context.events.Progress("check", static_cast<double>(pattern) / level.patterns, "memory");
    const auto key = static_cast<std::int32_t>(0x55555555U * static_cast<unsigned>(pattern));
    for (const std::int32_t each : {key, ~key}) {
      memory.Write(each);
      errors += memory.CountErrors(each);
    }
  }
  context.events.Metric("memory_tested", memory.bytes(), "bytes");
  context.events.Metric("memory_errors", static_cast<double>(errors), "count");
}

// The first rate is that of the first tenth, or of the first 15 s. The lowest is that of the slowest tenth.
void ReportFade(const std::vector<double>& rates, Seconds elapsed, Events& events) {
  const auto median_of = [&](std::ptrdiff_t from, std::ptrdiff_t count) {
    return QuantileOf({rates.begin() + from, rates.begin() + std::min(from + count, std::ssize(rates))}, 0.5);
  };
  const std::ptrdiff_t tenth = std::max<std::ptrdiff_t>(std::ssize(rates) / 10, 1);
  std::pair<double, std::ptrdiff_t> lowest(INFINITY, 0);
  for (std::ptrdiff_t from = 0; from + tenth <= std::ssize(rates); from += tenth)
    lowest = std::min(lowest, {median_of(from, tenth), from});
  events.Metric(
      "first_rate",
      median_of(0, std::min(tenth, static_cast<std::ptrdiff_t>(std::chrono::seconds(15) / kHealthWindow))),
      "GFLOP/s");
  events.Metric("lowest_rate", lowest.first, "GFLOP/s");
  events.Metric(
      "lowest_rate_time",
      elapsed.count() * static_cast<double>(lowest.second + tenth) / static_cast<double>(rates.size()), "s");
  events.Metric("sustained_time", elapsed.count(), "s");
}

// A library gives the same bits for the same product each time, so any difference is the hardware's.
void SustainLoad(const Context& context, const std::string& dtype, Seconds duration) {
  // ROCm's library would otherwise add in any order.
  if (at::detail::getCUDAHooks().hasROCM()) at::globalContext().setDeterministicAlgorithms(true, true);
  const Factors factors = FactorsToCheck(context.device, dtype);
  at::Tensor first = factors.UnwrittenProduct();
  at::Tensor product = factors.UnwrittenProduct();
  factors.MultiplyInto(first);
  context.device.Synchronize();
  at::Tensor differing = at::zeros({}, at::device(context.device.torch()).dtype(at::kInt));
  double repeats = 0;
  TimedWork load{.dtype = dtype, .amount = GigaflopOf(factors), .step = [&] {
                   factors.MultiplyInto(product);
                   differing += product.ne(first).any();
                   ++repeats;
                 }};
  Seconds elapsed{};
  for (int window = 0; elapsed < duration || (load.rates.empty() && window < 10); ++window) {
    if (window % 4 == 0)
      context.events.Progress("measure", std::min(elapsed / duration, 1.0), "sustained load");
    elapsed += load.TakeWindow(context.device);
  }
  context.events.Progress("check");
  ReportFade(load.rates, elapsed, context.events);
  context.events.Metric("repeated_products", repeats, "count");
  context.events.Metric("differing_products", differing.item<double>(), "count");
}

}  // namespace

void MeasureDeviceHealth(const Context& context, const HealthLevel& level) {
  context.events.Progress("setup");
  if (context.device.torch().is_cpu())
    context.events.Metric("memory", static_cast<double>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)),
                          "bytes");
  const std::string dtype = MeasureRates(context, level.rounds);
  SustainLoad(context, dtype, level.sustained);
  TestMemory(context, level);  // While the device is hot, and weak cells show.
}

}  // namespace regatta::runner
