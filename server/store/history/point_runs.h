#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "regatta/v1/run.pb.h"
#include "server/store/jobs/job_search.h"

namespace regatta::store {

// For the files of this folder. `point` is the id of a row of the table `points`.

// The jobs that have a result at the point. A job from a dirty checkout is among them only `with_dirty`.
std::shared_ptr<JobList> JobsAtPoint(Transaction& tx, const std::string& point, bool with_dirty);

// The whole run of one job's last result at the point.
v1::Run ExampleRun(Transaction& tx, const std::string& point, std::int64_t job);

// The results of these jobs at the point. Each is a copy of `like` with only the named metrics, its flags,
// its timing and its loads, since reading whole results would take most of the time.
std::vector<v1::Run> ReadPointRuns(Transaction& tx, const std::string& point,
                                   std::span<const std::int64_t> jobs,
                                   const std::vector<std::string>& metrics, const v1::Run& like);

}  // namespace regatta::store
