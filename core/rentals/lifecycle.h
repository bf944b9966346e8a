#pragma once

#include <absl/time/time.h>

#include <chrono>
#include <optional>
#include <span>
#include <string>

#include "core/rentals/providers/provider_kind.h"
#include "regatta/v1/rental.pb.h"

// How a rental goes from one state to the next. docs/reliability.md lists what these rules promise.
namespace regatta {

namespace rental_state {
inline constexpr const char* kRequested = "requested";
inline constexpr const char* kLaunching = "launching";
inline constexpr const char* kQueued = "queued";
inline constexpr const char* kBooting = "booting";
inline constexpr const char* kRunning = "running";
inline constexpr const char* kEnding = "ending";
inline constexpr const char* kEnded = "ended";
}  // namespace rental_state

// How long to wait for each thing. All are multiples of the server's lease, which is 30 s by default.
struct RentalWaits {
  explicit RentalWaits(std::chrono::milliseconds server_lease) : lease(absl::FromChrono(server_lease)) {}

  absl::Duration lease;
  absl::Duration between_lists = lease / 3;
  absl::Duration between_idle_lists = 10 * lease;
  absl::Duration before_retry = 2 * lease;
  absl::Duration to_be_listed = 10 * lease;  // After its launch is over.
  absl::Duration to_boot = 30 * lease;
  absl::Duration for_a_stage = 120 * lease;
  absl::Duration to_end = 20 * lease;
};

// How a rental's agent and runs stand.
struct RentalWork {
  bool is_left = false;    // Whether it has runs to make, or results that may call for reruns.
  bool was_begun = false;  // Whether its runs were ever planned.
  bool agent_joined = false;
  bool agent_departed = false;
  // False just after the server or its database came back, when machines have had no chance to speak.
  bool silence_counts = false;
};

// Whether it is `ended` or `abandoned`, and whether it is that or `ending`.
bool HasEnded(const v1::Rental& rental);
bool IsEnding(const v1::Rental& rental);

// Has the machine ended. One that was never launched is ended at once. The first reason stays.
void EndRental(v1::Rental& rental, const Ending& ending, absl::Time now);

// Before and after the one call that launches it. `output` is what a call that failed printed.
void BeginLaunch(v1::Rental& rental, absl::Time now, const RentalWaits& waits);
void FinishLaunch(v1::Rental& rental, const std::optional<std::string>& output, absl::Time now);

// Takes a report of its set-up script. Throws on an unknown stage.
void NoteSetup(v1::Rental& rental, const std::string& stage, std::string_view log, absl::Time now);

// Applies the clock, and the state of its work.
void AdvanceRental(v1::Rental& rental, const RentalWork& work, absl::Time now, const RentalWaits& waits);

// Applies a list of the provider's that was begun at `listed_at`. `machines` are those with the rental's
// name.
void ReconcileRental(v1::Rental& rental, std::span<const ListedMachine> machines, absl::Time listed_at,
                     absl::Time now, const RentalWaits& waits);

// Whether it ends for a reason that another machine may not have, and has tries left.
bool DeservesRetry(const v1::Rental& rental);

}  // namespace regatta
