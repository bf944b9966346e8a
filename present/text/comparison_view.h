#pragma once

#include <string>

#include "present/text/screen.h"
#include "regatta/v1/comparison.pb.h"

namespace regatta {

// Each sweep as a pivot, each group's ranking, costs and conclusion, and then the notes.
std::string RenderComparison(const v1::Comparison& comparison, const Screen& screen);

}  // namespace regatta
