#include "core/plan/plan.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/error.h"
#include "base/origin.h"
#include "base/suggest.h"
#include "core/plan/ab_plan.h"
#include "core/plan/command.h"
#include "core/plan/command_extras.h"
#include "core/plan/devices.h"
#include "core/plan/features.h"
#include "core/plan/gangs.h"
#include "core/plan/health_plan.h"
#include "core/plan/newer_choices.h"
#include "core/plan/ranks.h"
#include "core/plan/runtimes.h"
#include "core/plan/selector.h"
#include "core/plan/serving.h"
#include "core/plan/sweep.h"
#include "core/types/annotations.h"
#include "core/types/limits.h"
#include "core/types/run_state.h"

namespace regatta {
namespace {

using Agents = std::vector<const v1::Agent*>;

Agents ChooseAgents(const v1::JobSpec& spec, std::span<const v1::Agent> fleet) {
  Agents agents = SelectAgents(spec.selector(), fleet);
  if (spec.selector().empty()) {
    std::erase_if(
        agents, [](const v1::Agent* agent) { return !agent->online() || agent->drained().contains(kHost); });
    if (agents.empty())
      throw Invalid("no agent is online and in service; --on all queues the job until they return");
  }
  return agents;
}

bool AnyHasPyTorch(const Agents& agents) {
  return std::ranges::any_of(agents, [](const v1::Agent* agent) { return !KindsOf(*agent).empty(); });
}

Error UnknownWorkload(const std::string& name, const Agents& agents) {
  if (const std::string_view needed = AllowedAs(absl::AsciiStrToLower(name)); !needed.empty())
    return Invalid("no matching agent was started with --allow {}", needed);
  if (!AnyHasPyTorch(agents))
    return Invalid("no matching agent has a PyTorch yet; see `regatta-agent runtime add --help`");
  std::set<std::string> known;
  for (const v1::Agent* agent : agents) {
    for (const v1::Runtime& runtime : agent->runtimes()) {
      for (const v1::Workload& workload : runtime.workloads()) known.insert(workload.name());
    }
  }
  return Invalid("unknown workload '{}'; {}", name, Suggest(name, {known.begin(), known.end()}));
}

// A description of a workload that the agents are all too old to have, so that their runs can be skipped.
std::optional<v1::Workload> WorkloadNewerThan(const Agents& agents, const v1::Benchmark& benchmark) {
  if (benchmark.has_sides()) return std::nullopt;
  if (IsNewerWorkload(benchmark.workload()) && AnyHasPyTorch(agents)) return UndeclaredWorkload(benchmark);
  v1::Task task;
  task.set_workload(absl::AsciiStrToLower(benchmark.workload()));
  const auto is_too_old = [&](const v1::Agent* agent) { return !UnsupportedFeature(*agent, task).empty(); };
  if (task.workload() == kServing && std::ranges::all_of(agents, is_too_old)) return ServingWorkload();
  return std::nullopt;
}

// A runtime that no agent has is most likely misspelt.
void CheckRuntime(const v1::Task& task, const Agents& agents) {
  if (task.has_contest()) {
    CheckRuntime(task.contest().a(), agents);
    CheckRuntime(task.contest().b(), agents);
  } else if (std::ranges::none_of(
                 agents, [&](const v1::Agent* agent) { return RuntimeFor(*agent, task) != nullptr; })) {
    throw Invalid("{}", WhyCannotRun(*agents[0], task));
  }
}

// A benchmark's tasks as each agent understands them. Agents of different versions may differ, but most
// describe a workload alike, so each distinct description is expanded once.
class SweepsByAgent {
 public:
  SweepsByAgent(const v1::Benchmark& benchmark, const Agents& agents)
      : adapts_(!benchmark.devices().empty()) {
    std::string first_refusal;
    for (const v1::Agent* agent : agents) {
      const v1::Workload* workload = FindWorkload(*agent, benchmark.workload());
      const auto [entry, is_new] =
          distinct_.try_emplace(workload != nullptr ? workload->SerializeAsString() : "");
      Expansion& expansion = entry->second;
      by_agent_[agent] = &expansion;
      if (!is_new || workload == nullptr) continue;
      try {
        // WhyCannotRun later skips the points that have a choice which the agent lacks.
        const v1::Workload widened = WithNewerChoices(*workload, benchmark);
        expansion.tasks = benchmark.has_sides() ? std::vector{MakeAbTask(benchmark, widened)}
                                                : ExpandSweep(benchmark, widened);
        if (accepted_ == nullptr) accepted_ = &expansion;
      } catch (const Error& error) {
        expansion.refusal = fmt::format("{} (another agent takes this, so upgrade the agent)", error.what());
        if (first_refusal.empty()) first_refusal = error.what();
      }
    }
    if (accepted_ == nullptr && !first_refusal.empty()) throw Invalid("{}", first_refusal);
    if (const auto newer = accepted_ == nullptr ? WorkloadNewerThan(agents, benchmark) : std::nullopt) {
      distinct_[""].tasks = ExpandSweep(benchmark, *newer);
      accepted_ = &distinct_[""];
      return;
    }
    At(benchmark.origin(), [&] {
      if (accepted_ == nullptr) throw UnknownWorkload(benchmark.workload(), agents);
      for (const v1::Task& task : accepted_->tasks) {
        CheckRuntime(task, agents);
        CheckHealthTask(benchmark, task);
      }
    });
  }

