#pragma once

#include <string>
#include <vector>

#include "core/history/check.h"
#include "present/text/screen.h"
#include "regatta/v1/result_service.pb.h"

namespace regatta {

// What `regatta check` found, in each of its formats.
struct CheckReport {
  // One sentence that says whether the gate passed, and why.
  std::string Conclusion() const;
  int ExitStatus() const { return GateStatus(points, rules); }

  std::string ToTable(const Screen& screen) const;
  std::string ToMarkdownComment() const;
  std::string ToJunit() const;
  std::string ToJson() const;

  v1::CheckJobRequest request;
  GateRules rules;
  std::vector<v1::PointCheck> points;
  std::string url;  // Of the job's page. It may be empty.
};

}  // namespace regatta
