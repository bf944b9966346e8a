#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "base/durations.h"

namespace regatta::store {

class Connection;
class Transaction;

// Whether a body runs inside BEGIN and COMMIT. A body with a single statement does not need them, and
// kStatement saves two round trips.
enum class Unit : std::uint8_t { kBody, kStatement };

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
  void Transact(const std::function<void(Transaction&)>& body, Unit unit = Unit::kBody);

  // While the database is frozen, transactions throw at once, and so do those that were waiting for it. A
  // frozen database's machine still acknowledges packets, so nothing else would ever end their wait.
  void SetFrozen(bool frozen);

 private:
  std::unique_ptr<Connection> TakeIdle();
  void TransactOn(std::unique_ptr<Connection> connection, const std::function<void(Transaction&)>& body,
                  Unit unit);

  std::string url_;
  std::function<void(Seconds)> observer_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Connection>> idle_;
  std::set<const Connection*> busy_;
  bool frozen_ = false;
};

}  // namespace regatta::store
