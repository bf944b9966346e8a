#pragma once

#include <CLI/CLI.hpp>

#include <functional>
#include <optional>
#include <string>
#include <vector>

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

// Each is a file in commands/, and declares its command's description, options and examples.
Action DeclareAb(CLI::App& command);
Action DeclareAccept(CLI::App& command);
Action DeclareAgents(CLI::App& command);
Action DeclareAudit(CLI::App& command);
Action DeclareCancel(CLI::App& command);
Action DeclareCompare(CLI::App& command);
Action DeclareDown(CLI::App& command);
Action DeclareDrain(CLI::App& command);
Action DeclareExplain(CLI::App& command);
Action DeclareExport(CLI::App& command);
Action DeclareImport(CLI::App& command);
Action DeclareJobs(CLI::App& command);
Action DeclareLogin(CLI::App& command);
Action DeclareLogout(CLI::App& command);
Action DeclareLogs(CLI::App& command);
Action DeclareOutliers(CLI::App& command);
Action DeclarePrice(CLI::App& command);
Action DeclareRegressions(CLI::App& command);
Action DeclareReport(CLI::App& command);
Action DeclareRerun(CLI::App& command);
Action DeclareRun(CLI::App& command);
Action DeclareSchedule(CLI::App& command);
Action DeclareShow(CLI::App& command);
Action DeclareStatus(CLI::App& command);
Action DeclareToken(CLI::App& command);
Action DeclareTop(CLI::App& command);
Action DeclareUndrain(CLI::App& command);  // Beside its opposite.
Action DeclareUp(CLI::App& command);
Action DeclareWait(CLI::App& command);
Action DeclareWorkloads(CLI::App& command);

// Declares the JOB argument that many commands take.
std::shared_ptr<JobId> AddJobArgument(CLI::App& command);
std::shared_ptr<std::int64_t> AddFindingArgument(CLI::App& command);
// Declares --on.
void AddSelectorOption(CLI::App& command, std::optional<std::string>& selector, const std::string& help);

// Writes to the file, or to standard output if its name is empty or `-`.
void WriteOutput(const std::string& file, std::string_view text);

JobId ParseJobId(const std::string& text);

}  // namespace regatta
