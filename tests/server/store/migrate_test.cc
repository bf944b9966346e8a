#include <future>

#include "server/store/database/migrate.h"
#include "tests/server/database_fixture.h"
#include "tests/support/refusal.h"

namespace regatta::store {
namespace {

using MigrateTest = DatabaseTest;

TEST_F(MigrateTest, ServersThatStartTogetherApplyEachMigrationOnce) {
  std::vector<std::future<int>> servers(4);
  for (auto& server : servers) server = std::async(std::launch::async, [&] { return Migrate(database); });
  int applied = 0;
  for (auto& server : servers) applied += server.get();
  EXPECT_EQ(applied, std::ssize(Migrations()));
}

TEST_F(MigrateTest, AppliesOnlyWhatIsMissingAndAllOrNothing) {
  const std::vector<EmbeddedFile> files = {{"1", "CREATE TABLE a (x int); INSERT INTO a VALUES (1)"},
                                           {"2", "UPDATE a SET x = x + 1"},
                                           {"3", "SELECT nonsense"}};
  EXPECT_EQ(Migrate(database, std::span(files).first(1)), 1);
  EXPECT_REFUSED(Migrate(database, files), "nonsense");
  EXPECT_EQ(Sql("SELECT x FROM a"), "1");
  EXPECT_EQ(Migrate(database, std::span(files).first(2)), 1);
  EXPECT_EQ(Sql("SELECT x FROM a"), "2");
}

TEST_F(MigrateTest, RefusesADatabaseNewerThanTheProgram) {
  Migrate(database);
  Sql("INSERT INTO regatta_migrations VALUES (999, 'future')");
  EXPECT_REFUSED(Migrate(database), "schema version 999, newer");
}

TEST_F(MigrateTest, ThePoolReplacesAConnectionThatDied) {
  Migrate(database);
  Sql("SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = 'regatta' AND pid <> "
      "pg_backend_pid()");
  EXPECT_EQ(Migrate(database), 0);
}

}  // namespace
}  // namespace regatta::store
