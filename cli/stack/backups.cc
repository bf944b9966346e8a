#include "cli/stack/backups.h"

#include <absl/strings/ascii.h>
#include <re2/re2.h>
#include <sys/wait.h>

#include <cstdlib>

#include "cli/stack/postgres.h"
#include "system/files.h"
#include "system/home.h"
#include "system/program.h"
#include "system/subprocess.h"

namespace regatta {
namespace {

void RunServerCommand(const std::string& database_url, std::vector<std::string> arguments) {
  const std::string path = EnvironmentVariable("PATH");
  const std::filesystem::path programs = PostgresProgram("pg_dump").parent_path();
  if (!programs.empty()) setenv("PATH", (programs.string() + ":" + path).c_str(), /*overwrite=*/1);
  setenv("REGATTA_DATABASE_URL", database_url.c_str(), /*overwrite=*/1);  // It may hold a password.
  arguments.insert(arguments.begin(), SiblingProgram("regatta-server"));
  Pipe errors = MakePipe();
  Subprocess server(std::move(arguments), {.errors = errors.write.get()});
  errors.write = {};
  unsetenv("REGATTA_DATABASE_URL");
  setenv("PATH", path.c_str(), /*overwrite=*/1);

  std::string said = ReadUpTo(errors.read, SIZE_MAX);
  const int status = server.Wait();
  if (status == 0) return;
  RE2::GlobalReplace(&said, R"((?m)^(\[[^\]]*\] ){3})", "");  // The prefix of the server's log lines.
  absl::StripAsciiWhitespace(&said);
  if (WEXITSTATUS(status) == 3) throw Unavailable("{}", said);
  throw Error(WEXITSTATUS(status) == 2 ? Error::Kind::kInvalid : Error::Kind::kFailed, "{}",
              said.empty() ? "regatta-server " + DescribeExit(status) : said);
}

}  // namespace

void BackUpDatabase(const std::string& database_url, const std::string& file) {
  RunServerCommand(database_url, {"backup", std::filesystem::absolute(file)});
}

void RestoreDatabase(const std::string& database_url, const std::string& file, bool overwrite) {
  std::vector<std::string> arguments = {"restore", std::filesystem::absolute(file)};
  if (overwrite) arguments.emplace_back("--yes");
  RunServerCommand(database_url, std::move(arguments));
}

}  // namespace regatta
