#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>
#include "core/durations.h"

namespace pqxx {
class connection;  // NOLINT(readability-identifier-naming)
}

namespace regatta::store {

class Transaction;

// A pool of connections to PostgreSQL, which grows to the number of threads that use it at once. The
// functions of this folder that take one block, run as one transaction, and may be called from any thread.
// They throw kUnavailable when the database cannot be reached, and kInvalid when it refuses a value.
class Database {
 public:
  explicit Database(std::string url);
  ~Database();

  const std::string& url() const { return url_; }

  // Tells it how long each transaction took. Call this before other threads use the pool.
  void Observe(std::function<void(Seconds)> observer) { observer_ = std::move(observer); }

  // Runs the body and commits. The body may run twice, so it must have no other effects.
  void Transact(const std::function<void(Transaction&)>& body);

 private:
  std::unique_ptr<pqxx::connection> TakeIdle();
  void TransactOn(std::unique_ptr<pqxx::connection> connection,
                  const std::function<void(Transaction&)>& body);

  std::string url_;
  std::function<void(Seconds)> observer_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<pqxx::connection>> idle_;
};

}  // namespace regatta::store
