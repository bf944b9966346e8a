#pragma once

#include <CLI/CLI.hpp>

#include <string>

namespace regatta {

// Declares the `completions SHELL` command of a program. Returns it; it has printed its script once it is
// parsed.
CLI::App& DeclareCompletions(CLI::App& program);

}  // namespace regatta
