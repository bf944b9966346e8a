#include "core/watch/points.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "base/digest.h"
#include "base/partition.h"
#include "base/printable.h"
#include "core/metrics/definitions.h"
#include "core/metrics/values.h"
#include "core/types/params.h"
#include "core/types/run_state.h"
#include "core/watch/series_values.h"

namespace regatta {
namespace {

// A suite may run one command line in several folders. Their order in it tells them apart.
std::ptrdiff_t PlaceAmongUploads(const v1::Task& task, const v1::JobSpec& spec) {
  if (task.upload().empty()) return 0;
  std::vector<std::string> uploads;
  for (const v1::Benchmark& benchmark : spec.benchmarks()) {
    if (benchmark.workload() == task.workload() &&
        std::ranges::equal(benchmark.command().argv(), task.command().argv()))
      uploads.push_back(benchmark.upload().id());
  }
  const auto found = std::ranges::find(uploads, task.upload());
  return found == uploads.end() ? 0 : found - uploads.begin();
}

}  // namespace

std::string PointName(const v1::Task& task, const v1::JobSpec& spec) {
  const v1::Stopping& stopping = task.stopping();
  const std::string name = Sha256(fmt::format("{} {} {:?} {}.{} {} {} {}", task.device(), task.workload(),
                                              FormatParams(task.params()), stopping.duration().seconds(),
                                              stopping.duration().nanos(), stopping.precision(),
                                              stopping.until().metric(), stopping.until().value()));
  const std::ptrdiff_t place = PlaceAmongUploads(task, spec);
  return place == 0 ? name : fmt::format("{} {}", name, place);
}

bool PointRuns::Has(const std::string& metric) const {
  return std::ranges::any_of(runs,
                             [&](const v1::Run* run) { return run->result().metrics().contains(metric); });
}

const v1::Run& PointRuns::Example() const {
  return **std::ranges::max_element(runs, {}, [](const v1::Run* run) {
    return std::pair(run->has_result(), run->state() == v1::RUN_STATE_FAILED);
  });
}

std::string PointRuns::WhyAbsent() const {
  const v1::Run& run = Example();
  if (run.has_result()) return "the run no longer reports it";
  if (run.state() == v1::RUN_STATE_CANCELLED) return "the run was cancelled";
  return fmt::format("the run {} as {}{}{}", run.state() == v1::RUN_STATE_FAILED ? "failed" : "was skipped",
                     run.reason(), run.message().empty() ? "" : ": ", Shorten(run.message(), 200));
}

std::vector<std::string> PointRuns::NotWatched() const {
  const v1::Run& run = Example();
  if (run.task().has_contest()) return {"An A/B run has its own verdict, and no series."};
  if (!run.has_result()) return {fmt::format("There is no result, since {}.", WhyAbsent())};
  const std::vector<std::string> watched = WatchedMetrics(run);
  std::set<std::string> undirected;
  std::vector<std::string> sentences;
  for (const auto& [metric, value] : run.result().metrics()) {
    if (std::ranges::count(watched, metric) == 0) {
      if (FindDefinition(metric) == nullptr) undirected.insert(metric);
    } else if (value.better() == "neither") {
      sentences.push_back(fmt::format("{} is better neither higher nor lower.", metric));
    } else if (value.value() < 0) {
      sentences.push_back(fmt::format("{} is negative, and every value below 0 counts as 0.", metric));
    }
  }
  if (!undirected.empty()) {
    sentences.push_back(
        fmt::format("No direction is stated for {}; give one, as in --metric 'NAME:UNIT:lower=…'.",
                    Shorten(fmt::to_string(fmt::join(undirected, ", ")), 200)));
  }
  for (const v1::Flag& flag : run.result().flags()) {
    if (flag.name() == "missing-metric") sentences.push_back(Shorten(flag.detail(), 200) + ".");
  }
  std::ranges::sort(sentences);
  return sentences;
}

std::vector<PointRuns> GroupByPoint(std::span<const v1::Run> runs, const std::string& agent,
                                    const v1::JobSpec& spec) {
  std::vector<const v1::Run*> own;
  for (const v1::Run& run : runs) {
    if (run.agent_id() == agent && run.node() == 0) own.push_back(&run);
  }
  const auto name_of = [&](const v1::Run* run) { return PointName(run->task(), spec); };
  std::vector<PointRuns> points;
  for (const auto& repeats : Partition(own, name_of)) points.push_back({name_of(repeats[0]), repeats});
  return points;
}

}  // namespace regatta
