#include "server/store/jobs/job_search.h"

#include <absl/strings/ascii.h>
#include <google/protobuf/util/time_util.h>

#include <algorithm>

#include "base/error.h"
#include "base/suggest.h"
#include "core/types/limits.h"
#include "server/store/database/transaction.h"

namespace regatta::store {
namespace {

// Each of these gives a page of at most $2 ids up to $1.

constexpr std::string_view kJobsWithTag = R"(
  SELECT job_id FROM job_tags WHERE key = $3 AND value = $4 AND job_id <= $1 ORDER BY key DESC, value DESC, job_id DESC LIMIT $2)";

constexpr std::string_view kJobsWithShortCommit = R"(
  SELECT job_id FROM (SELECT job_id FROM job_tags WHERE key = $3 AND value >= $4 AND value < $4 || 'g' OFFSET 0) tagged
  WHERE job_id <= $1 ORDER BY job_id DESC LIMIT $2)";

// With `=` in place of BETWEEN, the planner might walk the index of all jobs' runs instead of this one's.
constexpr std::string_view kJobsWithWorkload = R"(
  SELECT job_id FROM runs
  WHERE left(lower(task->>'workload'), 200) BETWEEN left(lower($3), 200) AND left(lower($3), 200) AND job_id <= $1
  ORDER BY left(lower(task->>'workload'), 200) DESC, job_id DESC LIMIT $2)";

constexpr std::string_view kJobsOnMachine = R"(
  SELECT job_id
  FROM (SELECT id FROM agents WHERE lower(name) = lower($3) UNION ALL SELECT machine_key(NULL, $3)) machine, LATERAL (
    SELECT job_id FROM runs
    WHERE machine_key(agent_id, imported->>'machine') BETWEEN machine.id AND machine.id AND job_id <= $1
    ORDER BY machine_key(agent_id, imported->>'machine') DESC, job_id DESC LIMIT $2) newest
  ORDER BY job_id DESC LIMIT $2)";

constexpr std::string_view kJobsOfSubmitter = R"(
  SELECT id FROM jobs WHERE lower(submitted_by) BETWEEN lower($3) AND lower($3) AND id <= $1
  ORDER BY lower(submitted_by) DESC, id DESC LIMIT $2)";

constexpr std::string_view kUnfinishedJobs = R"(
  SELECT job_id FROM (SELECT DISTINCT job_id FROM runs WHERE finished_at IS NULL AND job_id <= $1 ORDER BY job_id DESC) jobs
  WHERE (SELECT job_state(job_id)) = $3 LIMIT $2)";

constexpr std::string_view kSucceededJobs = R"(
  SELECT id FROM jobs WHERE id <= $1 AND job_state(id) = $3 ORDER BY id DESC LIMIT $2)";

constexpr std::string_view kJobsWithoutResult = R"(
  SELECT job_id FROM (
    SELECT DISTINCT ON (upper(state), job_id) job_id FROM runs
    WHERE upper(state) BETWEEN upper($3) AND upper($3) AND reason <> '' AND job_id <= $1
    ORDER BY upper(state) DESC, job_id DESC) jobs
  WHERE (SELECT job_state(job_id)) = $3 LIMIT $2)";

// The best plan for these two depends on how many jobs match, so they are planned each time.
constexpr std::string_view kJobsInPeriod = R"(
  SELECT id FROM jobs WHERE id <= $1 AND submitted_at >= $3::timestamptz AND submitted_at < $4::timestamptz
  ORDER BY id DESC LIMIT $2)";

constexpr std::string_view kJobsWithWords = R"(
  SELECT id FROM jobs WHERE id <= $1 AND words @@ $3::tsquery ORDER BY id DESC LIMIT $2)";

constexpr std::string_view kPrefixQuery = R"(
  SELECT string_agg(quote_literal(word) || ':*', ' & ') FROM unnest(tsvector_to_array(words_of($1))) word)";

template <typename... Args>
std::shared_ptr<JobList> PreparedList(Transaction& tx, std::string_view sql, const Args&... args) {
  return std::make_shared<JobList>([&tx, sql, args...](std::int64_t limit) {
    return ReadIds(tx.Exec(sql, limit, JobList::kPage, args...));
  });
}

template <typename... Args>
std::shared_ptr<JobList> UnpreparedList(Transaction& tx, std::string_view sql, const Args&... args) {
  return std::make_shared<JobList>([&tx, sql, args...](std::int64_t limit) {
    return ReadIds(tx.ExecUnprepared(sql, limit, JobList::kPage, args...));
  });
}

std::string_view StatementForState(const std::string& state) {
  if (state == "queued" || state == "running") return kUnfinishedJobs;
  if (state == "succeeded") return kSucceededJobs;
  if (state == "failed" || state == "cancelled" || state == "skipped") return kJobsWithoutResult;
  throw Invalid("unknown state '{}'; {}", state,
                Suggest(state, {"queued", "running", "succeeded", "failed", "cancelled", "skipped"}));
}

}  // namespace

std::int64_t JobList::AtMost(std::int64_t limit) {
  auto page = pages_.lower_bound(limit);
  if (page == pages_.end() || (page->second.size() == kPage && page->second.back() > limit))
    page = pages_.emplace(limit, read_(limit)).first;
  const auto found = std::ranges::lower_bound(page->second, limit, std::greater());
  return found == page->second.end() ? 0 : *found;
}

JobLists ListsFor(Transaction& tx, const v1::JobFilter& filter) {
  using google::protobuf::util::TimeUtil;
  if (filter.ByteSizeLong() > limits::kSelectorBytes)
    throw Invalid("a filter may have {} bytes", limits::kSelectorBytes);
  CheckTags(filter.tags());
  JobLists lists;
  for (const auto& [key, value] : filter.tags())
    lists.push_back(
        PreparedList(tx, IsShortCommit(key, value) ? kJobsWithShortCommit : kJobsWithTag, key, value));
  if (!filter.workload().empty()) lists.push_back(PreparedList(tx, kJobsWithWorkload, filter.workload()));
  if (!filter.machine().empty()) lists.push_back(PreparedList(tx, kJobsOnMachine, filter.machine()));
  if (!filter.submitted_by().empty())
    lists.push_back(PreparedList(tx, kJobsOfSubmitter, filter.submitted_by()));
  if (filter.has_since() || filter.has_until()) {
    lists.push_back(UnpreparedList(tx, kJobsInPeriod,
                                   filter.has_since() ? TimeUtil::ToString(filter.since()) : "-infinity",
                                   filter.has_until() ? TimeUtil::ToString(filter.until()) : "infinity"));
  }
  if (!filter.search().empty()) {
    const auto query = tx.Exec(kPrefixQuery, filter.search()).one_field().as<std::string>("");
    if (query.empty()) throw Invalid("a search needs a word, with letters or digits");
    lists.push_back(UnpreparedList(tx, kJobsWithWords, query));
  }
  if (const std::string state = absl::AsciiStrToLower(filter.state()); !state.empty())
    lists.push_back(PreparedList(tx, StatementForState(state), state));
  return lists;
}

std::vector<std::int64_t> IntersectJobs(const JobLists& lists, JobId before, int limit) {
  std::vector<std::int64_t> ids;
  for (std::int64_t candidate = before.value - 1; candidate > 0 && std::ssize(ids) < limit;) {
    const std::int64_t tried = candidate;
    for (const std::shared_ptr<JobList>& list : lists) {
      if (candidate > 0) candidate = list->AtMost(candidate);
    }
    if (candidate == tried) ids.push_back(candidate--);
  }
  return ids;
}

}  // namespace regatta::store
