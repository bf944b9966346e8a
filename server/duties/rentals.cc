// Launches the machines that jobs have asked for, and ends those that should not exist.

#include "server/store/rentals/rentals.h"

#include <spdlog/spdlog.h>

#include <memory>

#include "base/error.h"
#include "core/rentals/provider.h"
#include "server/duties/duties.h"
#include "server/rentals/provider_calls.h"
#include "server/rentals/provider_threads.h"
#include "server/rentals/setup_script.h"
#include "server/store/rentals/rental_work.h"

namespace regatta {
namespace {

// Of launches, and apart from those of terminations, for each provider.
constexpr std::ptrdiff_t kProviderCallsAtOnce = 8;

std::size_t FreeCalls(ProviderThreads& threads, const std::string& provider) {
  return std::max<std::ptrdiff_t>(kProviderCallsAtOnce - std::ranges::count(threads.Running(), provider), 0);
}

class RentalDuty {
 public:
  explicit RentalDuty(const Backend& backend) : backend_(backend), waits_(backend.lease) {}

  void Round() {
    try {
      store::AdvanceRentals(backend_.database, waits_,
                            std::chrono::steady_clock::now() - healthy_since_ > 3 * backend_.lease);
      for (const store::ProviderTurn& turn :
           store::TakeProviderTurns(backend_.database, lists_.Running(), waits_))
        lists_.Start(turn.provider.name(),
                     [this, turn](const std::stop_token& stop) { TakeTurn(turn, stop); });
    } catch (const std::exception&) {
      healthy_since_ = std::chrono::steady_clock::now();
      throw;
    }
  }

 private:
  // Nothing is launched at a provider whose machines cannot be listed, since nothing could then be ended.
  void TakeTurn(const store::ProviderTurn& turn, const std::stop_token& stop) {
    const std::string& name = turn.provider.name();
    std::vector<ListedMachine> machines;
    try {
      machines = ListMachines(turn.provider, turn.tag, stop);
    } catch (const Error& error) {
      if (!stop.stop_requested()) store::NoteListFailure(backend_.database, turn, error.what(), waits_);
      return;
    }
    for (const store::MachineToEnd& each :
         store::ApplyMachineList(backend_.database, turn, machines, FreeCalls(terminations_, name), waits_)) {
      terminations_.Start(
          name, [this, turn, each](const std::stop_token& own) { Terminate(turn.provider, each, own); });
    }
    if (!stop.stop_requested() && store::HasRequestedRentals(backend_.database, name)) StartLaunches(turn);
  }

  void Terminate(const v1::Provider& provider, const store::MachineToEnd& unwanted,
                 const std::stop_token& stop) const {
    spdlog::info("rental {}: ending {}", unwanted.rental, unwanted.machine.id);
    const std::optional<std::string> failure = TerminateMachine(provider, unwanted.machine, stop);
    store::ChangeRental(backend_.database, unwanted.rental, [&](v1::Rental& rental, absl::Time) {
      if (!HasEnded(rental)) rental.set_error(SummarizeOutput(failure.value_or("")));
    });
  }

  void StartLaunches(const store::ProviderTurn& turn) {
    const std::string& name = turn.provider.name();
    std::optional<SetupScript> script;
    try {
      script.emplace(backend_, turn);
    } catch (const Error& error) {
      store::RefuseRequestedRentals(backend_.database, name, error.what());
      return;
    }
    while (FreeCalls(launches_, name) > 0) {
      const std::optional<store::Launch> launch = store::BeginNextLaunch(backend_.database, turn, waits_);
      if (!launch) return;
      launches_.Start(name, [this, turn, rental = launch->rental,
                             text = script->For(*launch)](const std::stop_token& stop) {
        Launch({.rental = rental,
                .settings = SettingsFor(turn.provider, rental.type()),
                .tag = turn.tag,
                .script = text},
               stop);
      });
    }
  }

  void Launch(const LaunchOrder& order, const std::stop_token& stop) const {
    spdlog::info("rental {}: launching {}", order.rental.id(), order.rental.launch_name());
    const std::optional<std::string> failure =
        LaunchMachine(order, FindProviderKind(order.rental.kind()).launch_leases * backend_.lease, stop);
    store::ChangeRental(backend_.database, order.rental.id(),
                        [&](v1::Rental& rental, absl::Time now) { FinishLaunch(rental, failure, now); });
  }

  const Backend& backend_;
  RentalWaits waits_;
  std::chrono::steady_clock::time_point healthy_since_ = std::chrono::steady_clock::now();
  ProviderThreads launches_;
  ProviderThreads terminations_;
  ProviderThreads lists_;  // Last, since its calls start the others, and so it must stop first.
};

}  // namespace

Duty StartRentals(const Backend& backend) {
  return {"see to rentals", std::min<std::chrono::milliseconds>(backend.lease / 10, std::chrono::seconds(1)),
          [duty = std::make_shared<RentalDuty>(backend)] {
            duty->Round();
            return false;
          }};
}

}  // namespace regatta
