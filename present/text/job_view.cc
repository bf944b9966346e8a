#include "present/text/job_view.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "base/partition.h"
#include "core/metrics/definitions.h"
#include "core/metrics/distributions.h"
#include "core/plan/loads.h"
#include "core/results/loads.h"
#include "core/types/annotations.h"
#include "core/types/run_state.h"
#include "present/text/health_view.h"
#include "present/text/rental_view.h"
#include "present/text/task_columns.h"
#include "present/text/units.h"
#include "present/text/verdict_view.h"

namespace regatta {
namespace {

using Runs = std::vector<const v1::Run*>;

// A row for each load. A search tries its rates in no order, so they are sorted.
std::vector<v1::Run> RowsOf(const v1::Run& run) {
  std::vector<v1::Run> rows = RunsOfLoads(run);
  if (run.result().loads_size() == 1) rows[0].mutable_result()->mutable_loads(0)->clear_best();
  if (!SearchesForRate(run.task())) return rows;
  std::ranges::stable_sort(rows, {}, [](const v1::Run& row) {
    double rate = 0;
    return absl::SimpleAtod(Lookup(row.task().params(), "rate"), &rate) ? rate : 0;
  });
  return rows;
}

std::string Remarks(const v1::Run& run) {
  std::vector<std::string> remarks;
  if (!run.has_result()) remarks.push_back(StateName(run.state()));
  if (!run.reason().empty() && run.reason() != reason::kCancelled) remarks.back() += ": " + run.reason();
  if (const v1::Load* best = BestLoad(run.result()); best != nullptr && best->within_limits())
    remarks.emplace_back(run.result().metrics().contains("max_rate") ? "highest rate" : "best");
  if (run.gang() > 0) remarks.push_back(fmt::format("node {}", run.node()));
  if (const auto rank = ValueOf(run.result().metrics(), "slowest_rank"))
    remarks.push_back(fmt::format("rank {} is slowest", *rank));
  for (const v1::Flag& flag : run.result().flags()) remarks.push_back(flag.name());
  if (!run.imported_from().empty()) remarks.emplace_back("imported");
  if (run.attempts_size() > 1) remarks.push_back(Count(run.attempts_size(), "attempt"));
  return fmt::to_string(fmt::join(remarks, ", "));
}

// Those that follow the throughput.
void SetOtherMetrics(Table& table, const v1::Run& run) {
  const Metrics& metrics = run.result().metrics();
  for (const std::string& name : MetricsIn(kInJobTable)) {
    // One is the other's inverse.
    if (name != "work_per_joule" || !metrics.contains("energy_per_token")) SetMetric(table, metrics, name);
  }
  for (const v1::MetricPattern& pattern : run.task().command().metrics())
    SetMetric(table, metrics, pattern.name());
  SetMetric(table, metrics.contains("epoch_time") ? Metrics() : metrics, "latency_p50");
  for (const std::string& name : DistributionNames(run.result()))
    SetMetric(table, metrics, PercentileName(name, 50));
  if (metrics.contains("throughput")) return;
  for (const char* name : {"token_throughput", "request_rate", "total_time"}) SetMetric(table, metrics, name);
}

// Each time is shown at the percentiles that are `limited` in any row, or else at its median.
void SetLoadMetrics(Table& table, const v1::Run& run, const std::set<std::string>& limited) {
  const Metrics& metrics = run.result().metrics();
  for (const char* name : {"request_rate", "goodput", "mean_batch"}) SetMetric(table, metrics, name);
  for (const std::string time : {"ttft", "tpot", "latency"}) {
    const auto is_of_time = [&](const std::string& name) { return name.starts_with(time); };
    if (std::ranges::none_of(limited, is_of_time)) SetMetric(table, metrics, PercentileName(time, 50));
    for (const std::string& name : limited) {
      if (is_of_time(name)) SetMetric(table, metrics, name);
    }
  }
  SetMetric(table, ValueOf(metrics, "error_rate").value_or(0) > 0 ? metrics : Metrics(), "error_rate");
  for (const char* name : {"cost_per_million_tokens", "power", "energy_per_token"})
    SetMetric(table, metrics, name);
}

std::string RenderWorkload(const Runs& whole_runs, const Screen& screen) {
  std::vector<v1::Run> rows;
  for (const v1::Run* run : whole_runs) std::ranges::move(RowsOf(*run), std::back_inserter(rows));
  Runs runs;
  std::set<std::string> limited;
  for (const v1::Run& row : rows) {
    runs.push_back(&row);
    for (const v1::Load& load : row.result().loads()) {
      for (const auto& limit : load.limits()) limited.insert(limit.first);
    }
  }

  std::vector<const Params*> params;
  std::map<std::string, double> fastest;  // By unit.
  for (const v1::Run* run : runs) {
    // A run that stands for a rented machine which has not joined has no parameters yet.
    if (run->has_result() || !run->task().params().empty()) params.push_back(&run->task().params());
    if (const auto rate = run->result().metrics().find("throughput"); rate != run->result().metrics().end()) {
      fastest[rate->second.unit()] = std::max(fastest[rate->second.unit()], rate->second.value());
    }
  }
  if (params.empty()) params.push_back(&runs[0]->task().params());
  const ParamColumns param_columns(params);
  Table table;
  for (const v1::Run* run : runs) {
    const Metrics& metrics = run->result().metrics();
    table.StartRow();
    table.SetNumber("run", run->id() > 0 ? std::to_string(run->id()) : "");
    table.Set("machine", {run->machine().empty() ? "(any)" : run->machine()});
    table.Set("device", {run->task().device()});
    param_columns.Set(table, run->task().params());
    SetMetric(table, metrics, "throughput");
    const std::optional<double> rate = ValueOf(metrics, "throughput");
    table.Set("#bar",
              {.tone = Tone::kAccent,
               .bar = rate ? std::optional(*rate / fastest[metrics.at("throughput").unit()]) : std::nullopt});
    run->result().loads().empty() ? SetOtherMetrics(table, *run) : SetLoadMetrics(table, *run, limited);
    table.Set("#remarks", {Remarks(*run), run->has_result() ? Tone::kWarning : ToneOf(run->state())});
  }
  return "\n" + param_columns.Title(runs[0]->task().workload(), screen) + table.Render(screen, 2);
}

// "run 4", "runs 4, 5" or "12 runs".
std::string NameRuns(const Runs& runs) {
  constexpr std::size_t kMostListed = 4;
  if (runs.size() > kMostListed || runs[0]->id() == 0) return Count(runs.size(), "run");
  std::vector<std::int64_t> ids;
  std::ranges::transform(runs, std::back_inserter(ids), &v1::Run::id);
  return fmt::format("run{} {}", ids.size() > 1 ? "s" : "", fmt::join(ids, ", "));
}

std::string RenderTail(const std::string& log, const Screen& screen) {
  constexpr std::ptrdiff_t kLines = 8;
  const std::vector<std::string_view> lines =
      absl::StrSplit(log, absl::ByAnyChar("\r\n"), absl::SkipWhitespace());
  std::string text;
  for (auto line = lines.end() - std::min(kLines, std::ssize(lines)); line != lines.end(); ++line) {
    text += screen.Paint(fmt::format("  | {}", *line), Tone::kFaint) + "\n";
  }
  return text;
}

// Prints each distinct message once, with the runs that have it.
std::string RenderProblems(Runs runs, const LogTails& tails, const Screen& screen) {
  std::erase_if(runs, [](const v1::Run* run) { return run->message().empty(); });
  std::string text;
  for (const Runs& alike : Partition(runs, [](const v1::Run* run) { return run->message(); })) {
    const v1::Run& first = *alike[0];
    text += fmt::format(
        "{} {}\n",
        screen.Paint(fmt::format("{} {}:", NameRuns(alike), StateName(first.state())), ToneOf(first.state())),
        screen.Paint(first.message()));
    if (const auto tail = tails.find({first.id()}); tail != tails.end())
      text += RenderTail(tail->second, screen);
  }
  return text;
}

// Explains each flag once, from the first run that has it.
std::string RenderFlags(const Runs& runs, const Screen& screen) {
  std::map<std::string, std::string> explanations;
  for (const v1::Run* run : runs) {
    for (const v1::Run& point : SplitIntoPoints({*run})) {
      const bool is_one_of_several = point.result().loads_size() < run->result().loads_size();
      const std::string load =
          is_one_of_several ? " at " + FormatParams(point.result().loads(0).params()) : "";
      for (const v1::Flag& flag : point.result().flags())
        explanations.emplace(
            flag.name(), fmt::format("in run {}{}, {}. {}", run->id(), load, flag.detail(), flag.remedy()));
    }
  }
  std::string text;
  for (const auto& [name, explanation] : explanations)
    text += fmt::format("{} {}\n", screen.Paint(name + ":", Tone::kWarning), screen.Paint(explanation));
  return text;
}

std::string RenderAssumptions(const Runs& runs, const Screen& screen) {
  std::map<std::string, Runs> assumptions;
  for (const v1::Run* run : runs) {
    for (const std::string& sentence : run->result().assumptions()) assumptions[sentence].push_back(run);
  }
  std::string text;
  for (const auto& [sentence, alike] : assumptions)
    text += fmt::format("{} {}\n", screen.Paint(NameRuns(alike) + ":", Tone::kFaint), screen.Paint(sentence));
  return text;
}

}  // namespace

std::string FormatCounts(const v1::Job::Counts& counts) {
  std::vector<std::string> parts;
  for (const auto& [count, state] : {std::pair(counts.succeeded(), "succeeded"),
                                     {counts.failed(), "failed"},
                                     {counts.cancelled(), "cancelled"},
                                     {counts.skipped(), "skipped"},
                                     {counts.running(), "running"},
                                     {counts.queued(), "queued"}}) {
    if (count > 0) parts.push_back(fmt::format("{} {}", count, state));
  }
  return fmt::to_string(fmt::join(parts, ", "));
}

v1::RunState JobState(const v1::Job& job) {
  const v1::Job::Counts& counts = job.counts();
  if (counts.running() > 0) return v1::RUN_STATE_RUNNING;
  if (counts.queued() > 0) return v1::RUN_STATE_QUEUED;
  if (counts.failed() > 0) return v1::RUN_STATE_FAILED;
  if (counts.cancelled() > 0) return v1::RUN_STATE_CANCELLED;
  return counts.succeeded() > 0 ? v1::RUN_STATE_SUCCEEDED : v1::RUN_STATE_SKIPPED;
}

Tone ToneOf(v1::RunState state) {
  switch (state) {
    case v1::RUN_STATE_SUCCEEDED:
      return Tone::kGood;
    case v1::RUN_STATE_FAILED:
      return Tone::kBad;
    case v1::RUN_STATE_CANCELLED:
    case v1::RUN_STATE_SKIPPED:
      return Tone::kWarning;
    default:
      return Tone::kPlain;
  }
}

std::string RenderRuns(std::span<const v1::Run> runs, const LogTails& tails, const Screen& screen) {
  Runs all;
  for (const v1::Run& run : runs) all.push_back(&run);
  std::string text;
  const auto table_of = [](const v1::Run* run) {
    return std::pair(run->task().workload(), run->result().has_verdict() ? run : nullptr);
  };
  for (const Runs& workload : Partition(all, table_of)) {
    text += workload[0]->result().has_verdict() ? RenderVerdict(*workload[0], screen)
                                                : RenderWorkload(workload, screen);
  }
  std::vector<MachineHealth> checked;
  for (const v1::Run& run : runs) {
    if (run.result().has_health()) checked.push_back({run.machine(), run.result().health()});
  }
  if (!checked.empty()) text += "\n" + RenderHealth(checked, /*details=*/false, screen);
  const std::string notes =
      RenderProblems(all, tails, screen) + RenderFlags(all, screen) + RenderAssumptions(all, screen);
  return notes.empty() ? text : text + "\n" + notes;
}

std::string RenderJobHeading(const v1::Job& job, const Screen& screen) {
  const v1::Annotations& annotations = job.annotations();
  const std::string name = annotations.name().empty() ? "" : " (" + annotations.name() + ")";
  const std::string spend = job.has_spend() ? "  spent " + FormatQuantity(job.spend(), "USD") : "";
  std::string text =
      fmt::format("{}  {}  {}\n", screen.Paint(fmt::format("Job {}{}", job.id(), name), Tone::kStrong),
                  screen.Paint(FormatCounts(job.counts()), ToneOf(JobState(job))),
                  screen.Paint(FormatTime(job.submitted_at()) + spend, Tone::kFaint));
  if (const std::string tags = FormatTags(annotations.tags()); !tags.empty())
    text += screen.Paint(tags, Tone::kFaint) + "\n";
  for (const std::string_view line :
       absl::StrSplit(annotations.note(), absl::ByAnyChar("\r\n"), absl::SkipEmpty()))
    text += screen.Paint(line) + "\n";
  if (job.has_raw_data_pruned_at())
    text += screen.Paint("Its steps, logs, telemetry and kept files were pruned.", Tone::kFaint) + "\n";
  return text;
}

std::string RenderJob(const v1::Job& job, std::span<const v1::Run> runs, const LogTails& tails,
                      const Screen& screen) {
  const std::string waiting =
      job.waiting_for().empty()
          ? ""
          : "\n" +
                screen.Paint(fmt::format("Waiting for {}.", fmt::join(job.waiting_for(), ", ")),
                             Tone::kWarning) +
                "\n";
  const std::vector<v1::Rental> rentals(job.rentals().begin(), job.rentals().end());
  return RenderJobHeading(job, screen) + RenderRuns(runs, tails, screen) +
         (rentals.empty() ? "" : "\n" + RenderRentals(rentals, /*within_job=*/true, screen)) + waiting;
}

}  // namespace regatta
