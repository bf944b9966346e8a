#pragma once

#include <vector>

#include "regatta/v1/history.pb.h"

namespace regatta {

// Gives each commit one entry, in the order in which the commits were first measured. It has the median of
// the commit's jobs, and is otherwise the first of them. Jobs without a commit, or from a dirty checkout, are
// left out.
v1::MetricHistory GroupByCommit(v1::MetricHistory history);

// Leaves out a series that has no commit, and throws if that is all of them.
std::vector<v1::MetricHistory> GroupEachByCommit(std::vector<v1::MetricHistory> series);

}  // namespace regatta
