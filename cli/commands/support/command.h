#pragma once

#include <CLI/CLI.hpp>

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/registry.h"
#include "cli/client/client.h"
#include "core/types/ids.h"

namespace regatta {

// The options that every command takes.
struct Globals {
  // A client of the server that ChooseServer picks.
  Client Connect() const;

  std::string server;  // Empty means the local stack's.
  bool json = false;
  std::vector<std::string> command;  // Whatever followed `--`.
};

// Carries a command out, after its options were parsed. Returns the exit status.
using Action = std::function<int(const Globals&)>;

// The headings of `regatta --help`, in order.
enum class CommandGroup : std::uint8_t {
  kLocalStack,
  kFleet,
  kJobs,
  kResults,
  kWatching,
  kHousekeeping,
  kAccess
};

// Each command is a file of cli/commands/ that ends in a Registration<Command>.
struct Command {
  const char* name;
  std::pair<CommandGroup, int> order;    // Its heading in `regatta --help`, and its place there.
  Action (*declare)(CLI::App& command);  // Sets its description, options and examples.
  bool takes_program = false;            // After `--`.
};

// Finds the job that a command was given, once its options were parsed.
using JobArgument = std::function<JobId(Client&)>;

// Declares the JOB argument that many commands take.
JobArgument AddJobArgument(CLI::App& command);
std::shared_ptr<std::int64_t> AddFindingArgument(CLI::App& command);
// Declares --on.
void AddSelectorOption(CLI::App& command, std::optional<std::string>& selector, const std::string& help);

// Writes to the file, or to standard output if its name is empty or `-`.
void WriteOutput(const std::string& file, std::string_view text);

// The text is a job's number, its name or `last`.
JobId ResolveJob(Client& client, const std::string& text);

}  // namespace regatta
