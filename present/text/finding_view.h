#pragma once

#include <span>
#include <string>

#include "core/watch/outliers.h"
#include "present/text/screen.h"
#include "regatta/v1/finding.pb.h"

namespace regatta {

std::string RenderFindings(std::span<const v1::Finding> findings, const Screen& screen);
std::string RenderExplanation(const v1::Finding& finding, const Screen& screen);
std::string RenderOutliers(const OutlierSearch& search, const Screen& screen);

}  // namespace regatta
