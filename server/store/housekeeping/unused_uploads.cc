#include "server/store/housekeeping/unused_uploads.h"

#include "server/store/database/transaction.h"

namespace regatta::store {
namespace {

constexpr std::string_view kReleaseUploads = R"(
  UPDATE blobs SET offered_at = NULL
  FROM jobs, jsonb_path_query(spec, '$.benchmarks[*].upload.id') used (upload)
  JOIN upload_blobs ON upload_blobs.upload = used.upload #>> '{}'
  WHERE jobs.id = ANY ($1::bigint[]) AND blobs.name = blob AND offered_at <= submitted_at)";

// The names and sizes of the blobs that are unused without the jobs of $1.
constexpr std::string_view kUnusedBlobs = R"(
  WITH uses AS (
    SELECT jsonb_path_query(spec, '$.benchmarks[*].upload.id') #>> '{}' AS upload,
           id IN (SELECT unnest($1::bigint[])) AS goes, submitted_at FROM jobs
    UNION ALL
    SELECT jsonb_path_query(definition, '$.spec.benchmarks[*].upload.id') #>> '{}', false, NULL FROM schedules),
  uploads AS (SELECT upload, bool_and(goes) AS goes, max(submitted_at) AS last_used FROM uses GROUP BY upload),
  blob_uses AS (
    SELECT blob AS name, bool_and(goes) AS goes, max(last_used) AS last_used
    FROM uploads JOIN upload_blobs USING (upload) GROUP BY blob)
  SELECT name, octet_length(data) FROM blobs LEFT JOIN blob_uses USING (name)
  WHERE goes IS NOT FALSE AND (offered_at > greatest(now() - interval '1 day', last_used)) IS NOT TRUE)";

// A client may have offered one again since it was found to be unused.
constexpr std::string_view kLockUnusedBlobs = R"(
  SELECT name FROM blobs WHERE name = ANY ($1::text[]) AND (offered_at > now() - interval '1 day') IS NOT TRUE
  FOR UPDATE SKIP LOCKED)";

// An upload has rows only while it is whole.
constexpr std::string_view kUnlinkUploads = R"(
  DELETE FROM upload_blobs WHERE upload = ANY (ARRAY(SELECT DISTINCT upload FROM upload_blobs WHERE blob = ANY ($1::text[]))))";

constexpr std::string_view kDeleteBlobs = R"(
  WITH gone AS (DELETE FROM blobs WHERE name = ANY ($1::text[]) RETURNING octet_length(data) AS bytes)
  SELECT coalesce(sum(bytes), 0) FROM gone)";

std::vector<std::string> ReadBlobNames(const pqxx::result& rows) {
  std::vector<std::string> names;
  for (const auto row : rows) names.push_back(row[0].as<std::string>());
  return names;
}

}  // namespace

void ReleaseUploadsOf(Transaction& tx, std::span<const std::int64_t> jobs) { tx.Exec(kReleaseUploads, jobs); }

std::int64_t UnusedUploadBytes(Transaction& tx, std::span<const std::int64_t> deleted_jobs) {
  std::int64_t bytes = 0;
  const pqxx::result rows = tx.ExecUnprepared(kUnusedBlobs, deleted_jobs);
  for (const auto row : rows) bytes += row[1].as<std::int64_t>();
  return bytes;
}

std::int64_t DeleteUnusedUploads(Database& database) {
  return Transact(database, [](Transaction& tx) {
    const std::vector<std::string> names = ReadBlobNames(tx.Exec(
        kLockUnusedBlobs, ReadBlobNames(tx.ExecUnprepared(kUnusedBlobs, std::span<const std::int64_t>()))));
    tx.Exec(kUnlinkUploads, names);
    return tx.Exec(kDeleteBlobs, names).one_field().as<std::int64_t>();
  });
}

}  // namespace regatta::store
