#include "server/store/database/pooler.h"

#include <absl/strings/ascii.h>

#include "base/error.h"
#include "server/store/database/connect.h"

namespace regatta::store {
namespace {

// The process of PostgreSQL that answers this connection's next statement.
int AnsweringProcess(pqxx::connection& connection) {
  return pqxx::nontransaction(connection).exec("SELECT pg_backend_pid()").one_field().as<int>();
}

// Whether a pooler shares sessions between clients. No pooler reports its mode, so this watches which
// PostgreSQL process answers. One that shares sessions either gives two connections the same process, or
// moves a connection between processes.
bool SharesSessions(const std::string& url) {
  pqxx::connection first = Connect(url);
  if (AnsweringProcess(first) == first.backendpid()) return false;  // There is no pooler.
  pqxx::connection second = Connect(url);
  // Some proxies stop sharing a session once it has a setting. This one means nothing to anybody else.
  for (pqxx::connection* each : {&first, &second})
    pqxx::nontransaction(*each).exec("SET regatta.session = on");
  const int first_process = AnsweringProcess(first);
  const int second_process = AnsweringProcess(second);
  if (first_process == second_process) return true;
  // The order is reversed, or a pooler that hands out two processes in turn would pass.
  constexpr int kRounds = 8;
  for (int round = 0; round < kRounds; ++round) {
    if (AnsweringProcess(second) != second_process || AnsweringProcess(first) != first_process) return true;
  }
  return false;
}

}  // namespace

void RequireSessionPerConnection(const std::string& url) {
  try {
    if (!SharesSessions(url)) return;
  } catch (const pqxx::failure& error) {
    throw Unavailable("cannot reach the database: {}", absl::StripAsciiWhitespace(error.what()));
  }
  throw Invalid(
      "the database is behind a pooler in transaction or statement mode, which breaks the server's prepared "
      "statements, settings and LISTEN; connect to PostgreSQL directly, or use pool_mode=session");
}

}  // namespace regatta::store
