#include "server/api/result_queries.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

#include <set>

#include "base/error.h"
#include "core/advice/advice.h"
#include "core/compare/compare.h"
#include "core/plan/selector.h"
#include "core/results/peak_shares.h"
#include "core/types/limits.h"
#include "server/store/fleet/agent_lists.h"
#include "server/store/fleet/prices.h"
#include "server/store/history/histories.h"
#include "server/store/jobs/jobs.h"
#include "server/store/results/runs.h"

namespace regatta {
namespace {

std::vector<v1::Run> ReadRuns(store::Database& database, const v1::CompareRequest& request) {
  if (request.job_ids().empty() == request.workload().empty())
    throw Invalid("name either jobs or a workload");
  constexpr int kOneTooMany = limits::kRunsPerJob + 1;
  std::vector<v1::Run> runs;
  if (request.job_ids().empty()) {
    const std::string workload = absl::AsciiStrToLower(request.workload());
    runs = store::ListLatestRuns(database, workload, request.params(), kOneTooMany);
    // Any other result lets Narrow say which parameter is at fault.
    if (runs.empty()) runs = store::ListLatestRuns(database, workload, {}, limits::kRunsPerJob);
    if (runs.empty())
      throw NotFound("no agent has a result for the workload '{}'; for imported results, name their job",
                     request.workload());
  }
  for (const std::int64_t job : std::set(request.job_ids().begin(), request.job_ids().end())) {
    store::GetJob(database, {job});  // Throws if there is none.
    if (runs.size() < kOneTooMany)
      std::ranges::move(store::ListRuns(database, {job}, {}, kOneTooMany), std::back_inserter(runs));
  }
  if (runs.size() >= kOneTooMany) throw Invalid("a comparison may have {} runs", limits::kRunsPerJob);
  return runs;
}

void Narrow(std::vector<v1::Run>& runs, store::Database& database, const v1::CompareRequest& request) {
  if (!request.selector().empty()) {
    const std::vector<v1::Agent> fleet = store::ListAgents(database);
    std::set<std::string> agents;
    // An imported result has no agent, and its machine's name is its only label.
    const Selector selector(request.selector());
    const auto is_chosen_import = [&](const v1::Run& run) {
      Labels labels;
      labels["name"] = run.machine();
      return run.agent_id().empty() && !run.machine().empty() && selector.Matches(labels);
    };
    if (std::ranges::none_of(runs, is_chosen_import))
      SelectAgents(request.selector(), fleet);  // Throws if none.
    for (const v1::Agent& agent : fleet) {
      if (selector.Matches(agent.labels())) agents.insert(agent.id());
    }
    std::erase_if(
        runs, [&](const v1::Run& run) { return !agents.contains(run.agent_id()) && !is_chosen_import(run); });
    if (runs.empty())
      throw NotFound("none of these results is from an agent that matches '{}'", request.selector());
  }
  for (const auto& param : request.params()) {
    const std::string& name = param.first;
    const std::string& value = param.second;
    std::erase_if(runs, [&](const v1::Run& run) {
      return !absl::EqualsIgnoreCase(
          name == "device" ? run.task().device() : Lookup(run.task().params(), name), value);
    });
    if (runs.empty()) throw NotFound("none of these results has {}={}", name, value);
  }
}

// A cloud's catalogue has thousands of prices, so only those that could apply are read.
std::vector<v1::Price> PricesFor(store::Database& database, std::span<const v1::Run> runs) {
  std::set<std::string> subjects;
  for (const v1::Run& run : runs) subjects.insert({run.machine(), Lookup(PriceFactsOf(run), "instance")});
  return store::ListPricesOf(database, {subjects.begin(), subjects.end()});
}

}  // namespace

std::vector<v1::Run> ReadRunsToCompare(store::Database& database, const v1::CompareRequest& request) {
  std::vector<v1::Run> runs = ReadRuns(database, request);
  Narrow(runs, database, request);
  return runs;
}

v1::Comparison CompareRuns(store::Database& database, std::vector<v1::Run> runs,
                           const v1::CompareOptions& options) {
  AddPeakShares(runs, store::ListPeaksBeside(database, runs));
  const std::vector<v1::Price> prices = PricesFor(database, runs);
  return Compare(std::move(runs), options, {.prices = prices, .today = store::Today(database)});
}

v1::Advice ReadAdvice(store::Database& database, const v1::AdviseRequest& request) {
  // The advice applies the parameters itself, so that it can name the machines that lack them.
  v1::CompareRequest results;
  *results.mutable_job_ids() = request.job_ids();
  if (request.job_ids().empty()) results.set_workload(request.workload());
  results.set_selector(request.selector());
  std::vector<v1::Run> runs = ReadRunsToCompare(database, results);
  const std::vector<v1::Price> prices = PricesFor(database, runs);
  return Advise(std::move(runs), request, {.prices = prices, .today = store::Today(database)});
}

v1::GetHistoryResponse ReadHistory(store::Database& database, v1::GetHistoryRequest request) {
  constexpr int kMost = 1'000;
  constexpr int kMostEntries = 50'000;
  if (request.limit() == 0) request.set_limit(50);
  if (request.max_series() == 0) request.set_max_series(10);
  if (std::min(request.limit(), request.max_series()) < 0 ||
      std::max(request.limit(), request.max_series()) > kMost ||
      request.limit() * request.max_series() > kMostEntries)
    throw Invalid("a history may have 1 to {0} series of 1 to {0} jobs, and {1} values in all", kMost,
                  kMostEntries);
  request.set_metric(absl::AsciiStrToLower(request.metric()));
  std::optional<std::vector<AgentId>> agents;
  if (!request.selector().empty()) {
    const std::vector<v1::Agent> fleet = store::ListAgents(database);
    agents.emplace();
    for (const v1::Agent* agent : SelectAgents(request.selector(), fleet)) agents->push_back({agent->id()});
  }
  return store::GetHistory(database, request, agents);
}

}  // namespace regatta
