#include "server/store/jobs/uploads.h"

#include <fmt/ranges.h>

#include "base/digest.h"
#include "base/error.h"
#include "core/types/limits.h"
#include "core/uploads/manifest.h"
#include "server/store/database/transaction.h"

namespace regatta::store {
namespace {

constexpr std::string_view kPutBlob =
    "INSERT INTO blobs VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET offered_at = now()";

// Keeps a prune from deleting them before the job is submitted. The order rules out a deadlock.
constexpr std::string_view kOfferBlobs = R"(
  UPDATE blobs SET offered_at = now() WHERE name = ANY (ARRAY(
    SELECT name FROM blobs WHERE name = ANY (string_to_array($1, ' ')) ORDER BY name FOR NO KEY UPDATE)))";

constexpr std::string_view kSizes = R"(
  SELECT name, octet_length(data) FROM unnest(string_to_array($1, ' ')) wanted (name) LEFT JOIN blobs USING (name))";

constexpr std::string_view kLinkBlobs = R"(
  INSERT INTO upload_blobs SELECT $1, unnest(string_to_array($2, ' ') || $1::text) ON CONFLICT DO NOTHING)";

constexpr std::string_view kGetBlob = R"(
  SELECT data FROM runs JOIN upload_blobs ON upload = task->>'upload' JOIN blobs ON name = blob
  WHERE id = $1 AND attempt = $2 AND state = 'running' AND blob = $3 AND agent_id = $4)";

}  // namespace

void PutBlob(Database& database, std::string_view data) {
  database.Transact([&](Transaction& tx) { tx.Exec(kPutBlob, Sha256(data), Bytes{data}); });
}

UploadState CreateUpload(Database& database, const v1::Manifest& manifest) {
  const std::string names = fmt::to_string(fmt::join(BlobsOf(manifest), " "));
  return Transact(database, [&](Transaction& tx) {
    UploadState state;
    std::map<std::string, std::size_t> sizes;
    tx.Exec(kOfferBlobs, names);
    const pqxx::result rows = tx.Exec(kSizes, names);
    for (const auto row : rows) {
      if (row[1].is_null()) state.missing.push_back(row[0].as<std::string>());
      sizes[row[0].as<std::string>()] = row[1].as<std::size_t>(0);
    }
    std::size_t unpacked = 0;
    for (const v1::Manifest::File& file : manifest.files()) {
      for (const std::string& blob : file.blobs()) unpacked += sizes.at(blob);
    }
    if (unpacked > limits::kUploadBytes) throw Invalid("an upload may have {} bytes", limits::kUploadBytes);
    if (!state.missing.empty()) return state;
    const std::string bytes = manifest.SerializeAsString();
    state.id = Sha256(bytes);
    tx.Exec(kPutBlob, state.id, Bytes{bytes});
    tx.Exec(kLinkBlobs, state.id, names);
    return state;
  });
}

bool HasUpload(Database& database, const std::string& id) {
  return Transact(database, [&](Transaction& tx) {
    return !tx.Exec("SELECT FROM upload_blobs WHERE upload = $1 LIMIT 1", id).empty();
  });
}

std::string GetBlob(Database& database, const AgentId& agent, const v1::AttemptId& attempt,
                    const std::string& name) {
  return Transact(database, [&](Transaction& tx) {
    const pqxx::result rows = tx.Exec(kGetBlob, attempt.run_id(), attempt.number(), name, agent);
    if (rows.empty())
      throw NotFound("run {} is not under way on this agent with that file", attempt.run_id());
    return ReadBytes(rows[0][0]);
  });
}

}  // namespace regatta::store
