#pragma once

#include <filesystem>

#include "cli/client/client.h"

namespace regatta {

// Prepares a job's local paths for other machines: packs its uploads, sends them if `send` is set, and makes
// its other paths absolute.
void ResolveLocalFiles(Client& client, v1::JobSpec& spec, const std::filesystem::path& base,
                       bool send = true);

}  // namespace regatta
