#pragma once

#include <chrono>
#include <string>

#include "core/types/params.h"
#include "regatta/v1/rental.pb.h"

namespace regatta {

// The provider with its names and settings in their canonical spellings, and without what the server sets.
// Throws if it cannot be stored.
v1::Provider CompleteProvider(const v1::Provider& given);

// The type as the provider spells it. Throws if it is not one of the provider's.
std::string FindMachineType(const v1::Provider& provider, const std::string& type);

// The provider's settings, with the type's own in their places. Without a type, only the provider's.
Params SettingsFor(const v1::Provider& provider, const std::string& type = "");

// Whether listing the one gives the machines of the other.
bool ListsSameMachines(const v1::Provider& a, const v1::Provider& b);

// The setting `max_time`.
std::chrono::seconds LongestRental(const Params& settings);

// The setting `network`, which says where the machines reach the server: `public`, `private` or `loopback`.
std::string NetworkOf(const v1::Provider& provider);

}  // namespace regatta
