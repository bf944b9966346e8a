#include "server/store/housekeeping/backup.h"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/str_replace.h>
#include <fcntl.h>
#include <libpq-fe.h>
#include <re2/re2.h>

#include <csignal>
#include <cstdlib>

#include "base/error.h"
#include "server/store/database/connect.h"
#include "server/store/database/migrate.h"
#include "system/files.h"
#include "system/program.h"
#include "system/subprocess.h"

namespace regatta::store {
namespace {

constexpr std::size_t kRestoreChunkBytes = 1 << 20;

// It runs after the backup's statements, which have emptied the search path. {} is the newest known schema.
constexpr std::string_view kAfterRestore = R"(
  RESET search_path;
  DO $$ BEGIN
    IF to_regclass('regatta_migrations') IS NULL THEN RAISE 'this is not a backup of Regatta'; END IF;
    IF (SELECT max(version) FROM regatta_migrations) > {} THEN RAISE 'the backup is from a newer Regatta; upgrade first'; END IF;
    UPDATE agents SET online_until = '-infinity';
    IF to_regclass('webhooks') IS NOT NULL THEN
      UPDATE webhooks SET paused = true;
      UPDATE agents SET announced_session = session;
    END IF;
  END $$;
  COMMIT;
  ANALYZE;
)";

// The URL as an option of PostgreSQL's programs. Its password goes into the environment, since anybody can
// read a command line.
std::string DatabaseOption(const std::string& url) {
  const std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)> options(
      PQconninfoParse(url.c_str(), nullptr), &PQconninfoFree);
  std::string text = "--dbname=";
  for (const PQconninfoOption* option = options.get(); option && option->keyword; ++option) {
    if (option->val == nullptr) continue;
    if (std::string_view(option->keyword) == "password") {
      setenv("PGPASSWORD", option->val, /*overwrite=*/1);
    } else {
      text += fmt::format("{}='{}' ", option->keyword,
                          absl::StrReplaceAll(option->val, {{"\\", "\\\\"}, {"'", "\\'"}}));
    }
  }
  return text;
}

pqxx::connection ConnectForBackup(const std::string& url, std::initializer_list<const char*> programs) {
  for (const char* program : programs) {
    if (FindOnPath(program).empty())
      throw Invalid("{} is not on PATH; install PostgreSQL's client programs", program);
  }
  try {
    return Connect(url);
  } catch (const pqxx::broken_connection& error) {
    throw Unavailable("cannot reach the database: {}", error.what());
  }
}

void CheckMayRestore(pqxx::connection connection, bool overwrite) {
  pqxx::nontransaction tx(connection);
  if (tx.query_value<bool>(R"(
        SELECT count(*) > 0 FROM pg_stat_activity
        WHERE datname = current_database() AND usename = current_user AND backend_type = 'client backend'
          AND pid <> pg_backend_pid())"))
    throw Invalid("something else is connected to the database; stop every regatta-server first");
  for (const std::string table : {"jobs", "schedules"}) {
    if (overwrite || !tx.query_value<bool>(fmt::format("SELECT to_regclass('{}') IS NOT NULL", table)))
      continue;
    if (const auto count = tx.query_value<std::int64_t>("SELECT count(*) FROM " + table); count > 0)
      throw Invalid("a restore replaces everything, and the database has {} ({}); add --yes to go ahead",
                    table, count);
  }
}

// Drops what the migrations make, and nothing else that may share the database.
std::string DropStatements() {
  static const RE2 kCreated(R"(CREATE (?:UNLOGGED )?(TABLE|FUNCTION) (\w+))");
  std::string sql = "DROP TABLE IF EXISTS regatta_migrations;\n";
  for (const EmbeddedFile& migration : Migrations()) {
    std::string_view text = migration.text;
    for (std::string kind, name; RE2::FindAndConsume(&text, kCreated, &kind, &name);)
      sql += fmt::format("DROP {} IF EXISTS {} CASCADE;\n", kind, name);
  }
  return sql;
}

// Returns false if psql has stopped reading, which it does at its first error.
bool SendToPsql(const Descriptor& input, std::string_view sql) {
  try {
    WriteAll(input, sql);
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

void BackUp(const std::string& database_url, const std::filesystem::path& file) {
  ConnectForBackup(database_url, {"pg_dump"});
  if (std::filesystem::exists(file) && !std::filesystem::is_regular_file(file))
    throw Invalid("{} is not a file; give the backup's own name", file.string());
  if (const std::string start = ReadFile(file, 5).value_or(""); !start.empty() && start != "PGDMP")
    throw Invalid("{} exists and is not a backup, so it was left as it is; give another name", file.string());
  const std::filesystem::path draft = fmt::format("{}.{}.part", file.string(), getpid());
  const Descriptor output(open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (output.get() < 0) throw Invalid("{}", SystemError("write " + file.string()).what());
  const absl::Cleanup remove_draft = [&] { unlink(draft.c_str()); };
  Subprocess dump({"pg_dump", "--format=custom", "--no-unlogged-table-data", "--no-password",
                   "--file=" + draft.string(), DatabaseOption(database_url)},
                  {});
  if (const int status = dump.Wait(); status != 0)
    throw Failed("pg_dump {}, so there is no backup", DescribeExit(status));
  if (fsync(output.get()) != 0 || rename(draft.c_str(), file.c_str()) != 0)
    throw SystemError("write " + file.string());
}

void Restore(const std::string& database_url, const std::filesystem::path& file, bool overwrite) {
  const std::optional<std::string> start = ReadFile(file, 5);
  if (!start) throw Invalid("{}", SystemError("read " + file.string()).what());
  if (*start != "PGDMP") throw Invalid("{} is not a file that `regatta backup` wrote", file.string());
  CheckMayRestore(ConnectForBackup(database_url, {"pg_restore", "psql"}), overwrite);

  // The COMMIT is sent from here, and only after all of the backup. Whatever ends psql sooner undoes it all.
  std::signal(SIGPIPE, SIG_IGN);
  Pipe statements = MakePipe();
  Pipe input = MakePipe();
  Subprocess reader(
      {"pg_restore", "--no-owner", "--no-privileges", "--file=-", std::filesystem::absolute(file)},
      {.output = statements.write.get()});
  Subprocess psql({"psql", "--no-psqlrc", "--quiet", "--no-password", "--output=/dev/null",
                   "--set=ON_ERROR_STOP=1", "--set=VERBOSITY=terse", DatabaseOption(database_url)},
                  {.input = input.read.get()});
  statements.write = {};
  input.read = {};

  std::string sql = ReadUpTo(statements.read, kRestoreChunkBytes);
  RE2::Replace(&sql, "\nSET transaction_timeout = 0;", "");  // PostgreSQL knows this setting from version 17.
  bool is_sent = SendToPsql(input.write, "BEGIN; SET client_min_messages = error;\n" + DropStatements());
  for (; is_sent && !sql.empty(); sql = ReadUpTo(statements.read, kRestoreChunkBytes))
    is_sent = SendToPsql(input.write, sql);
  if (is_sent && reader.Wait() != 0)
    throw Invalid("{} is damaged or cut short. Nothing was changed", file.string());
  if (is_sent) SendToPsql(input.write, fmt::format(kAfterRestore, Migrations().size()));
  input.write = {};
  if (psql.Wait() != 0) throw Invalid("{} could not be restored. Nothing was changed", file.string());
}

}  // namespace regatta::store
