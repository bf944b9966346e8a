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

// Entrants that are ranked against each other.
using RowGroup = std::vector<ComparisonRow>;

// What a reader must know, each thing once.
using Notes = std::set<std::string>;

// One entrant for the repeats of each point on each machine and device in each job. With `drop_extremes`,
// repeats come together across jobs, and the fastest and the slowest to reach a target are left out. One that
// missed its target counts as the slowest.
RowGroup MakeRows(std::span<const v1::Run> succeeded, bool drop_extremes, Notes& notes);

// What tells an entrant from the others of its field: "laptop", "laptop cpu workers=4" or "laptop (job 7)".
std::string NameOf(const ComparisonRow& row, const RowGroup& rows);

}  // namespace regatta
