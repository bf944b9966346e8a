#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "regatta/v1/comparison.pb.h"
#include "regatta/v1/run.pb.h"

namespace regatta {

// A row of a comparison, and the runs behind it.
struct ComparisonRow {
  // The row's metric of this name. Null if it has none.
  const v1::Metric* Find(const std::string& name) const;

  v1::Comparison::Row summary;
  std::vector<const v1::Run*> runs;
};

// Rows that are ranked against each other.
using RowGroup = std::vector<ComparisonRow>;

// Caveats to print under a comparison, without duplicates.
using Notes = std::set<std::string>;

// Makes one row from the repeats of each point on each machine and device in each job. With `drop_extremes`,
// repeats are gathered across jobs, and the fastest and the slowest to reach a target are left out. A repeat
// that missed its target counts as the slowest.
RowGroup MakeRows(std::span<const v1::Run> succeeded, bool drop_extremes, Notes& notes);

// The shortest name that tells a row from the others of its group: "laptop", "laptop cpu workers=4" or
// "laptop (job 7)".
std::string NameOf(const ComparisonRow& row, const RowGroup& rows);

}  // namespace regatta
