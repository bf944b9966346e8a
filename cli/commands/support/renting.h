#pragma once

#include <CLI/CLI.hpp>

#include "cli/client/client.h"

namespace regatta {

// Declares --yes.
void AddYesFlag(CLI::App& command, bool& yes);

// If the job rents machines, shows the plan and asks the question, unless `yes` has answered it. Throws
// unless the user agrees.
void AgreeToRent(Client& client, const v1::JobSpec& spec, bool yes, std::string_view question = "Rent?");

}  // namespace regatta
