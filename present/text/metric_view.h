#pragma once

#include <span>
#include <string>

#include "core/metrics/definitions.h"
#include "present/text/screen.h"

namespace regatta {

// A line for each.
std::string RenderMetricDefinitions(std::span<const MetricDefinition> definitions, const Screen& screen);

// All of one definition.
std::string RenderMetricDefinition(const MetricDefinition& definition, const Screen& screen);

}  // namespace regatta
