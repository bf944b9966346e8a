#pragma once

#include <span>
#include <string>
#include <string_view>

#include "regatta/v1/health.pb.h"

namespace regatta {

// Whether the model has each word of the entry's, in any letter case. `A100 80GB` matches `NVIDIA
// A100-SXM4-80GB`, and `L4` does not match `NVIDIA L40S`.
bool MatchesModel(const v1::ExpectedHardware::Entry& entry, std::string_view model);

// Of the entries that match, the one with the longest model. Null if there is none.
const v1::ExpectedHardware::Entry* FindEntry(const v1::ExpectedHardware& expected, std::string_view model);

// Throws unless it can be checked against.
void CheckExpectedHardware(const v1::ExpectedHardware& expected);

// An entry for each model that was measured, with the lowest values among its devices, so that the machines
// pass against it. Throws if one failed, if nothing was measured, or if two have the same model in different
// numbers.
v1::ExpectedHardware ExpectedFrom(std::span<const v1::HealthReport> reports);

// Why a report's values must not become the expected ones. Empty if they may.
std::string WhyNoGoodValues(const v1::HealthReport& report);

}  // namespace regatta
