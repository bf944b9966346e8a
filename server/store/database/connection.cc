#include "server/store/database/connection.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "server/store/database/connect.h"

namespace regatta::store {

Connection::Connection(const std::string& url)
    : link_(Connect(url)), socket_(fcntl(link_.sock(), F_DUPFD_CLOEXEC, 0)) {
  // Sequential scans are off because a statement is planned once, perhaps while its table is still small. The
  // timeout frees the locks of a server that hangs.
  pqxx::nontransaction(link_).exec(
      "SET enable_seqscan = off; SET jit = off; SET idle_in_transaction_session_timeout = '2min'");
}

Connection::~Connection() { close(socket_); }

void Connection::Interrupt() const { shutdown(socket_, SHUT_RDWR); }

pqxx::prepped Connection::Prepare(std::string_view sql) {
  auto found = names_.find(sql);
  if (found == names_.end()) {
    const std::string name = "regatta_" + std::to_string(names_.size());
    link_.prepare(name, std::string(sql));
    found = names_.emplace(sql, name).first;
  }
  return pqxx::prepped(found->second);
}

}  // namespace regatta::store
