#pragma once

#include <span>
#include <vector>

#include "regatta/v1/agent.pb.h"
#include "regatta/v1/run.pb.h"

namespace regatta {

// Among the runs of one benchmark and repeat, bound to their agents, groups those of a task with several
// nodes into gangs. A gang's agents have the same kind of device and PyTorch, and come in the order of
// `agents`. What is left over is skipped. `gangs` counts the job's. Throws if a task has too few agents for
// any.
void FormGangs(std::vector<v1::Run>& runs, std::span<const v1::Agent* const> agents, int& gangs);

// Node 0 keeps what describes the whole gang, and every other node only what describes itself.
void KeepNodesPart(int node, v1::Outcome& outcome);

}  // namespace regatta
