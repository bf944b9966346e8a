#include "present/html/page_queries.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <re2/re2.h>

#include <algorithm>
#include <map>

#include "base/error.h"
#include "core/types/annotations.h"
#include "core/types/params.h"
#include "spec/advice_text.h"
#include "spec/past_time.h"

namespace regatta {
namespace {

void AddPairs(Query& query, const std::string& name, const Params& pairs) {
  for (const auto& [key, value] : std::map<std::string, std::string>(pairs.begin(), pairs.end()))
    query.Add(name, fmt::format("{}={}", key, value));
}

// A field holds one NAME=VALUE, whose value may have spaces, or several with spaces between them.
std::vector<std::string> ReadPairs(const Query& query, const char* name) {
  static const RE2 kSeveral(R"([\w./-]+=\S+(\s+[\w./-]+=\S+)+)");
  std::vector<std::string> pairs;
  for (const std::string& field : query.GetAll(name)) {
    if (!RE2::FullMatch(field, kSeveral)) {
      pairs.push_back(field);
      continue;
    }
    for (const std::string_view pair : absl::StrSplit(field, absl::ByAsciiWhitespace(), absl::SkipEmpty()))
      pairs.emplace_back(pair);
  }
  return pairs;
}

Params ReadParams(const Query& query) {
  Params params;
  for (const std::string& pair : ReadPairs(query, "param")) {
    const std::pair<std::string, std::string> parts = absl::StrSplit(pair, absl::MaxSplits('=', 1));
    if (parts.first.empty() || parts.second.empty())
      throw Invalid("'{}' is not a parameter with its value, such as batch=64", pair);
    params[absl::AsciiStrToLower(parts.first)] = parts.second;
  }
  return params;
}

std::vector<std::string> ReadList(const Query& query, const char* name) {
  std::vector<std::string> items;
  for (const std::string& field : query.GetAll(name)) {
    for (const std::string_view item : absl::StrSplit(field, absl::ByAnyChar(", "), absl::SkipEmpty()))
      items.emplace_back(item);
  }
  return items;
}

// What comparisons and advice have in common: which results they rest on.
template <typename Request>
Query SelectionQuery(const Request& request) {
  Query query;
  for (const std::int64_t job : request.job_ids()) query.Add("job", std::to_string(job));
  AddPairs(query.Add("workload", request.workload()), "param", request.params());
  return query.Add("on", request.selector());
}

template <typename Request>
Request ReadSelection(const Query& query, const JobFinder& find_job) {
  Request request;
  for (const std::string& job : ReadList(query, "job")) request.add_job_ids(find_job(job));
  request.set_workload(query.Get("workload"));
  request.set_selector(query.Get("on"));
  *request.mutable_params() = ReadParams(query);
  return request;
}

std::string Ticked(bool value) { return value ? "1" : ""; }

bool IsTicked(const Query& query, const char* name) {
  bool value = false;
  if (const std::string text = query.Get(name); !text.empty() && !absl::SimpleAtob(text, &value))
    throw Invalid("{} takes 1 or 0, not '{}'", name, text);
  return value;
}

int ReadLimit(const Query& query, const char* name) {
  return static_cast<int>(std::min<std::int64_t>(ReadWholeNumber(query, name), INT32_MAX));
}

}  // namespace

std::int64_t ReadWholeNumber(const Query& query, const char* name) {
  std::int64_t number = 0;
  if (const std::string text = query.Get(name);
      !text.empty() && (!absl::SimpleAtoi(text, &number) || number < 0))
    throw Invalid("{} takes a whole number, not '{}'", name, text);
  return number;
}

std::string ComparisonPage(const v1::CompareRequest& request) {
  const v1::CompareOptions& options = request.options();
  Query query = SelectionQuery(request);
  query.Add("baseline", options.baseline()).Add("by", options.by()).Add("plan", options.plan());
  for (const std::string& bound : options.bounds()) query.Add("where", bound);
  return query.Add("prorate", Ticked(options.prorate()))
      .Add("across-commands", Ticked(options.across_commands()))
      .Add("score", options.drop_extremes() ? "mlperf" : "")
      .AppendTo("/compare");
}

v1::CompareRequest ReadComparisonQuery(const Query& query, const JobFinder& find_job) {
  auto request = ReadSelection<v1::CompareRequest>(query, find_job);
  v1::CompareOptions& options = *request.mutable_options();
  options.set_baseline(query.Get("baseline"));
  options.set_by(query.Get("by"));
  options.set_plan(query.Get("plan"));
  for (const std::string& bound : query.GetAll("where")) options.add_bounds(bound);
  options.set_prorate(IsTicked(query, "prorate"));
  options.set_across_commands(IsTicked(query, "across-commands"));
  options.set_drop_extremes(query.Get("score") == "mlperf");
  return request;
}

std::string AdvicePage(const v1::AdviseRequest& request) {
  const v1::AdviceOptions& options = request.options();
  Query query = SelectionQuery(request).Add("demand", options.demand());
  for (const std::string& limit : options.limits()) query.Add("within", limit);
  for (const std::string& name : options.across()) query.Add("across", name);
  for (const std::string& plan : options.plans()) query.Add("plan", plan);
  for (const auto& [name, weight] :
       std::map<std::string, double>(options.weights().begin(), options.weights().end()))
    query.Add("weight", fmt::format("{}={}", name, weight));
  return query.Add("deadline", options.deadline())
      .Add("months", options.has_months() ? fmt::to_string(options.months()) : "")
      .Add("max-utilisation",
           options.has_max_utilisation() ? fmt::format("{:.12g}%", 100 * options.max_utilisation()) : "")
      .Add("prorate", Ticked(options.prorate()))
      .Add("baseline", options.baseline())
      .AppendTo("/advice");
}

v1::AdviseRequest ReadAdviceQuery(const Query& query, const JobFinder& find_job) {
  auto request = ReadSelection<v1::AdviseRequest>(query, find_job);
  *request.mutable_options() = ParseAdviceOptions({.demand = query.Get("demand"),
                                                   .limits = query.GetAll("within"),
                                                   .deadline = query.Get("deadline"),
                                                   .months = query.Get("months"),
                                                   .max_utilisation = query.Get("max-utilisation"),
                                                   .prorate = IsTicked(query, "prorate"),
                                                   .across = ReadList(query, "across"),
                                                   .plans = ReadList(query, "plan"),
                                                   .baseline = query.Get("baseline"),
                                                   .weights = ReadPairs(query, "weight")});
  return request;
}

std::string HistoryPage(const v1::GetHistoryRequest& request, const std::string& since, bool by_commit) {
  Query query;
  AddPairs(query.Add("workload", request.workload()), "param", request.params());
  AddPairs(query, "tag", request.tags());
  return query.Add("metric", request.metric())
      .Add("machine", request.machine())
      .Add("on", request.selector())
      .Add("since", since)
      .Add("by", by_commit ? "commit" : "")
      .Add("limit", request.limit() > 0 ? std::to_string(request.limit()) : "")
      .Add("max-series", request.max_series() > 0 ? std::to_string(request.max_series()) : "")
      .AppendTo("/history");
}

v1::GetHistoryRequest ReadHistoryQuery(const Query& query) {
  v1::GetHistoryRequest request;
  request.set_workload(query.Get("workload"));
  request.set_metric(query.Get("metric"));
  request.set_machine(query.Get("machine"));
  request.set_selector(query.Get("on"));
  *request.mutable_params() = ReadParams(query);
  *request.mutable_tags() = ParseTags(ReadPairs(query, "tag"));
  if (!query.Get("since").empty()) *request.mutable_since() = ParsePastTime(query.Get("since"));
  request.set_limit(ReadLimit(query, "limit"));
  request.set_max_series(ReadLimit(query, "max-series"));
  return request;
}

v1::JobFilter ReadJobsQuery(const Query& query) {
  v1::JobFilter filter;
  filter.set_search(query.Get("search"));
  filter.set_workload(query.Get("workload"));
  filter.set_machine(query.Get("machine"));
  filter.set_submitted_by(query.Get("by"));
  filter.set_state(query.Get("state"));
  *filter.mutable_tags() = ParseTags(ReadPairs(query, "tag"));
  if (!query.Get("since").empty()) *filter.mutable_since() = ParsePastTime(query.Get("since"));
  if (!query.Get("until").empty()) *filter.mutable_until() = ParseEndTime(query.Get("until"));
  return filter;
}

}  // namespace regatta
