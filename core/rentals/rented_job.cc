#include "core/rentals/rented_job.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

#include <algorithm>

#include "base/durations.h"
#include "base/origin.h"
#include "core/plan/command.h"
#include "core/plan/devices.h"
#include "core/plan/features.h"
#include "core/plan/own_code.h"
#include "core/plan/runtimes.h"
#include "core/plan/serving.h"
#include "core/types/annotations.h"

namespace regatta {
namespace {

// The values of --allow that the benchmark needs.
std::vector<std::string> PermissionsFor(const v1::Benchmark& benchmark) {
  const std::string workload = absl::AsciiStrToLower(benchmark.workload());
  std::vector<std::string> needed;
  if (!AllowedAs(workload).empty()) needed.emplace_back(AllowedAs(workload));
  if (RunsOwnCode(benchmark)) needed.emplace_back(UsesPyTorch(workload) ? "models" : "commands");
  return needed;
}

void CheckBenchmarkForRenting(const v1::Benchmark& benchmark, const v1::Provider& provider) {
  for (const std::string& needed : PermissionsFor(benchmark)) {
    if (std::ranges::count(provider.allowed(), needed) == 0)
      throw Invalid("the provider {} was not added with --allow {}", provider.name(), needed);
  }
  if (!benchmark.command().secrets().empty())
    throw Invalid("a rented machine has no secrets to give to a command");
  for (const v1::Axis& axis : benchmark.sweep()) {
    if (absl::EqualsIgnoreCase(axis.name(), "nodes") && UsesPyTorch(benchmark.workload()) &&
        std::ranges::any_of(axis.values(), [](const std::string& value) { return value != "1"; }))
      throw Invalid("a run on several nodes cannot use rented machines, which each work alone");
  }
}

// An agent as a rented one will be, but for its devices.
v1::Agent ExpectedAgent(std::span<const v1::Runtime> known) {
  v1::Agent agent;
  agent.set_name("a rented machine");
  agent.set_online(true);
  for (const std::string& feature : AgentFeatures()) agent.add_features(feature);
  v1::Runtime& own_code = *agent.add_runtimes();
  own_code.add_devices("cpu");
  *own_code.add_workloads() = CommandWorkload();
  *own_code.add_workloads() = ServingWorkload();
  for (const v1::Runtime& each : known) (*agent.add_runtimes() = each).set_name("rented");
  return agent;
}

// Of the runs that cannot stop early.
std::chrono::seconds FixedDurations(const Plan& plan) {
  std::chrono::seconds total{0};
  for (const v1::Run& run : plan.runs) {
    const v1::Stopping& stopping = run.task().stopping();
    if (!stopping.has_precision() && !stopping.has_until())
      total += std::chrono::seconds(stopping.duration().seconds());
  }
  return total;
}

}  // namespace

Plan PlanOwnAgents(const v1::JobSpec& spec, std::span<const v1::Agent> fleet) {
  return spec.has_rent() && spec.selector().empty() ? Plan() : PlanJob(spec, fleet);
}

std::vector<std::string> CheckRentedJob(const v1::JobSpec& spec, std::span<const v1::Provider> providers,
                                        std::span<const v1::Runtime> known,
                                        std::chrono::seconds shortest_rental) {
  if (spec.any()) throw Invalid("--any does not go with --rent, since every rented machine runs the job");
  if (spec.benchmarks().empty()) throw Invalid("the job names no workload");
  CheckAnnotations(spec.annotations());
  const v1::Agent agent = ExpectedAgent(known);
  const bool knows_built_ins = FindWorkload(agent, "gemm") != nullptr;
  std::vector<std::string> notes;
  v1::JobSpec checked;
  for (const v1::Benchmark& benchmark : spec.benchmarks()) {
    for (const v1::Provider& provider : providers) {
      if (std::ranges::any_of(spec.rent().machines(), [&](const v1::Rent::Machine& machine) {
            return absl::EqualsIgnoreCase(machine.provider(), provider.name());
          }))
        At(benchmark.origin(), [&] { CheckBenchmarkForRenting(benchmark, provider); });
    }
    if (FindWorkload(agent, benchmark.workload()) != nullptr ||
        (knows_built_ins && !absl::EqualsIgnoreCase(benchmark.workload(), kModel))) {
      (*checked.add_benchmarks() = benchmark).clear_devices();
    } else if (notes.empty()) {
      notes.push_back(fmt::format(
          "No agent has described '{}' yet, so a mistake in it shows only once a machine has joined.",
          benchmark.workload()));
    }
  }
  if (checked.benchmarks().empty()) return notes;
  if (const auto asked = FixedDurations(PlanJob(checked, {&agent, 1})); asked > shortest_rental) {
    notes.push_back(fmt::format("The runs' durations add up to {}, so a machine will end before they do.",
                                FormatDuration(asked)));
  }
  return notes;
}

bool NeedsRunner(const v1::JobSpec& spec) {
  return std::ranges::any_of(spec.benchmarks(), [](const v1::Benchmark& benchmark) {
    return UsesPyTorch(absl::AsciiStrToLower(benchmark.workload()));
  });
}

v1::Task PlaceholderTask(const v1::JobSpec& spec) {
  const v1::Benchmark& first = spec.benchmarks(0);
  v1::Task task;
  task.set_workload(first.command().name().empty() ? absl::AsciiStrToLower(first.workload())
                                                   : first.command().name());
  return task;
}

Plan PlanRentedMachine(v1::JobSpec spec, const v1::Agent& agent) {
  const std::vector<std::string> usable = KindsOf(agent);
  for (const v1::Device& device : agent.devices()) {
    if (NeedsRunner(spec) && std::ranges::count(usable, KindOf(device.name())) == 0)
      throw Invalid("its PyTorch cannot use its {}, so the job would measure its CPU", device.model());
  }
  spec.set_selector("all");
  return PlanJob(spec, {&agent, 1});
}

}  // namespace regatta