  // A copy would point into the original.
  SweepsByAgent(const SweepsByAgent&) = delete;
  SweepsByAgent(SweepsByAgent&&) = default;

  std::size_t points() const { return accepted_->tasks.size(); }

  std::size_t Bytes() const {
    std::size_t bytes = 0;
    for (const v1::Task& task : accepted_->tasks) bytes += task.ByteSizeLong();
    return bytes;
  }

  // The benchmark's runs, without an agent's id yet. Those that the agent cannot do are marked as skipped.
  std::vector<v1::Run> RunsFor(const v1::Agent& agent) const {
    const Expansion& expansion = *by_agent_.at(&agent);
    std::vector<v1::Run> runs;
    for (const v1::Task& task : expansion.tasks.empty() ? accepted_->tasks : expansion.tasks) {
      const std::string why_not = WhyCannotRun(agent, task);
      if (adapts_ && LacksDevices(agent, task) && ReasonFor(why_not) != reason::kDrained) continue;
      v1::Run& run = runs.emplace_back();
      *run.mutable_task() = task;
      run.set_message(why_not.empty() ? expansion.refusal : why_not);
      run.set_state(run.message().empty() ? v1::RUN_STATE_QUEUED : v1::RUN_STATE_SKIPPED);
      if (!run.message().empty()) run.set_reason(ReasonFor(run.message()));
    }
    return runs;
  }

 private:
  struct Expansion {
    std::vector<v1::Task> tasks;
    std::string refusal;
  };

