#pragma once

#include <filesystem>

#include "cli/client/client.h"

namespace regatta {

// Makes a job fit to leave this machine: packs its uploads and, with `send`, sends them, and makes its other
// paths absolute.
void ResolveLocalFiles(Client& client, v1::JobSpec& spec, const std::filesystem::path& base,
                       bool send = true);

}  // namespace regatta
