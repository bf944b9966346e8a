#include "server/http/pages.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>

#include <array>

#include "base/error.h"
#include "core/history/by_commit.h"
#include "core/plan/selector.h"
#include "core/results/peak_shares.h"
#include "core/results/scaling.h"
#include "core/types/annotations.h"
#include "core/types/limits.h"
#include "present/html/page_queries.h"
#include "present/html/report.h"
#include "server/api/job_service.h"
#include "server/api/result_queries.h"
#include "server/store/fleet/agent_lists.h"
#include "server/store/jobs/jobs.h"
#include "server/store/jobs/logs.h"
#include "server/store/results/runs.h"
#include "server/store/results/telemetry.h"
#include "server/store/watch/findings.h"

namespace regatta {
namespace {

constexpr int kJobsOnAPage = 50;
constexpr int kRunningRunsOnAPage = 32;
constexpr std::size_t kCurvesOnAPage = 12;

std::int64_t NumberOf(const std::string& text, const char* noun) {
  std::int64_t number = 0;
  if (!absl::SimpleAtoi(text, &number) || number <= 0)
    throw NotFound("'{}' is not a {}'s number", text, noun);
  return number;
}

JobFinder JobFinderFor(const PageRequest& request) {
  return [&request](const std::string& text) {
    return LooksLikeNumber(text) ? NumberOf(text, "job")
                                 : FindJobFor(request.database, request.viewer, text).value;
  };
}

RawData ReadCurvesOf(store::Database& database, std::span<const v1::Run> runs) {
  return ReadCurves(runs, kCurvesOnAPage,
                    [&](RunId run) { return store::GetTelemetry(database, run).value_or(v1::Telemetry()); });
}

void FillFleet(const PageRequest& request, PageData& data) {
  const std::vector<v1::Agent> fleet = store::ListAgents(request.database);
  const std::vector<const v1::Agent*> selected =
      fleet.empty() ? std::vector<const v1::Agent*>() : SelectAgents(request.query.Get("on"), fleet);
  std::vector<v1::Agent> shown;
  std::vector<std::int64_t> runs;
  for (const v1::Agent* agent :
       std::span(selected).first(std::min(selected.size(), limits::kAgentsOnAPage))) {
    shown.push_back(*agent);
    if (agent->has_run_id()) runs.push_back(agent->run_id());
  }
  data.AddJson("fleet", AgentsJson(shown));
  data.AddNumber("selected", std::ssize(selected));
  data.AddJson("runs", RunsJson(store::FindRuns(request.database, runs)));
}

void FillJobs(const PageRequest& request, PageData& data) {
  const std::int64_t before = ReadWholeNumber(request.query, "before");
  data.AddJson("list", JobsJson(store::ListJobs(request.database, {before > 0 ? before : INT64_MAX},
                                                kJobsOnAPage, ReadJobsQuery(request.query))));
  data.AddNumber("page_size", kJobsOnAPage);
}

// A job that is too large for one page has its runs in parts, and no comparison, since a part would mislead.
void FillJob(const PageRequest& request, PageData& data) {
  const JobId job{JobFinderFor(request)(request.subject)};
  data.AddJson("job", JobSummaryJson(store::GetJob(request.database, job)));
  data.AddJson("running", RunsJson(store::ListRunningRuns(request.database, job, kRunningRunsOnAPage)));
  if (request.query.Get("part") == "progress") return;
  const RunId after{ReadWholeNumber(request.query, "after")};
  std::vector<v1::Run> runs = store::ListRuns(request.database, job, after, limits::kRunsOnAPage + 1);
  const bool has_more = std::cmp_greater(runs.size(), limits::kRunsOnAPage);
  if (has_more) {
    runs.pop_back();
    data.AddNumber("more_after", runs.back().id());
  }
  v1::Comparison comparison;
  if (!has_more && after.value == 0) {
    try {
      comparison = CompareRuns(request.database, runs, {});
    } catch (const Error& error) {
      if (error.kind() != Error::Kind::kInvalid && error.kind() != Error::Kind::kNotFound) throw;
      data.AddText("why_not_compared", error.what());
    }
  }
  AddScaling(runs);
  AddReport(data, comparison, runs, ReadCurvesOf(request.database, runs));
}

// The log is its last part, or the part before the field `before`.
void AddLog(const PageRequest& request, const v1::Run& run, PageData& data) {
  const std::int64_t asked = ReadWholeNumber(request.query, "attempt");
  if (asked > run.attempts_size()) throw NotFound("run {} has no attempt {}", run.id(), asked);
  if (run.attempts().empty()) return;
  const v1::Attempt& attempt = run.attempts(static_cast<int>(asked > 0 ? asked : run.attempts_size()) - 1);
  const std::int64_t before = ReadWholeNumber(request.query, "before");
  const std::int64_t end = before > 0 ? std::min(before, attempt.log_size()) : attempt.log_size();
  const std::int64_t start = std::max<std::int64_t>(end - limits::kLogBytesOnAPage, 0);
  v1::AttemptId id;
  id.set_run_id(run.id());
  id.set_number(attempt.number());
  std::string log;
  while (start + std::ssize(log) < end) {
    const std::string piece = store::ReadLog(request.database, id, start + std::ssize(log));
    if (piece.empty()) break;
    log += piece;
  }
  data.AddText("log", std::string_view(log).substr(0, end - start));
  data.AddNumber("log_start", start);
  data.AddNumber("attempt", attempt.number());
}

void FillRun(const PageRequest& request, PageData& data) {
  const RunId id{NumberOf(request.subject, "run")};
  std::vector<v1::Run> runs = store::FindRuns(request.database, {&id.value, 1});
  if (runs.empty()) throw NotFound("there is no run {}", id.value);
  AddPeakShares(runs, store::ListPeaksBeside(request.database, runs));
  RawData raw_data;
  if (auto telemetry = store::GetTelemetry(request.database, id))
    raw_data.telemetry[id] = std::move(*telemetry);
  AddReport(data, {}, runs, raw_data);
  AddLog(request, runs[0], data);
}

void FillComparison(const PageRequest& request, PageData& data) {
  const v1::CompareRequest asked = ReadComparisonQuery(request.query, JobFinderFor(request));
  if (asked.job_ids().empty() && asked.workload().empty()) return;
  std::vector<v1::Run> runs = ReadRunsToCompare(request.database, asked);
  if (std::cmp_greater(runs.size(), limits::kRunsOnAPage))
    throw Invalid("a page may show {} runs, not {}; narrow them by a parameter, or use `regatta report`",
                  limits::kRunsOnAPage, runs.size());
  const v1::Comparison comparison = CompareRuns(request.database, runs, asked.options());
  KeepRunsOfReport(runs, asked, comparison);
  data.AddText("title", ReportTitle(asked));
  AddReport(data, comparison, runs, ReadCurvesOf(request.database, runs));
}

void FillHistory(const PageRequest& request, PageData& data) {
  if (request.query.Get("workload").empty()) return;
  const v1::GetHistoryResponse history = ReadHistory(request.database, ReadHistoryQuery(request.query));
  const std::vector<v1::MetricHistory> series(history.series().begin(), history.series().end());
  data.AddJson(
      "history",
      HistoryJson(request.query.Get("by") == "commit" ? GroupEachByCommit(series) : series, history.more()));
}

void FillFindings(const PageRequest& request, PageData& data) {
  data.AddJson("list", FindingsJson(store::ListFindings(request.database,
                                                        /*only_open=*/request.query.Get("all").empty())));
}

void FillFinding(const PageRequest& request, PageData& data) {
  data.AddJson("finding",
               FindingJson(store::ExplainFinding(request.database, NumberOf(request.subject, "finding"))));
}

void FillAdvice(const PageRequest& request, PageData& data) {
  const v1::AdviseRequest asked = ReadAdviceQuery(request.query, JobFinderFor(request));
  if (asked.job_ids().empty() && asked.workload().empty() && asked.options().demand().empty()) return;
  data.AddJson("advice", AdviceJson(ReadAdvice(request.database, asked), ""));
}

constexpr std::array kPages = {
    Page{.path = "/", .name = "fleet", .fill = FillFleet},
    Page{.path = "/jobs", .name = "jobs", .fill = FillJobs},
    Page{.path = "/jobs/", .name = "job", .fill = FillJob, .may_take_long = true},
    Page{.path = "/runs/", .name = "run", .fill = FillRun},
    Page{.path = "/compare", .name = "compare", .fill = FillComparison, .may_take_long = true},
    Page{.path = "/history", .name = "history", .fill = FillHistory, .may_take_long = true},
    Page{.path = "/findings", .name = "findings", .fill = FillFindings},
    Page{.path = "/findings/", .name = "finding", .fill = FillFinding},
    Page{.path = "/advice", .name = "advice", .fill = FillAdvice, .may_take_long = true}};

}  // namespace

const Page* FindPage(std::string_view path) {
  for (const Page& page : kPages) {
    const bool has_subject = page.path != "/" && page.path.ends_with('/');
    if (has_subject ? path.starts_with(page.path) && path != page.path : path == page.path) return &page;
  }
  return nullptr;
}

std::string SubjectOf(const Page& page, std::string_view path) {
  // A path is encoded as a field is, except that these two stand for themselves.
  return Query("subject=" + absl::StrReplaceAll(path.substr(page.path.size()), {{"+", "%2B"}, {"&", "%26"}}))
      .Get("subject");
}

}  // namespace regatta