  bool adapts_;
  std::map<std::string, Expansion> distinct_;
  std::map<const v1::Agent*, const Expansion*> by_agent_;
  const Expansion* accepted_ = nullptr;
};

int RepeatCount(const v1::Benchmark& benchmark) {
  if (benchmark.repeat() < 0 || benchmark.repeat() > limits::kRepeats) {
    throw Invalid("repeat takes 1 to {}, not {}", limits::kRepeats, benchmark.repeat());
  }
  return std::max(benchmark.repeat(), 1);
}

// Agents that can do the largest number of the job's runs. They can all do the very same ones, since the job
// is planned once for whichever of them takes it.
Agents MostCapable(const Agents& agents, const std::vector<SweepsByAgent>& sweeps) {
  std::map<std::string, Agents> by_runs;  // The key has a line for each run that they can do.
  for (const v1::Agent* agent : agents) {
    std::string runs;
    for (std::size_t i = 0; i < sweeps.size(); ++i) {
      for (std::size_t point = 0; const v1::Run& run : sweeps[i].RunsFor(*agent)) {
        if (run.state() == v1::RUN_STATE_QUEUED)
          runs += fmt::format("{} {} {}\n", i, point, run.task().device());
        ++point;
      }
    }
    by_runs[runs].push_back(agent);
  }
  return std::ranges::max_element(by_runs, {},
                                  [](const auto& alike) {
                                    return std::pair(std::ranges::count(alike.first, '\n'),
                                                     std::ranges::count_if(alike.second, &v1::Agent::online));
                                  })
      ->second;
}

// One run or, with `per_device`, one for each of the agent's accelerators of its kind.
std::vector<v1::Run> Bind(v1::Run run, const v1::Agent& agent, bool per_device) {
  run.set_agent_id(agent.id());
  run.set_machine(agent.name());
  ChooseDevice(agent, *run.mutable_task());
  std::vector<v1::Run> runs;
  for (const v1::Device& device : agent.devices()) {
    if (per_device && KindOf(device.name()) == run.task().device() &&
        !agent.drained().contains(device.name()))
      runs.emplace_back(run).mutable_task()->set_device(device.name());
  }
  if (runs.empty()) runs.push_back(std::move(run));
  return runs;
}

void AddRuns(std::vector<v1::Run> runs, int repeat, const v1::Agent& agent, const v1::JobSpec& spec,
             std::vector<v1::Run>& planned) {
  for (v1::Run& run : runs) {
    run.set_repeat(repeat);
    if (Nodes(run.task()) > 1 && (spec.any() || spec.per_device()))
      throw Invalid("several nodes do not go with --any or --per-device; choose their agents with --on");
    if (spec.any()) {
      planned.push_back(std::move(run));
    } else {
      std::ranges::move(Bind(std::move(run), agent, spec.per_device()), std::back_inserter(planned));
    }
  }
}

std::vector<SweepsByAgent> ReadBenchmarks(const v1::JobSpec& spec, const Agents& agents) {
  if (spec.benchmarks().empty()) throw Invalid("the job names no workload");
  std::vector<SweepsByAgent> sweeps;
  std::size_t points = 0;
  std::size_t runs = 0;
  std::size_t bytes = 0;
  for (const v1::Benchmark& benchmark : spec.benchmarks()) {
    sweeps.emplace_back(benchmark, agents);
    const int repeats = At(benchmark.origin(), [&] { return RepeatCount(benchmark); });
    const std::size_t copies = repeats * (spec.any() ? 1 : agents.size());
    runs += sweeps.back().points() * copies;
    // A job with too many runs gets that error instead.
    bytes += sweeps.back().Bytes() * (runs > limits::kRunsPerJob ? 1 : copies);
    CheckPlanBytes(bytes);
    points += sweeps.back().points();
    if (points > limits::kPointsPerJob) {
      throw Invalid("the suite has more than the {} points that a job may have", limits::kPointsPerJob);
    }
  }
  if (runs > limits::kRunsPerJob) {
    throw Invalid("points × agents × repeats make {} runs, and a job may have {}", runs, limits::kRunsPerJob);
  }
  return sweeps;
}

}  // namespace

Plan PlanJob(const v1::JobSpec& spec, std::span<const v1::Agent> fleet) {
  if (spec.ByteSizeLong() > limits::kSpecBytes)
    throw Invalid("a job's spec may have {} bytes", limits::kSpecBytes);
  if (spec.any() && spec.per_device())
    throw Invalid("--per-device needs to know its agents, so it does not go with --any");
  CheckAnnotations(spec.annotations());
  CheckCommandNames(spec, fleet);
  Agents agents = ChooseAgents(spec, fleet);
  const std::vector<SweepsByAgent> sweeps = ReadBenchmarks(spec, agents);

  Plan plan;
  int gangs = 0;
  if (spec.any()) {
    agents = MostCapable(agents, sweeps);
    for (const v1::Agent* agent : agents) plan.candidates.push_back({agent->id()});
    agents.resize(1);
  }
  for (int i = 0; i < spec.benchmarks_size(); ++i) {
    for (int repeat = 1; repeat <= RepeatCount(spec.benchmarks(i)); ++repeat) {
      std::vector<v1::Run> runs;
      for (const v1::Agent* agent : agents) AddRuns(sweeps[i].RunsFor(*agent), repeat, *agent, spec, runs);
      FormGangs(runs, agents, gangs);
      std::ranges::move(runs, std::back_inserter(plan.runs));
      if (plan.runs.size() > limits::kRunsPerJob)
        throw Invalid("with each device in turn, the job has more than {} runs", limits::kRunsPerJob);
    }
  }
  if (plan.runs.empty()) throw Invalid("no matching agent has any of the devices that the job is for");
  for (v1::Run& run : plan.runs) UseOwnWorkloadName(*run.mutable_task());
  return plan;
}

}  // namespace regatta
