#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "present/html/page.h"
#include "present/json/json.h"
#include "regatta/v1/result_service.pb.h"
#include "regatta/v1/run.pb.h"

// What a report shows. It is the same in a file and on the server's pages.
namespace regatta {

// Keeps the runs behind the comparison's rows. If jobs were named, it keeps their runs that have no result.
// It also keeps the loads that missed their limits, which are not ranked but are part of their machine's
// curve.
void KeepRunsOfReport(std::vector<v1::Run>& runs, const v1::CompareRequest& request,
                      const v1::Comparison& comparison);

// Reads the telemetry of each point's first repeat, for at most so many runs.
RawData ReadCurves(std::span<const v1::Run> runs, std::size_t most_runs,
                   const std::function<v1::Telemetry(RunId)>& read);

// "Jobs 17, 18".
std::string ReportTitle(const v1::CompareRequest& request);

// Adds what the report's sections draw: the same JSON that `compare` and `show` print.
void AddReport(PageData& data, const v1::Comparison& comparison, std::span<const v1::Run> runs,
               const RawData& raw_data);

}  // namespace regatta
