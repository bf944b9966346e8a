#pragma once

#include <pqxx/pqxx>

#include <functional>
#include <map>
#include <string>
#include <string_view>

// For the files of store/ alone.
namespace regatta::store {

// A connection of the pool, which plans each statement once.
class Connection {
 public:
  explicit Connection(const std::string& url);
  Connection(const Connection&) = delete;
  ~Connection();

  // From any thread: breaks the connection, so that a call which waits for an answer throws.
  void Interrupt() const;

  pqxx::connection& link() { return link_; }

  // Each distinct text stays prepared for the life of the connection, so it must not contain values.
  pqxx::prepped Prepare(std::string_view sql);

 private:
  pqxx::connection link_;
  int socket_;  // A copy of the descriptor, since libpq may close its own at any time.
  std::map<std::string, std::string, std::less<>> names_;
};

}  // namespace regatta::store
