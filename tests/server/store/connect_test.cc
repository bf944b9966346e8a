#include <absl/cleanup/cleanup.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <cstdlib>

#include "server/store/database/connect.h"
#include "server/store/database/migrate.h"
#include "tests/server/database_fixture.h"
#include "tests/support/refusal.h"

namespace regatta::store {
namespace {

using ConnectTest = DatabaseTest;

int TcpOption(const pqxx::connection& connection, int name) {
  int value = 0;
  socklen_t size = sizeof(value);
  EXPECT_EQ(getsockopt(connection.sock(), IPPROTO_TCP, name, &value, &size), 0);
  return value;
}

TEST_F(ConnectTest, TheConnectionStringOverridesOneTimerAndLeavesTheOthers) {
  const pqxx::connection usual = Connect(Url());
  const pqxx::connection patient = Connect(Url() + "&keepalives_count=7");
  EXPECT_EQ(TcpOption(usual, TCP_KEEPCNT), 3);
  EXPECT_EQ(TcpOption(patient, TCP_KEEPCNT), 7);
  EXPECT_EQ(TcpOption(patient, TCP_KEEPINTVL), 2);
}

TEST_F(ConnectTest, AReadOnlyDatabaseIsRefusedUnlessTheUserAsksForIt) {
  const std::string read_only = Url() + "&options=-cdefault_transaction_read_only%3Don";
  EXPECT_REFUSED(Connect(read_only), "read-only");
  EXPECT_TRUE(Connect(read_only + "&target_session_attrs=any").is_open());
  setenv("PGTARGETSESSIONATTRS", "any", /*overwrite=*/1);
  const absl::Cleanup unset = [] { unsetenv("PGTARGETSESSIONATTRS"); };
  EXPECT_TRUE(Connect(read_only).is_open());
}

TEST_F(ConnectTest, AMalformedConnectionStringIsNamed) {
  Database mistyped("hots=127.0.0.1");
  EXPECT_REFUSED(Migrate(mistyped), "hots");
}

}  // namespace
}  // namespace regatta::store
