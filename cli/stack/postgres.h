#pragma once

#include <filesystem>
#include <string>

#include "cli/stack/daemon.h"

namespace regatta {

// One of PostgreSQL's programs: beside Regatta's in a package, or where it was when they were built, or else
// its bare name.
std::filesystem::path PostgresProgram(std::string_view name);

// The local stack's own PostgreSQL. It listens on loopback only, and takes a password that only the owner can
// read.
class Postgres {
 public:
  Postgres(const std::filesystem::path& home, Daemon daemon);

  const Daemon& daemon() const { return daemon_; }

  // It names the password's file instead of holding the password.
  std::string Url(int port) const;

  // Makes the database on first use.
  void Start(int port) const;
  void Stop() const;

 private:
  void Create(const std::optional<Account>& account) const;
  bool IsReady() const;

  std::filesystem::path data_;
  std::filesystem::path password_file_;
  Daemon daemon_;
};

}  // namespace regatta
