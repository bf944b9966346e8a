#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "cli/stack/config.h"
#include "cli/stack/daemon.h"
#include "cli/stack/postgres.h"
#include "rpc/endpoint.h"

namespace regatta {

// The addresses are empty for a stack that has never been up.
struct StackState {
  std::string server;
  std::string listen;  // For other machines. Empty if it is for this one alone.
  std::string metrics_url;
  std::string database_url;
  std::optional<pid_t> postgres_pid;
  std::optional<pid_t> server_pid;
  std::optional<pid_t> agent_pid;
};

// Changes to the stack, which last until they are changed again.
struct StackChanges {
  std::optional<std::string> listen;  // Empty means nowhere but loopback.
  std::optional<std::string> advertise;
  std::optional<std::string> web_url;  // Empty means that of loopback.
  std::optional<std::string> name;
  std::optional<std::vector<std::string>> labels;
  std::optional<std::vector<std::string>> allowed;  // This and those below last only until `down`.
  std::optional<std::string> run_as;
  std::optional<std::vector<std::string>> endpoints;
  std::optional<std::vector<std::string>> endpoint_keys;
  std::optional<std::vector<std::string>>
      secrets;  // The agent restarts, since their values may have changed.
};

// A private PostgreSQL, a server and one agent, with all their state in one folder.
class Stack {
 public:
  explicit Stack(std::filesystem::path home);

  // Starts whatever is not running, and returns once the agent has joined.
  void Up(const StackChanges& changes) const;
  void Down() const;
  void BackUp(const std::string& file) const;

  // Leaves the stack up, whether or not it succeeds. If the backup has another agent with the name of this
  // stack's, that one is removed from the fleet, and the name is returned.
  std::string Restore(const std::string& file, bool overwrite) const;

  StackState Inspect() const;

  // The server on loopback, with the credential that `Up` made for whoever owns the home.
  Endpoint Owner() const;

 private:
  StackConfig Prepare(const StackChanges& changes) const;
  void StartServer(const StackConfig& config) const;
  std::string OwnAgentId() const;
  std::vector<std::string> ServerCommand(const StackConfig& config) const;
  bool LetsOwnerIn(const StackConfig& config) const;
  void StopAll() const;

  std::filesystem::path home_;
  std::filesystem::path config_file_;
  Postgres postgres_;
  Daemon server_;
  Daemon agent_;
};

}  // namespace regatta
