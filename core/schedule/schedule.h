#pragma once

#include <chrono>
#include <span>

#include "regatta/v1/agent.pb.h"
#include "regatta/v1/schedule.pb.h"

namespace regatta {

// Lower than that of any job that a person submits. Reruns that confirm a regression are just above it.
inline constexpr int kScheduledPriority = -1'000'000'000;

// Throws unless it could fire. Its selector need not match yet, but some agent must take its benchmarks.
void CheckSchedule(const v1::Schedule& schedule, std::span<const v1::Agent> fleet);

// A schedule's settings, with the defaults filled in.
std::string ZoneOf(const v1::Schedule& schedule);
v1::JobSpec SpecOf(const v1::Schedule& schedule);
std::chrono::milliseconds DeadlineOf(const v1::Schedule& schedule);
double MinChangeOf(const v1::Schedule& schedule);

}  // namespace regatta
