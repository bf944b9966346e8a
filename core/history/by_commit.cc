#include "core/history/by_commit.h"

#include <algorithm>

#include "base/error.h"
#include "base/partition.h"
#include "base/robust_statistics.h"
#include "core/types/annotations.h"
#include "core/types/params.h"

namespace regatta {

v1::MetricHistory GroupByCommit(v1::MetricHistory history) {
  using Entry = v1::MetricHistory::Entry;
  std::vector<Entry> entries(history.entries().begin(), history.entries().end());
  std::erase_if(entries, [](const Entry& entry) {
    return !entry.tags().contains(kCommitTag) || Lookup(entry.tags(), kDirtyTag) == "true";
  });
  history.clear_entries();
  const auto commit_of = [](const Entry& entry) {
    return std::pair(entry.tags().at(kCommitTag), entry.timing());
  };
  for (const std::vector<Entry>& jobs : Partition(entries, commit_of)) {
    Entry& merged = *history.add_entries() = jobs[0];
    std::vector<double> values = {merged.value()};
    for (const Entry& job : std::span(jobs).subspan(1)) {
      values.push_back(job.value());
      merged.mutable_repeats()->MergeFrom(job.repeats());
      merged.mutable_findings()->MergeFrom(job.findings());
      for (const std::string& flag : job.flags()) {
        if (std::ranges::count(merged.flags(), flag) == 0) merged.add_flags(flag);
      }
    }
    merged.set_value(Median(values));
  }
  return history;
}

std::vector<v1::MetricHistory> GroupEachByCommit(std::vector<v1::MetricHistory> series) {
  for (v1::MetricHistory& each : series) each = GroupByCommit(std::move(each));
  std::erase_if(series, [](const v1::MetricHistory& each) { return each.entries().empty(); });
  if (series.empty())
    throw NotFound(
        "none of these jobs is of a clean commit; use --upload in a git checkout, or --tag commit=SHA");
  return series;
}

}  // namespace regatta
