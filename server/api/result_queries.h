#pragma once

#include <vector>

#include "regatta/v1/result_service.pb.h"
#include "regatta/v1/run.pb.h"
#include "server/store/database/database.h"

// The questions about results that both the API and the pages answer.
namespace regatta {

// The runs that the request names, narrowed by its selector and parameters.
std::vector<v1::Run> ReadRunsToCompare(store::Database& database, const v1::CompareRequest& request);

v1::Comparison CompareRuns(store::Database& database, std::vector<v1::Run> runs,
                           const v1::CompareOptions& options);

v1::Advice ReadAdvice(store::Database& database, const v1::AdviseRequest& request);

v1::GetHistoryResponse ReadHistory(store::Database& database, v1::GetHistoryRequest request);

}  // namespace regatta
