#include "cli/commands/support/follow.h"

#include <unistd.h>

#include <csignal>
#include <iostream>
#include <thread>

#include "base/error.h"
#include "cli/commands/support/links.h"
#include "cli/terminal/progress_view.h"
#include "cli/terminal/terminal.h"
#include "core/metrics/quantity.h"
#include "core/rentals/lifecycle.h"
#include "core/types/page_paths.h"
#include "core/types/run_state.h"
#include "present/json/json.h"
#include "present/text/curves_view.h"
#include "present/text/job_view.h"
#include "present/text/run_view.h"

namespace regatta {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr std::size_t kFewRuns = 4;

volatile std::sig_atomic_t interrupted = 0;

// The first Ctrl-C is noted, and a second one before it is dealt with ends the program.
void CatchOneInterrupt() {
  interrupted = 0;
  std::signal(SIGINT, [](int) {
    interrupted = 1;
    std::signal(SIGINT, SIG_DFL);
  });
}

// 'c'ancel, 'd'etach or 'w'ait.
char AskWhatToDo(JobId job) {
  if (isatty(STDIN_FILENO) == 0 || !StandardError().is_terminal()) return 'c';
  for (std::string answer;;) {
    fmt::print(stderr, "\nJob {} is still running. [c]ancel it, [d]etach from it, or keep [w]aiting? ",
               job.value);
    if (!std::getline(std::cin, answer)) return 'd';
    const char choice =
        answer.empty() ? 'w' : static_cast<char>(std::tolower(static_cast<unsigned char>(answer[0])));
    if (choice == 'c' || choice == 'd' || choice == 'w') return choice;
  }
}

// Fetches the end of the log for runs that failed without giving a reason of their own.
LogTails ReadLogTails(Client& client, const std::vector<v1::Run>& runs) {
  constexpr std::size_t kMostTails = 3;
  constexpr std::int64_t kTailBytes = 2000;
  LogTails tails;
  for (const v1::Run& run : runs) {
    const bool unexplained = run.reason() == reason::kCrashed || run.reason() == reason::kError ||
                             run.reason() == reason::kSetupFailed;
    if (!unexplained || run.attempts().empty() || tails.size() == kMostTails) continue;
    const v1::Attempt& last = *run.attempts().rbegin();
    tails[{run.id()}] =
        client.ReadLog({run.id()}, last.number(), std::max<std::int64_t>(last.log_size() - kTailBytes, 0));
  }
  return tails;
}

}  // namespace

bool IsOver(const v1::Job& job) { return job.counts().queued() + job.counts().running() == 0; }

void Poll(const std::function<bool()>& look) {
  // Polling slows down to this, because the server may share its machine with the benchmark.
  constexpr Clock::duration kSlowest = 500ms;
  Clock::time_point last_answer = Clock::now();
  for (Clock::duration pause = 25ms;; pause = std::min(pause * 2, kSlowest)) {
    try {
      if (look()) return;
      last_answer = Clock::now();
    } catch (const Error& error) {
      if (error.kind() != Error::Kind::kUnavailable) throw;
      if (Clock::now() - last_answer > 1min)
        throw Unavailable("{}; the job is safe, and goes on when it is back", error.what());
    }
    std::this_thread::sleep_for(pause);
  }
}

std::optional<v1::Job> AwaitJob(Client& client, JobId job, OnInterrupt on_interrupt) {
  v1::GetJobResponse state = client.GetJob(job);
  ProgressView view;
  bool detached = false;
  bool cancel = false;
  Clock::time_point last_at_work = Clock::now();
  if (interrupted == 0) CatchOneInterrupt();
  Poll([&] {
    if (interrupted != 0) {
      interrupted = 0;
      view.Erase();
      const char choice = on_interrupt == OnInterrupt::kCancel ? AskWhatToDo(job) : 'd';
      if (choice == 'w') CatchOneInterrupt();
      if (choice == 'c') PrintMessage(fmt::format("Cancelling job {}.", job.value));
      cancel = choice == 'c';
      detached = choice == 'd';
      if (detached) return true;
    }
    try {
      if (cancel) client.CancelJob(job);
      cancel = false;
      state = client.GetJob(job);
    } catch (const Error& error) {
      view.ShowError(error.what());
      throw;
    }
    view.Show(state);
    if (!IsOver(state.job())) last_at_work = Clock::now();
    return IsOver(state.job()) && (std::ranges::all_of(state.job().rentals(), HasEnded) ||
                                   Clock::now() - last_at_work > kTimeToConfirmEnd);
  });
  view.Erase();
  std::signal(SIGINT, SIG_DFL);
  if (!detached) return state.job();
  PrintMessage(fmt::format("Job {0} goes on. Follow it with `regatta wait {0}`.", job.value));
  return std::nullopt;
}

