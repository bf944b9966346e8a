#include "server/store/jobs/logs.h"

#include "core/types/limits.h"
#include "server/store/database/transaction.h"

namespace regatta::store {
namespace {

constexpr std::string_view kLockLog = R"(
  SELECT log_size FROM attempts WHERE run_id = $1 AND number = $2 AND agent_id = $3 FOR NO KEY UPDATE)";

constexpr std::string_view kAppendLog = R"(
  WITH chunk AS (INSERT INTO log_chunks VALUES ($1, $2, $3, $4))
  UPDATE attempts SET log_size = log_size + length($4::bytea) WHERE run_id = $1 AND number = $2)";

constexpr std::string_view kReadLog = R"(
  SELECT substring(data FROM greatest($3 - start, 0)::integer + 1) FROM log_chunks
  WHERE run_id = $1 AND attempt = $2 AND start + length(data) > $3 ORDER BY start LIMIT 256)";

constexpr std::string_view kSetProgress = R"(
  UPDATE attempts SET progress = $4 WHERE run_id = $1 AND number = $2 AND agent_id = $3 AND finished_at IS NULL)";

}  // namespace

void AppendLog(Database& database, const AgentId& agent, const v1::AttemptId& attempt, std::int64_t offset,
               std::string_view data) {
  database.Transact([&](Transaction& tx) {
    const pqxx::result log = tx.Exec(kLockLog, attempt.run_id(), attempt.number(), agent);
    if (log.empty()) return;
    const auto size = log[0][0].as<std::int64_t>();
    if (offset < 0 || offset > size || offset + std::ssize(data) <= size) return;
    if (offset + data.size() > limits::kLogBytes) return;
    tx.Exec(kAppendLog, attempt.run_id(), attempt.number(), size, Bytes{data.substr(size - offset)});
  });
}

std::int64_t LogSize(Database& database, const AgentId& agent, const v1::AttemptId& attempt) {
  return Transact(database, [&](Transaction& tx) {
    const pqxx::result log = tx.Exec(kLockLog, attempt.run_id(), attempt.number(), agent);
    return log.empty() ? 0 : log[0][0].as<std::int64_t>();
  });
}

std::string ReadLog(Database& database, const v1::AttemptId& attempt, std::int64_t offset) {
  return Transact(database, [&](Transaction& tx) {
    const pqxx::result chunks = tx.Exec(kReadLog, attempt.run_id(), attempt.number(), offset);
    std::string data;
    for (const auto chunk : chunks) data += ReadBytes(chunk[0]);
    return data;
  });
}

void SetProgress(Database& database, const AgentId& agent, const v1::AttemptId& attempt,
                 const v1::Progress& progress) {
  database.Transact([&](Transaction& tx) {
    // Progress is not worth a flush of the disk, which may be the benchmark's own.
    tx.Exec("SET LOCAL synchronous_commit = off");
    tx.Exec(kSetProgress, attempt.run_id(), attempt.number(), agent, progress);
  });
}

}  // namespace regatta::store
