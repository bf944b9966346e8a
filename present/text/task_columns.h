#pragma once

#include <google/protobuf/map.h>

#include <set>
#include <span>
#include <string>

#include "core/metrics/values.h"
#include "core/types/params.h"
#include "present/text/table.h"
#include "regatta/v1/result.pb.h"

// What the tables of jobs and of comparisons have in common.
namespace regatta {

// Splits the parameters of a table's rows into those they share, for its title, and those that need a column.
class ParamColumns {
 public:
  explicit ParamColumns(std::span<const Params* const> rows);

  std::string Title(const std::string& workload, const Screen& screen) const;
  void Set(Table& table, const Params& params) const;

 private:
  Params shared_;
  std::set<std::string> varying_;
};

// Sets a metric's column and, beside it, its interval. Both stay blank if it was not measured.
void SetMetric(Table& table, const Metrics& metrics, const std::string& name);

}  // namespace regatta
