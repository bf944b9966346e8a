#include "server/api/rental_service.h"

#include "base/error.h"
#include "core/rentals/budget.h"
#include "core/rentals/lifecycle.h"
#include "core/rentals/provider.h"
#include "core/types/limits.h"
#include "server/api/job_service.h"
#include "server/rentals/agent_archives.h"
#include "server/rentals/provider_calls.h"
#include "server/rentals/reachability.h"
#include "server/store/rentals/providers.h"
#include "server/store/rentals/rentals.h"

namespace regatta {
namespace {

void AddProviderCalls(const Backend& backend, UnaryService& service) {
  service.Add<v1::SetProviderRequest, v1::SetProviderResponse>(
      Permission::kAdminister,
      [&backend](const Caller& caller, const v1::SetProviderRequest& request, v1::SetProviderResponse&) {
        const v1::Provider provider = CompleteProvider(request.provider());
        const std::string tag = store::InstallationTag(backend.database);
        try {
          ListMachines(provider, tag);
        } catch (const Error& error) {
          throw Invalid("the server cannot list the machines of {}: {}", provider.name(), error.what());
        }
        store::SetProvider(backend.database, provider, request.replace());
        caller.Record("set-provider",
                      fmt::format("{} with a cap of {}", provider.name(), FormatUsd(provider.monthly_cap())));
      },
      CallLength::kLong);

  service.Add<v1::ListProvidersRequest, v1::ListProvidersResponse>(
      Permission::kView,
      [&backend](const Caller&, const v1::ListProvidersRequest&, v1::ListProvidersResponse& response) {
        const std::vector<v1::Provider> providers = store::ListProviders(backend.database);
        response.mutable_providers()->Assign(providers.begin(), providers.end());
      });

  service.Add<v1::PauseProviderRequest, v1::PauseProviderResponse>(
      Permission::kAdminister,
      [&backend](const Caller& caller, const v1::PauseProviderRequest& request, v1::PauseProviderResponse&) {
        store::PauseProvider(backend.database, request.name(), request.paused());
        caller.Record(request.paused() ? "pause-provider" : "resume-provider", request.name());
      });

  service.Add<v1::RemoveProviderRequest, v1::RemoveProviderResponse>(
      Permission::kAdminister, [&backend](const Caller& caller, const v1::RemoveProviderRequest& request,
                                          v1::RemoveProviderResponse&) {
        store::RemoveProvider(backend.database, request.name(), request.abandon());
        caller.Record("remove-provider", request.name());
      });
}

void AddSetupCalls(const Backend& backend, UnaryService& service) {
  service.Add<v1::GetAgentArchiveRequest, v1::GetAgentArchiveResponse>(
      Permission::kAnyCredential,
      [&backend](const Caller& caller, const v1::GetAgentArchiveRequest& request,
                 v1::GetAgentArchiveResponse& response) {
        store::RentalOfCredential(backend.database, caller.credential());
        const auto archives = FindAgentArchives(backend.agent_archives);
        if (!archives.contains(request.architecture()))
          throw NotFound("the server has no agent for that architecture");
        response.set_archive(ReadAgentArchive(archives.at(request.architecture())));
      },
      CallLength::kLong);

  service.Add<v1::ReportSetupRequest, v1::ReportSetupResponse>(
      Permission::kAnyCredential,
      [&backend](const Caller& caller, const v1::ReportSetupRequest& request, v1::ReportSetupResponse&) {
        store::ChangeRental(backend.database,
                            store::RentalOfCredential(backend.database, caller.credential()),
                            [&](v1::Rental& rental, absl::Time now) {
                              NoteSetup(rental, request.stage(), request.log(), now);
                            });
      });
}

}  // namespace

v1::PlanRentalsResponse CheckRentals(const Backend& backend, const v1::JobSpec& spec) {
  v1::PlanRentalsResponse plan = store::PlanJobRentals(backend.database, spec);
  for (const v1::Provider& provider : store::ListProviders(backend.database)) {
    if (std::ranges::count(plan.rentals(), provider.name(), &v1::Rental::provider) == 0) continue;
    CheckReachable(backend.advertised, provider);
    if (!provider.error().empty())
      plan.add_notes(fmt::format("The machines of {} could not be listed the last time: {}", provider.name(),
                                 provider.error()));
  }
  FindAgentArchives(backend.agent_archives);
  return plan;
}

std::unique_ptr<UnaryService> MakeRentalService(const Backend& backend) {
  auto service = std::make_unique<UnaryService>(backend);
  AddProviderCalls(backend, *service);
  AddSetupCalls(backend, *service);

  service->Add<v1::PlanRentalsRequest, v1::PlanRentalsResponse>(
      Permission::kView,
      [&backend](const Caller&, const v1::PlanRentalsRequest& request, v1::PlanRentalsResponse& response) {
        response = CheckRentals(backend, request.spec());
      },
      CallLength::kLong);

  service->Add<v1::ListRentalsRequest, v1::ListRentalsResponse>(
      Permission::kView,
      [&backend](const Caller&, const v1::ListRentalsRequest& request, v1::ListRentalsResponse& response) {
        if (request.limit() < 0 || request.limit() > limits::kRentalsListed)
          throw Invalid("the limit takes 0 to {}, not {}", limits::kRentalsListed, request.limit());
        const std::vector<v1::Rental> rentals =
            request.id() != 0 ? std::vector{store::GetRental(backend.database, request.id())}
                              : store::ListRentals(backend.database, request.limit());
        response.mutable_rentals()->Assign(rentals.begin(), rentals.end());
      });

  service->Add<v1::EndRentalRequest, v1::EndRentalResponse>(
      Permission::kSubmit,
      [&backend](const Caller& caller, const v1::EndRentalRequest& request, v1::EndRentalResponse&) {
        const JobId job{store::GetRental(backend.database, request.id()).job_id()};
        job.value > 0 ? RequireOwnerOfJob(backend, caller, job) : caller.Require(Permission::kAdminister);
        store::ChangeRental(backend.database, request.id(), [&](v1::Rental& rental, absl::Time now) {
          if (!HasEnded(rental) && DeservesRetry(rental)) rental.clear_reason();  // So that no retry follows.
          EndRental(rental,
                    {rental_reason::kCancelled,
                     fmt::format("{} ended rental {}", caller.credential().name(), rental.id())},
                    now);
        });
        caller.Record("end-rental", fmt::format("rental {}", request.id()));
      });
  return service;
}

}  // namespace regatta
