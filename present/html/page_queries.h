#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "present/html/query.h"
#include "regatta/v1/job_service.pb.h"
#include "regatta/v1/result_service.pb.h"

// The address of the page that answers a request, and the request that an address stands for. The fields are
// named like the commands' options. People keep these addresses, so a field is never renamed.
namespace regatta {

// Gives the number of the job that has this number or name.
using JobFinder = std::function<std::int64_t(const std::string&)>;

std::string ComparisonPage(const v1::CompareRequest& request);
v1::CompareRequest ReadComparisonQuery(const Query& query, const JobFinder& find_job);

std::string AdvicePage(const v1::AdviseRequest& request);
v1::AdviseRequest ReadAdviceQuery(const Query& query, const JobFinder& find_job);

// `since` is as the user typed it, so that an age stays relative to the day on which the page is opened.
std::string HistoryPage(const v1::GetHistoryRequest& request, const std::string& since, bool by_commit);
v1::GetHistoryRequest ReadHistoryQuery(const Query& query);

v1::JobFilter ReadJobsQuery(const Query& query);

// Zero if the field is absent.
std::int64_t ReadWholeNumber(const Query& query, const char* name);

}  // namespace regatta
