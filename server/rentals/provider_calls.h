#pragma once

#include <chrono>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "core/rentals/providers/provider_kind.h"

// The three things that Regatta asks of a provider. Each blocks while the provider's program runs, and kills
// that when its time is up or `stop` is requested.
namespace regatta {

// Those with the tag. Throws if they cannot be listed, which is never the same as there being none.
std::vector<ListedMachine> ListMachines(const v1::Provider& provider, const std::string& tag,
                                        const std::stop_token& stop = {});

// These two return what a call that failed printed. It may have had its effect all the same.
std::optional<std::string> LaunchMachine(const LaunchOrder& order, std::chrono::milliseconds time,
                                         const std::stop_token& stop);
std::optional<std::string> TerminateMachine(const v1::Provider& provider, const ListedMachine& machine,
                                            const std::stop_token& stop);

}  // namespace regatta
