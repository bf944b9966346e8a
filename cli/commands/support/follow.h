#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>

#include "cli/client/client.h"
#include "cli/commands/support/command.h"

// What `run`, `rerun`, `wait`, `logs -f` and `show` do with a job once it exists.
namespace regatta {

bool IsOver(const v1::Job& job);

// Calls `look` at growing intervals until it returns true. It keeps trying for a minute if the server is
// unreachable.
void Poll(const std::function<bool()>& look);

// The exit status after detaching.
inline constexpr int kInterrupted = 130;

// How long a command waits for a provider to say that a machine has ended.
inline constexpr std::chrono::minutes kTimeToConfirmEnd{2};

enum class OnInterrupt : std::uint8_t {
  kDetach,
  kCancel,  // After asking, where there is a terminal to ask on.
};

// Shows progress until the job is over, and then prints it. Returns 1 if a run failed or was cancelled.
int FollowJob(Client& client, JobId job, const Globals& globals, OnInterrupt on_interrupt,
              bool fail_if_skipped);

// Call it after adding any --detach.
void AddFailIfSkippedFlag(CLI::App& command, bool& value);

// The same without printing. Absent if the user detached.
std::optional<v1::Job> AwaitJob(Client& client, JobId job, OnInterrupt on_interrupt);

// Submits the job. From here on, Ctrl-C is caught and handled by AwaitJob.
JobId StartJob(Client& client, const v1::JobSpec& spec);

// Submits, and then follows the job or prints it at once.
int SubmitJob(Client& client, const v1::JobSpec& spec, const Globals& globals, bool detach,
              bool fail_if_skipped);

struct PrintOptions {
  bool details = false;
  bool steps = false;
  bool telemetry = false;   // For every run.
  bool few_curves = false;  // For a job of only a few runs, and not in JSON.
};
void PrintJob(Client& client, JobId job, const Globals& globals, PrintOptions options = {});

}  // namespace regatta
