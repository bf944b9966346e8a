#include "cli/stack/postgres.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <fcntl.h>
#include <pwd.h>

#include <csignal>

#include "system/files.h"
#include "system/program.h"
#include "system/uuid.h"

namespace regatta {
namespace {

namespace fs = std::filesystem;

bool IsOpenToOthers(const fs::path& path) {
  if (path.is_relative()) return false;
  for (fs::path each = fs::canonical(path); each != each.root_path(); each = each.parent_path()) {
    if ((fs::status(each).permissions() & fs::perms::others_exec) == fs::perms::none) return false;
  }
  return true;
}

std::optional<Account> AccountFor(const fs::path& home) {
  if (geteuid() != 0) return std::nullopt;
  const passwd* nobody = getpwnam("nobody");
  if (nobody == nullptr)
    throw Failed("PostgreSQL will not run as root, and there is no user 'nobody' to run it as");
  return Account{.user = nobody->pw_uid,
                 .group = nobody->pw_gid,
                 .needs_path_access = !IsOpenToOthers(home) || !IsOpenToOthers(PostgresProgram("postgres"))};
}

std::string PercentEncode(std::string_view text) {
  std::string encoded;
  for (const unsigned char c : text) {
    const bool plain = absl::ascii_isalnum(c) ||
                       std::string_view("/-._").find(static_cast<char>(c)) != std::string_view::npos;
    encoded += plain ? std::string(1, static_cast<char>(c)) : fmt::format("%{:02X}", c);
  }
  return encoded;
}

}  // namespace

fs::path PostgresProgram(std::string_view name) {
  for (const fs::path& path : {SiblingProgram(name), fs::path(REGATTA_POSTGRES_BIN) / name}) {
    if (std::error_code ignored; fs::exists(path, ignored)) return path;
  }
  return name;
}

Postgres::Postgres(const fs::path& home, Daemon daemon)
    : data_(home / "postgres" / "data"), password_file_(home / "pgpass"), daemon_(std::move(daemon)) {}

std::string Postgres::Url(int port) const {
  return fmt::format("postgresql://regatta@127.0.0.1:{}/regatta?passfile={}", port,
                     PercentEncode(password_file_.string()));
}

void Postgres::Start(int port) const {
  const std::optional<Account> account = AccountFor(password_file_.parent_path());
  if (!fs::exists(data_)) Create(account);
  // The lock shows that the previous PostgreSQL is dead. Its pid file is removed because a zombie would look
  // alive to the new one.
  fs::remove(data_ / "postmaster.pid");
  // No Unix socket, since the home's path may be too long for one.
  daemon_.Start({.argv = {PostgresProgram("postgres"), "-D", data_, "-p", std::to_string(port), "-c",
                          "listen_addresses=127.0.0.1", "-c", "unix_socket_directories=", "-c", "jit=off"},
                 .account = account});
  daemon_.AwaitReady([&] { return IsReady(); });
}

void Postgres::Stop() const { daemon_.Stop(SIGINT); }

void Postgres::Create(const std::optional<Account>& account) const {
  // Made under another name, so that an interrupted start leaves nothing that looks like a database.
  const fs::path folder = data_.parent_path();
  const fs::path draft = folder / "new";
  fs::create_directories(folder);
  fs::remove_all(draft);
  if (account && chown(folder.c_str(), account->user, account->group) != 0)
    throw SystemError("give away " + folder.string());

  const std::string password = RandomUuid();
  ReplaceFile(password_file_, fmt::format("127.0.0.1:*:*:regatta:{}\n", password));
  daemon_.RunStep({.argv = {PostgresProgram("initdb"), "--pgdata", draft, "--username=regatta",
                            "--auth=reject", "--encoding=UTF8", "--no-locale", "--no-instructions"},
                   .account = account});
  daemon_.RunStep(
      {.argv = {PostgresProgram("postgres"), "--single", "-D", draft, "-c", "exit_on_error=on", "postgres"},
       .account = account,
       .input = fmt::format("ALTER ROLE regatta PASSWORD '{}'\nCREATE DATABASE regatta\n", password)});
  WriteAll(Open(draft / "pg_hba.conf", O_WRONLY | O_TRUNC | O_SYNC),
           "host all all 127.0.0.1/32 scram-sha-256\n");
  fs::rename(draft, data_);
}

// As pg_ctl does it.
bool Postgres::IsReady() const {
  constexpr std::size_t kStatusLine = 7;
  const std::vector<std::string> lines =
      absl::StrSplit(ReadFile(data_ / "postmaster.pid").value_or(""), '\n');
  return lines.size() > kStatusLine && lines[kStatusLine].starts_with("ready");
}

}  // namespace regatta
