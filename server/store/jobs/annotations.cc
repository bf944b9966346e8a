#include "server/store/jobs/annotations.h"

#include <absl/strings/ascii.h>

#include "base/error.h"
#include "core/plan/newer_choices.h"
#include "core/types/annotations.h"
#include "core/types/workload_names.h"
#include "server/store/database/transaction.h"
#include "server/store/jobs/job_search.h"
#include "server/store/jobs/jobs.h"

namespace regatta::store {
namespace {

constexpr std::string_view kLockAnnotations = R"(
  SELECT jsonb_build_object('name', job_name, 'note', note, 'tags', tags) FROM jobs WHERE id = $1 FOR UPDATE)";

constexpr std::string_view kSetAnnotations = R"(
  UPDATE jobs SET job_name = $2::jsonb->>'name', note = $2::jsonb->>'note', tags = $2::jsonb->'tags' WHERE id = $1)";

constexpr std::string_view kJobOfName =
    "SELECT id FROM jobs WHERE lower(job_name) = lower($1) AND job_name <> ''";

constexpr std::string_view kAgentsWorkload = R"(
  SELECT FROM runtime_sets
  WHERE name > '' AND runtimes @> jsonb_build_array(jsonb_build_object('workloads', jsonb_build_array(
    jsonb_build_object('name', $1::text)))) LIMIT 1)";

bool IsBuiltInWorkload(Transaction& tx, const std::string& name) {
  const std::string lower = absl::AsciiStrToLower(name);
  return !AllowedAs(lower).empty() || IsNewerWorkload(lower) || !tx.Exec(kAgentsWorkload, lower).empty();
}

// The newest job that passes the filter. Zero if there is none.
std::int64_t NewestJob(Transaction& tx, const v1::JobFilter& filter) {
  return ListsFor(tx, filter).at(0)->AtMost(INT64_MAX);
}

}  // namespace

std::string WhyNameIsTaken(Transaction& tx, JobId job, const std::string& name) {
  if (name.empty()) return "";
  // Two jobs that want one name take turns, so that the second gets this message.
  tx.Exec("SELECT pg_advisory_xact_lock(hashtextextended('job name ' || lower($1), 0))", name);
  if (const std::vector<std::int64_t> ids = ReadIds(tx.Exec(kJobOfName, name)); !ids.empty()) {
    if (ids[0] == job.value) return "";
    return fmt::format(
        "job {0} already has the name '{1}'; choose another, or free it with `regatta tag {0} "
        "--job-name ''`",
        ids[0], name);
  }
  v1::JobFilter filter;
  filter.set_workload(name);
  if (IsBuiltInWorkload(tx, name) || NewestJob(tx, filter) > 0)
    return fmt::format("'{}' is a workload's name, so a job cannot have it", name);
  return "";
}

void SetAnnotations(Transaction& tx, JobId job, const v1::Annotations& annotations) {
  if (const std::string why = WhyNameIsTaken(tx, job, annotations.name()); !why.empty())
    throw Invalid("{}", why);
  tx.Exec(kSetAnnotations, job, annotations);
}

void AnnotateJob(Database& database, const v1::AnnotateJobRequest& request) {
  const JobId job{request.job_id()};
  database.Transact([&](Transaction& tx) {
    std::vector<v1::Annotations> found = tx.Query<v1::Annotations>(kLockAnnotations, job);
    if (found.empty()) throw NoSuchJob(job);
    v1::Annotations& annotations = found[0];
    if (request.has_name()) annotations.set_name(request.name());
    if (request.has_note()) annotations.set_note(request.note());
    for (const auto& [key, value] : request.tags()) {
      (*annotations.mutable_tags())[key] = value;
      if (value.empty()) annotations.mutable_tags()->erase(key);
    }
    CheckAnnotations(annotations);
    SetAnnotations(tx, job, annotations);
  });
}

void CheckCommandNamesAreFree(Database& database, const v1::JobSpec& spec) {
  for (const v1::Benchmark& benchmark : spec.benchmarks()) {
    const std::string& name = benchmark.command().name();
    if (name.empty()) continue;
    database.Transact([&](Transaction& tx) {
      if (IsBuiltInWorkload(tx, name))
        throw Invalid("{} is a built-in workload, so a command needs another name", name);
      if (const std::vector<std::int64_t> ids = ReadIds(tx.Exec(kJobOfName, name)); !ids.empty())
        throw Invalid("job {} has the name '{}', so a workload cannot have it", ids[0], name);
    });
  }
}

JobId FindNamedJob(Database& database, const std::string& name) {
  const auto ids = Transact(database, [&](Transaction& tx) { return ReadIds(tx.Exec(kJobOfName, name)); });
  if (ids.empty()) throw NotFound("'{}' is not a job's number or name; `regatta jobs` lists them", name);
  return {ids[0]};
}

JobId FindLastJob(Database& database, const std::optional<std::string>& submitter) {
  const std::int64_t id = Transact(database, [&](Transaction& tx) {
    if (!submitter) return tx.Exec("SELECT coalesce(max(id), 0) FROM jobs").one_field().as<std::int64_t>();
    v1::JobFilter filter;
    filter.set_submitted_by(*submitter);
    return NewestJob(tx, filter);
  });
  if (id == 0)
    throw NotFound("`last` is your own newest job, and you have none yet; `regatta jobs` lists everybody's");
  return {id};
}

}  // namespace regatta::store
