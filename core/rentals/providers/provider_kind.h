#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/types/params.h"
#include "regatta/v1/rental.pb.h"

namespace regatta {

// Why a rental ends. The runs that it leaves undone fail for the same reason, unless they are cancelled.
namespace rental_reason {
inline constexpr const char* kCancelled = "cancelled";
inline constexpr const char* kFinished = "finished";
inline constexpr const char* kInterrupted = "interrupted";
inline constexpr const char* kLaunchFailed = "launch-failed";
inline constexpr const char* kNeverJoined = "never-joined";
inline constexpr const char* kNoCapacity = "no-capacity";
inline constexpr const char* kOutOfTime = "out-of-time";
inline constexpr const char* kQuota = "quota";
inline constexpr const char* kRefused = "refused";
inline constexpr const char* kSetupFailed = "setup-failed";
inline constexpr const char* kUnhealthy = "unhealthy";
inline constexpr const char* kUnrecorded = "unrecorded";
}  // namespace rental_reason

struct Ending {
  std::string reason;
  std::string message;
};

// A machine as its provider lists it.
struct ListedMachine {
  // From the least alive to the most. A stopped machine is no longer billed for its time, but still exists.
  enum class State : std::uint8_t { kEnded, kStopped, kQueued, kRunning };

  std::string name;
  std::string id;
  State state = State::kRunning;
  std::optional<std::chrono::seconds> used;  // How long it has run, if the provider says.
  std::string waits_for;                     // While it is queued.
  std::optional<Ending> ending;              // Why it stopped or will never start, if the provider says.
};

struct LaunchOrder {
  const v1::Rental& rental;
  Params settings;     // Those of its type.
  std::string tag;     // The installation's.
  std::string script;  // What the machine runs.
};

// One kind of provider: the command lines of its program, and how to read what that prints.
struct ProviderKind {
  std::string_view name;

  // The keys of its settings. Those of `account_keys` say where its machines are, so no type has its own.
  std::vector<std::string> keys;
  std::vector<std::string> account_keys;
  std::vector<std::string> required_keys;

  // A cloud's machine is billed from its launch, and its script runs as root and powers it off. A cluster's
  // waits in a queue for nothing, and the cluster ends it.
  bool is_cloud = true;
  // Whether a machine that was listed once stays listed until it has ended.
  bool lists_consistently = true;
  // How long after its deadline a machine that ends itself may still be billed.
  std::chrono::seconds margin{};
  // How long a launch may take, in leases.
  int launch_leases = 0;

  // What the file holds whose path `launch` is given.
  std::string (*launch_file)(const LaunchOrder& order);
  std::vector<std::string> (*launch)(const LaunchOrder& order, const std::string& file);
  // Reads what a failed launch printed. Absent unless it says that nothing was launched.
  std::optional<Ending> (*read_refusal)(std::string_view output);

  std::vector<std::string> (*list)(const Params& settings, const std::string& tag);
  // Only the machines with the tag. Throws if the output is not a list.
  std::vector<ListedMachine> (*read_list)(std::string_view output, const std::string& tag);

  std::vector<std::string> (*terminate)(const Params& settings, const ListedMachine& machine);
};

// Each is a file of this folder.
const ProviderKind& Ec2Kind();
const ProviderKind& SkyPilotKind();
const ProviderKind& SlurmKind();

// Throws if there is none of that name.
const ProviderKind& FindProviderKind(std::string_view name);

// A launch name is the installation's tag, a hyphen and twelve hexadecimal digits.
bool HasInstallationTag(std::string_view launch_name, const std::string& tag);

// Adds `OPTION=VALUE` if the setting is there.
void AddSettingAsOption(const Params& settings, const std::string& key, std::string_view option,
                        std::vector<std::string>& argv);

// The last lines of a program's output, as one short line without its colours.
std::string SummarizeOutput(std::string_view output);

}  // namespace regatta
