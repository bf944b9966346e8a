#include "server/store/results/kept_files.h"

#include "base/error.h"
#include "core/types/limits.h"
#include "core/uploads/manifest.h"
#include "server/store/database/transaction.h"

namespace regatta::store {
namespace {

constexpr std::string_view kListKeptFiles = R"(
  SELECT jsonb_build_object('run_id', run_id, 'path', path, 'size', octet_length(data)) FROM kept_files
  WHERE run_id = ANY (ARRAY(
    SELECT id FROM runs WHERE job_id = $1 AND id > $2 AND (SELECT true FROM kept_files WHERE run_id = runs.id LIMIT 1)
    ORDER BY job_id, id LIMIT 20))
  ORDER BY run_id, path)";

}  // namespace

void InsertKeptFiles(Transaction& tx, RunId run, const v1::Outcome& outcome) {
  std::size_t bytes = 0;
  for (const v1::KeptFile& file : outcome.files()) {
    bytes += file.data().size();
    if (bytes > limits::kKeptBytes || outcome.files_size() > limits::kKeptFiles ||
        file.path().size() > limits::kKeptPathBytes)
      throw Invalid("a run may keep {} files of {} bytes in all", limits::kKeptFiles, limits::kKeptBytes);
    CheckRelativePath(file.path());
    tx.Exec("INSERT INTO kept_files VALUES ($1, $2, $3) ON CONFLICT DO NOTHING", run, file.path(),
            Bytes{file.data()});
  }
}

std::vector<v1::KeptFile> ListKeptFiles(Database& database, JobId job, RunId after) {
  return Transact(database,
                  [&](Transaction& tx) { return tx.Query<v1::KeptFile>(kListKeptFiles, job, after); });
}

std::string GetKeptFile(Database& database, RunId run, const std::string& path) {
  return Transact(database, [&](Transaction& tx) {
    const pqxx::result rows =
        tx.Exec("SELECT data FROM kept_files WHERE run_id = $1 AND path = $2", run, path);
    if (rows.empty()) throw NotFound("run {} has no file {}", run.value, path);
    return ReadBytes(rows[0][0]);
  });
}

}  // namespace regatta::store
