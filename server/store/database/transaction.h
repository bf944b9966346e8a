#pragma once

#include <absl/time/time.h>
#include <google/protobuf/message.h>
#include <pqxx/pqxx>

#include <chrono>
#include <concepts>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/types/ids.h"
#include "server/store/database/connection.h"
#include "server/store/database/database.h"

// For the files of store/ alone.
namespace regatta::store {

inline constexpr const char* kWorkChannel = "regatta_work";

// Marks a string as a bytea parameter.
struct Bytes {
  std::string_view data;
};

std::string ToJson(const google::protobuf::Message& message);
void FromJson(std::string_view json, google::protobuf::Message& message);
std::string ReadBytes(const pqxx::field_ref& field);

// The first column of each row.
std::vector<std::int64_t> ReadIds(const pqxx::result& rows);

class Transaction {
 public:
  Transaction(Connection& connection, Unit unit);

  // Messages become jsonb, durations become intervals, and lists become arrays.
  template <typename... Args>
  pqxx::result Exec(std::string_view sql, const Args&... args) {
    pqxx::params params;  // NOLINT(misc-const-correctness): only without arguments could it be.
    (Append(params, args), ...);
    return work_->exec(connection_.Prepare(sql), params);
  }

  // Like Exec, but planned for these very values.
  template <typename... Args>
  pqxx::result ExecUnprepared(std::string_view sql, const Args&... args) {
    pqxx::params params;
    (Append(params, args), ...);
    return work_->exec(sql, params);
  }

  // For a transaction that only reads, and whose statements must agree with each other. Call it first.
  void ReadFromOneSnapshot() { work_->exec("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY"); }

  // Reads the first column of each row as a message in JSON form.
  template <typename Message, typename... Args>
  std::vector<Message> Query(std::string_view sql, const Args&... args) {
    const pqxx::result rows = Exec(sql, args...);
    std::vector<Message> messages;
    for (const auto row : rows) FromJson(row[0].view(), messages.emplace_back());
    return messages;
  }

  // Like Query, but logs and leaves out a row that cannot be read, so that it does not take a whole list with
  // it.
  template <typename Message, typename... Args>
  std::vector<Message> QueryReadable(std::string_view sql, const Args&... args) {
    const pqxx::result rows = Exec(sql, args...);
    std::vector<Message> messages;
    for (const auto row : rows) {
      if (!TryFromJson(row[0].view(), messages.emplace_back())) messages.pop_back();
    }
    return messages;
  }

  // Runs a part of the transaction. If it fails because of the data that it works on, its changes are undone,
  // the transaction goes on, and the error is logged and returned. Trouble with the database itself is
  // thrown.
  std::optional<std::string> Try(std::string_view what, const std::function<void()>& part);

  // When the transaction began, by the database's clock.
  absl::Time Now() {
    return absl::FromUnixMicros(
        Exec("SELECT (extract(epoch FROM now()) * 1e6)::bigint").one_field().as<std::int64_t>());
  }

  // Hints to every server, on commit, that this agent has something new to do or, without one, that some
  // have.
  void Notify(const AgentId& agent = {}) {
    Exec("SELECT pg_notify($1, $2)", std::string(kWorkChannel), agent);
  }

  pqxx::transaction_base& work() { return *work_; }
  void Commit() { work_->commit(); }

 private:
  static bool TryFromJson(std::string_view json, google::protobuf::Message& message);
  static void Append(pqxx::params& params, std::int64_t number);
  template <std::floating_point Number>
  static void Append(pqxx::params& params, Number number) {
    params.append(number);
  }
  static void Append(pqxx::params& params, const std::string& text);
  static void Append(pqxx::params& params, Bytes bytes);
  static void Append(pqxx::params& params, std::chrono::milliseconds duration);
  static void Append(pqxx::params& params, const google::protobuf::Message& message);
  template <typename Tag, typename Value>
  static void Append(pqxx::params& params, const Id<Tag, Value>& id) {
    Append(params, id.value);
  }
  static void Append(pqxx::params& params, const std::vector<AgentId>& agents);
  static void Append(pqxx::params& params, std::span<const std::int64_t> ids);
  static void Append(pqxx::params& params, const std::vector<std::string>& texts);

  Connection& connection_;
  std::unique_ptr<pqxx::transaction_base> work_;
};

// Database::Transact, for a body with a result.
template <typename Body>
auto Transact(Database& database, const Body& body, Unit unit = Unit::kBody) {
  std::invoke_result_t<Body, Transaction&> result{};
  database.Transact([&](Transaction& tx) { result = body(tx); }, unit);
  return result;
}

}  // namespace regatta::store
