#include "server/store/rentals/rentals.h"

#include <absl/strings/ascii.h>

#include "base/error.h"
#include "core/access/access.h"
#include "core/rentals/budget.h"
#include "core/rentals/rented_job.h"
#include "core/types/limits.h"
#include "server/store/database/transaction.h"
#include "server/store/fleet/prices.h"
#include "server/store/jobs/jobs.h"
#include "server/store/rentals/providers.h"

namespace regatta::store {
namespace {

// Those of agents that are in the fleet, and then that of the machine which was rented last.
constexpr std::string_view kKnownRuntimes = R"(
  SELECT jsonb_build_object('runtimes', runtimes) FROM runtime_sets JOIN (
    SELECT runtime_set, max(last_seen_at) AS seen FROM agents
    WHERE departed_at IS NULL OR id IN (SELECT agent_id FROM rentals ORDER BY id DESC LIMIT 20) GROUP BY runtime_set) used
  ON runtime_set = name ORDER BY seen DESC LIMIT 20)";

constexpr std::string_view kInsertPlaceholder = R"(
  INSERT INTO runs (job_id, task, device, repeat, priority, state) VALUES ($1, $2, '', 1, $3, 'queued') RETURNING id)";

constexpr std::string_view kInsertRental = R"(
  INSERT INTO rentals (job_id, provider, kind, type, machine, launch_name, state, reason, message, price, budget, seconds,
                       number, agent_id, holds_agent, placeholder_id)
  SELECT nullif(job_id, 0), provider, kind, type, machine, launch_name, state, reason, message, price, budget, seconds,
         number, nullif($2, '')::uuid, $2 <> '', nullif($3::bigint, 0)
  FROM jsonb_populate_record(NULL::rentals, $1) RETURNING id)";

constexpr std::string_view kSaveRental = R"(
  UPDATE rentals SET (machine_id, state, reason, message, spend, health, log, overdue, error, changed_at, launched_at,
                      launch_over_at, started_at, seen_at, deadline, stopped_at, ended_at) = (
    SELECT machine_id, state, reason, message, spend, health, log, overdue, error, changed_at, launched_at,
           launch_over_at, started_at, seen_at, deadline, stopped_at, ended_at
    FROM jsonb_populate_record(NULL::rentals, $2))
  WHERE id = $1)";

constexpr std::string_view kListRentals = R"(
  SELECT to_jsonb(rentals) - 'log' FROM rentals WHERE id = ANY (ARRAY(
    SELECT id FROM rentals WHERE ended_at IS NULL UNION (SELECT id FROM rentals ORDER BY id DESC LIMIT $1)))
  ORDER BY id DESC)";

Error NoSuchRental(std::int64_t id) {
  return NotFound("there is no rental {}; `regatta rentals` lists them", id);
}

std::vector<v1::Runtime> KnownRuntimes(Transaction& tx) {
  std::vector<v1::Runtime> runtimes;
  for (const v1::Agent& set : tx.Query<v1::Agent>(kKnownRuntimes))
    runtimes.insert(runtimes.end(), set.runtimes().begin(), set.runtimes().end());
  return runtimes;
}

// The first of PROVIDER-TYPE, PROVIDER-TYPE-2 and so on that no other rental is using.
std::string FreeMachineName(Transaction& tx, const v1::Rental& rental, const std::string& tag) {
  for (int number = 1;; ++number) {
    std::string name =
        rental.provider() + "-" + rental.type() + (number > 1 ? fmt::format("-{}", number) : "");
    if (tx.Exec("SELECT FROM rentals WHERE agent_id = $1 AND holds_agent",
                AgentIdOf(RentedIdentity(tag, name)))
            .empty())
      return name;
  }
}

}  // namespace

