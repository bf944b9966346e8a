#pragma once

#include <absl/time/time.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/plan/plan.h"
#include "regatta/v1/access.pb.h"
#include "regatta/v1/rental_service.pb.h"
#include "server/store/database/database.h"

// Records of rentals: making them, reading them and changing them.
namespace regatta::store {

// What the job would rent. Throws if it cannot. Within a transaction, the providers' caps stay locked until
// that ends, so the plan can be recorded.
v1::PlanRentalsResponse PlanJobRentals(Transaction& tx, const v1::JobSpec& spec);
v1::PlanRentalsResponse PlanJobRentals(Database& database, const v1::JobSpec& spec);

// Records the planned rentals for the job, each with an agent's name and a placeholder among its runs.
void RecordRentals(Transaction& tx, JobId job, const v1::JobSpec& spec, int priority,
                   const v1::PlanRentalsResponse& plan);

// CreateJob for a spec with `rent`. `own` is the plan for the agents that it does not rent.
std::optional<JobId> CreateRentingJob(Database& database, const v1::JobSpec& spec,
                                      const std::string& request_id, const Plan& own,
                                      const std::string& submitter);

// Records one under a new launch name, unless it has one. Without an agent, it is only there to be ended.
std::int64_t InsertRental(Transaction& tx, v1::Rental rental, const AgentId& agent, std::int64_t placeholder);

// What the agent of this name derives its id from. It is no secret, since only a rental's token can claim it.
std::string RentedIdentity(const std::string& tag, const std::string& machine);

// All that have not ended, and the newest `limit`, without their logs. The newest come first.
std::vector<v1::Rental> ListRentals(Database& database, int limit);

// Throws kNotFound.
v1::Rental GetRental(Database& database, std::int64_t id);

// The rental whose token this is, or was traded for this. Throws kForbidden if there is none.
std::int64_t RentalOfCredential(Database& database, const v1::Credential& credential);

// Locks the rental, and stores what `change` makes of it. Throws kNotFound.
using RentalChange = std::function<void(v1::Rental& rental, absl::Time now)>;
v1::Rental ChangeRental(Transaction& tx, std::int64_t id, const RentalChange& change);
v1::Rental ChangeRental(Database& database, std::int64_t id, const RentalChange& change);

}  // namespace regatta::store
