#pragma once

#include <chrono>
#include <span>
#include <string>
#include <vector>

#include "core/plan/plan.h"
#include "regatta/v1/rental.pb.h"

// The runs of a job that rents machines.
namespace regatta {

// The plan for the job's own agents, which is empty if it only rents.
Plan PlanOwnAgents(const v1::JobSpec& spec, std::span<const v1::Agent> fleet);

// Throws if the job is one that no rented machine could run, so that no money is spent on it. Built-in
// workloads are checked against `known`, which other agents have described. Returns a note if there are none,
// and if the runs cannot fit in the time.
std::vector<std::string> CheckRentedJob(const v1::JobSpec& spec, std::span<const v1::Provider> providers,
                                        std::span<const v1::Runtime> known,
                                        std::chrono::seconds shortest_rental);

// Whether the job needs PyTorch on the machine.
bool NeedsRunner(const v1::JobSpec& spec);

// The queued run that stands for a machine's runs until it has joined.
v1::Task PlaceholderTask(const v1::JobSpec& spec);

// The job's runs on a rented machine that has joined. Throws if it can make none of them, or if its PyTorch
// cannot use its accelerator.
Plan PlanRentedMachine(v1::JobSpec spec, const v1::Agent& agent);

}  // namespace regatta
