#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "cli/stack/config.h"
#include "cli/stack/daemon.h"
#include "cli/stack/postgres.h"

namespace regatta {

// The addresses are empty for a stack that has never been up.
struct StackState {
  std::string server;
  std::string metrics_url;
  std::string database_url;
  std::optional<pid_t> postgres_pid;
  std::optional<pid_t> server_pid;
  std::optional<pid_t> agent_pid;
};

// Changes to the local agent, which last until they are changed again.
struct AgentChanges {
  std::optional<std::string> name;
  std::optional<std::vector<std::string>> labels;
  std::optional<std::vector<std::string>> allowed;  // These two last only until `down`.
  std::optional<std::string> run_as;
};

// A private PostgreSQL, a server and one agent, with all their state in one folder.
class Stack {
 public:
  explicit Stack(std::filesystem::path home);

  // Starts whatever is not running, and returns once the agent has joined.
  void Up(const AgentChanges& changes) const;
  void Down() const;
  StackState Inspect() const;

 private:
  StackConfig Prepare(const AgentChanges& changes) const;
  void StopAll() const;

  std::filesystem::path home_;
  std::filesystem::path config_file_;
  Postgres postgres_;
  Daemon server_;
  Daemon agent_;
};

}  // namespace regatta