v1::PlanRentalsResponse PlanJobRentals(Transaction& tx, const v1::JobSpec& spec) {
  if (spec.ByteSizeLong() > limits::kSpecBytes)
    throw Invalid("a job's spec may have {} bytes", limits::kSpecBytes);
  // The sums are read by a later statement, which sees whatever was reserved while this one waited.
  tx.Exec("SELECT FROM providers ORDER BY name FOR NO KEY UPDATE");
  const std::vector<v1::Provider> providers = ListProviders(tx);
  const std::vector<v1::Price> prices = ListPricesOf(tx, PriceSubjects(spec.rent()));
  const absl::CivilDay today = absl::ToCivilDay(tx.Now(), absl::UTCTimeZone());
  const std::vector<v1::Rental> rentals = PlanRentals(spec.rent(), providers, {prices, today});
  v1::PlanRentalsResponse plan;
  plan.mutable_rentals()->Assign(rentals.begin(), rentals.end());
  const std::chrono::seconds shortest(std::ranges::min(rentals, {}, &v1::Rental::seconds).seconds());
  for (const std::string& note : CheckRentedJob(spec, providers, KnownRuntimes(tx), shortest))
    plan.add_notes(note);
  for (const std::string& note : NotesOnRentals(rentals, today)) plan.add_notes(note);
  return plan;
}

v1::PlanRentalsResponse PlanJobRentals(Database& database, const v1::JobSpec& spec) {
  return Transact(database, [&](Transaction& tx) { return PlanJobRentals(tx, spec); });
}

void RecordRentals(Transaction& tx, JobId job, const v1::JobSpec& spec, int priority,
                   const v1::PlanRentalsResponse& plan) {
  const std::string tag = InstallationTag(tx);
  for (v1::Rental rental : plan.rentals()) {
    rental.set_job_id(job.value);
    rental.set_machine(FreeMachineName(tx, rental, tag));
    InsertRental(
        tx, rental, AgentIdOf(RentedIdentity(tag, rental.machine())),
        tx.Exec(kInsertPlaceholder, job, PlaceholderTask(spec), priority).one_field().as<std::int64_t>());
  }
}

std::optional<JobId> CreateRentingJob(Database& database, const v1::JobSpec& spec,
                                      const std::string& request_id, const Plan& own,
                                      const std::string& submitter) {
  return Transact(database, [&](Transaction& tx) {
    const std::optional<JobId> job = CreateJob(tx, spec, request_id, own, submitter);
    if (job) RecordRentals(tx, *job, spec, spec.priority(), PlanJobRentals(tx, spec));
    return job;
  });
}

std::int64_t InsertRental(Transaction& tx, v1::Rental rental, const AgentId& agent,
                          std::int64_t placeholder) {
  // Not the rental's id, since a restored database gives those out again.
  if (rental.launch_name().empty())
    rental.set_launch_name(InstallationTag(tx) + "-" + RandomSecret().substr(0, 12));
  return tx.Exec(kInsertRental, rental, agent, placeholder).one_field().as<std::int64_t>();
}

std::string RentedIdentity(const std::string& tag, const std::string& machine) {
  return tag + "/" + absl::AsciiStrToLower(machine);
}

std::vector<v1::Rental> ListRentals(Database& database, int limit) {
  return Transact(database, [&](Transaction& tx) { return tx.Query<v1::Rental>(kListRentals, limit); });
}

v1::Rental GetRental(Database& database, std::int64_t id) {
  const auto found = Transact(database, [&](Transaction& tx) {
    return tx.Query<v1::Rental>("SELECT to_jsonb(rentals) FROM rentals WHERE id = $1", id);
  });
  if (found.empty()) throw NoSuchRental(id);
  return found[0];
}

std::int64_t RentalOfCredential(Database& database, const v1::Credential& credential) {
  const std::vector<std::int64_t> ids = Transact(database, [&](Transaction& tx) {
    return ReadIds(tx.Exec("SELECT id FROM rentals WHERE token_id = $1",
                           credential.token_id() > 0 ? credential.token_id() : credential.id()));
  });
  if (ids.empty())
    throw Forbidden("this call is for a rented machine, with the token that it was launched with");
  return ids[0];
}

v1::Rental ChangeRental(Transaction& tx, std::int64_t id, const RentalChange& change) {
  const auto found =
      tx.Query<v1::Rental>("SELECT to_jsonb(rentals) FROM rentals WHERE id = $1 FOR NO KEY UPDATE", id);
  if (found.empty()) throw NoSuchRental(id);
  v1::Rental rental = found[0];
  change(rental, tx.Now());
  if (rental.SerializeAsString() != found[0].SerializeAsString()) tx.Exec(kSaveRental, id, rental);
  return rental;
}

v1::Rental ChangeRental(Database& database, std::int64_t id, const RentalChange& change) {
  return Transact(database, [&](Transaction& tx) { return ChangeRental(tx, id, change); });
}

}  // namespace regatta::store
