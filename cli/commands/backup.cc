#include <filesystem>

#include "cli/commands/support/command.h"
#include "cli/stack/backups.h"
#include "cli/stack/servers.h"
#include "cli/stack/stack.h"
#include "cli/terminal/terminal.h"
#include "core/metrics/quantity.h"
#include "present/json/json.h"
#include "system/home.h"

namespace regatta {
namespace {

struct BackupFlags {
  std::string file;
  std::string database_url;  // Empty means the local stack's.
  bool overwrite = false;
};

std::shared_ptr<BackupFlags> DeclareBackupFlags(CLI::App& command) {
  auto options = std::make_shared<BackupFlags>();
  command.add_option("FILE", options->file, "The backup")->type_name("")->required();
  command
      .add_option("--database-url", options->database_url,
                  "The database of a server other than the local stack's")
      ->envname("REGATTA_DATABASE_URL")
      ->type_name("URL");
  return options;
}

// Somebody who is logged in to a team's server most likely does not mean their own machine's database.
Stack LocalStackOnly(const Globals& globals) {
  if (const std::optional<Endpoint> other = OtherServer(globals.server)) {
    throw Invalid(
        "your server is {}, and this needs its database; give --database-url, or use `regatta logout` "
        "for the local stack",
        other->address);
  }
  return Stack(Home());
}

Action DeclareBackup(CLI::App& command) {
  command.description("Write the whole database to one file, while the server goes on working");
  command.footer(
      "Examples:\n  regatta backup regatta.dump\n  regatta backup fleet.dump --database-url "
      "postgresql://db.example.com/regatta");
  return [options = DeclareBackupFlags(command)](const Globals& globals) {
    if (options->database_url.empty()) {
      LocalStackOnly(globals).BackUp(options->file);
    } else {
      BackUpDatabase(options->database_url, options->file);
    }
    PrintMessage(fmt::format(
        "Wrote {} ({}). It holds the CA's key and the webhooks' secrets, so keep it private.", options->file,
        FormatQuantity(static_cast<double>(std::filesystem::file_size(options->file)), "bytes")));
    if (globals.json) Print(FileJson(options->file));
    return 0;
  };
}

Action DeclareRestore(CLI::App& command) {
  command.description("Replace the database with a backup. The local stack is restarted");
  command.footer(
      "Examples:\n  regatta restore regatta.dump\n  regatta restore fleet.dump --yes --database-url "
      "postgresql://db.example.com/regatta");
  const auto options = DeclareBackupFlags(command);
  command.add_flag("--yes", options->overwrite, "Go ahead even if the database has jobs or schedules");
  return [options](const Globals& globals) {
    if (options->database_url.empty()) {
      const std::string replaced = LocalStackOnly(globals).Restore(options->file, options->overwrite);
      if (!replaced.empty())
        PrintMessage(
            fmt::format("The backup's agent {} was another installation. This machine's agent now has its "
                        "name and starts a new history; the old results stay.",
                        replaced));
    } else {
      RestoreDatabase(options->database_url, options->file, options->overwrite);
    }
    PrintMessage(fmt::format("Restored {}. Any webhook stays paused until `regatta notify resume NAME`.",
                             options->file));
    if (globals.json) Print(FileJson(options->file));
    return 0;
  };
}

const Registration<Command> kBackupCommand({.name = "backup",
                                            .order = {CommandGroup::kHousekeeping, 30},
                                            .declare = DeclareBackup});
const Registration<Command> kRestoreCommand({.name = "restore",
                                             .order = {CommandGroup::kHousekeeping, 40},
                                             .declare = DeclareRestore});

}  // namespace
}  // namespace regatta
