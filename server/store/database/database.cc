#include "server/store/database/database.h"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/ascii.h>

#include "base/error.h"
#include "server/store/database/transaction.h"

namespace regatta::store {

Database::Database(std::string url) : url_(std::move(url)) {}

Database::~Database() = default;

void Database::Transact(const std::function<void(Transaction&)>& body, Unit unit) {
  const absl::Cleanup observe = [&, start = std::chrono::steady_clock::now()] {
    if (observer_) observer_(std::chrono::steady_clock::now() - start);
  };
  const auto cause = [](const std::exception& error) { return absl::StripAsciiWhitespace(error.what()); };
  try {
    // An idle connection may be to a database that has since restarted, or failed over.
    if (std::unique_ptr<Connection> idle = TakeIdle()) {
      try {
        TransactOn(std::move(idle), body, unit);
        return;
      } catch (const pqxx::broken_connection&) {
        const std::scoped_lock lock(mutex_);
        idle_.clear();
        if (frozen_) throw;
      }
    }
    TransactOn(std::make_unique<Connection>(url_), body, unit);
  } catch (const pqxx::data_exception& error) {
    throw Invalid("the database refused a value: {}", cause(error));
  } catch (const pqxx::broken_connection& error) {
    throw Unavailable("cannot reach the database: {}", cause(error));
  } catch (const pqxx::in_doubt_error& error) {
    throw Unavailable("lost the database during a commit: {}", cause(error));
  } catch (const pqxx::transaction_rollback& error) {
    throw Unavailable("the database rolled back: {}", cause(error));
  }
}

void Database::SetFrozen(bool frozen) {
  const std::scoped_lock lock(mutex_);
  frozen_ = frozen;
  if (!frozen) return;
  idle_.clear();
  for (const Connection* connection : busy_) connection->Interrupt();
}

std::unique_ptr<Connection> Database::TakeIdle() {
  const std::scoped_lock lock(mutex_);
  if (frozen_) throw pqxx::broken_connection("it does not answer");
  if (idle_.empty()) return nullptr;
  std::unique_ptr<Connection> connection = std::move(idle_.back());
  idle_.pop_back();
  return connection;
}

void Database::TransactOn(std::unique_ptr<Connection> connection,
                          const std::function<void(Transaction&)>& body, Unit unit) {
  {
    const std::scoped_lock lock(mutex_);
    busy_.insert(connection.get());
  }
  const absl::Cleanup put_back = [&] {
    const std::scoped_lock lock(mutex_);
    busy_.erase(connection.get());
    if (connection->link().is_open()) idle_.push_back(std::move(connection));
  };
  try {
    Transaction transaction(*connection, unit);
    body(transaction);
    transaction.Commit();
  } catch (const pqxx::sql_error& error) {
    const bool shutting_down = error.sqlstate().starts_with("57P");
    const bool read_only = error.sqlstate() == "25006";  // After a failover, another host takes the writes.
    if (!shutting_down && !read_only && connection->link().is_open()) throw;
    connection->link().close();
    throw pqxx::broken_connection(error.what());
  } catch (const pqxx::in_doubt_error&) {
    throw;
  } catch (const pqxx::failure& error) {
    // Whatever libpqxx calls the error, a connection that is gone means that the database is away.
    if (connection->link().is_open()) throw;
    throw pqxx::broken_connection(error.what());
  }
}

}  // namespace regatta::store
