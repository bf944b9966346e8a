#pragma once

#include <string>

#include "present/text/screen.h"
#include "regatta/v1/history.pb.h"

namespace regatta {

// "gemm n=768 on laptop cpu".
std::string DescribePoint(const v1::MeasuredPoint& point);

// A chart with a column for each entry, and then a table of the newest entries and of those with a finding.
std::string RenderHistory(const v1::MetricHistory& history, bool by_commit, const Screen& screen);

}  // namespace regatta
