#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "core/types/annotations.h"
#include "core/types/ids.h"
#include "regatta/v1/job_service.pb.h"
#include "server/store/database/database.h"

namespace regatta::store {

// The jobs that meet one condition, read from an index a page at a time.
class JobList {
 public:
  // How many ids a page has, unless it is the last.
  static constexpr int kPage = 128;

  // `read` gives the page of ids that are at most its argument, the highest first. An id may repeat.
  explicit JobList(std::function<std::vector<std::int64_t>(std::int64_t)> read) : read_(std::move(read)) {}

  // The highest id that is at most `limit`. Zero if there is none.
  std::int64_t AtMost(std::int64_t limit);

 private:
  std::function<std::vector<std::int64_t>(std::int64_t)> read_;
  // Each page's ids, by the limit that it was read for.
  std::map<std::int64_t, std::vector<std::int64_t>> pages_;
};

using JobLists = std::vector<std::shared_ptr<JobList>>;

// One list for each of the filter's conditions. They read in this transaction. Throws on a bad filter.
JobLists ListsFor(Transaction& tx, const v1::JobFilter& filter);

// The newest jobs below `before` that are in every list. Each list skips ahead to what the others have, so
// the time depends on the answer and not on the length of the history.
std::vector<std::int64_t> IntersectJobs(const JobLists& lists, JobId before, int limit);

}  // namespace regatta::store