int FollowJob(Client& client, JobId job, const Globals& globals, OnInterrupt on_interrupt,
              bool fail_if_skipped) {
  const std::optional<v1::Job> over = AwaitJob(client, job, on_interrupt);
  if (over || globals.json) PrintJob(client, job, globals);
  if (!over) return kInterrupted;
  const v1::Job::Counts& counts = over->counts();
  if (counts.failed() + counts.cancelled() > 0) return 1;
  if (counts.succeeded() == 0) {
    PrintMessage(fmt::format("NOTHING RAN: every run of job {} was skipped.{}", job.value,
                             fail_if_skipped ? "" : " --fail-if-skipped makes that exit with 1."));
  } else if (fail_if_skipped && counts.skipped() > 0) {
    PrintMessage(fmt::format("Job {} skipped {}.", job.value, Count(counts.skipped(), "run")));
  }
  return fail_if_skipped && counts.skipped() > 0 ? 1 : 0;
}

void AddFailIfSkippedFlag(CLI::App& command, bool& value) {
  CLI::Option* flag = command.add_flag("--fail-if-skipped", value, "Exit with 1 if any run is skipped");
  if (CLI::Option* detach = command.get_option_no_throw("--detach")) flag->excludes(detach);
}

JobId StartJob(Client& client, const v1::JobSpec& spec) {
  // Before submitting, so that Ctrl-C cannot leave a job running that the user has not seen.
  CatchOneInterrupt();
  return {client.SubmitJob(spec).id()};
}

int SubmitJob(Client& client, const v1::JobSpec& spec, const Globals& globals, bool detach,
              bool fail_if_skipped) {
  const JobId job = StartJob(client, spec);
  if (!detach) return FollowJob(client, job, globals, OnInterrupt::kCancel, fail_if_skipped);
  PrintMessage(fmt::format("Submitted job {0}. Follow it with `regatta wait {0}`.", job.value));
  globals.json ? PrintJob(client, job, globals) : Print(std::to_string(job.value) + "\n");
  if (!globals.json) PrintLink(client, JobPage(job.value));
  return 0;
}

void PrintJob(Client& client, JobId job, const Globals& globals, PrintOptions options) {
  const v1::Job summary = client.GetJob(job).job();
  const std::vector<v1::Run> runs = client.ListRuns(job);
  if (globals.json) {
    RawData raw_data;
    for (const v1::Run& run : runs) {
      if (options.steps && run.has_result()) raw_data.steps[{run.id()}] = client.GetSteps({run.id()}).steps();
      if (options.telemetry) raw_data.telemetry[{run.id()}] = client.GetTelemetry({run.id()});
    }
    Print(JobJson(summary, runs, raw_data));
    return;
  }
  Print(RenderJob(summary, runs, ReadLogTails(client, runs), StandardOutput()));
  for (const v1::Run& run : runs) {
    if (options.details) {
      Print(RenderRun(run, StandardOutput()));
    } else if (runs.size() == 1) {
      Print(RenderEpochs(run, StandardOutput()));
    }
    if (options.telemetry || options.details || (options.few_curves && runs.size() <= kFewRuns)) {
      Print(RenderCurves(run, client.GetTelemetry({run.id()}), StandardOutput()));
    }
    Print(RenderCostCentres(run, StandardOutput()));
  }
  PrintLink(client, JobPage(job.value));
}

}  // namespace regatta
