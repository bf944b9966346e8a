// A Slurm cluster, on which a machine is a batch job that has one node.

#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <re2/re2.h>

#include <set>

#include "base/error.h"
#include "core/rentals/providers/provider_kind.h"

namespace regatta {
namespace {

std::vector<std::string> LaunchOnSlurm(const LaunchOrder& order, const std::string& file) {
  Params settings = order.settings;
  settings.insert({{"partition", order.rental.type()}, {"output", "/dev/null"}});
  // Slurm would round the time up. Without --export, the job would get the server's variables.
  std::vector<std::string> argv = {
      "sbatch",
      "--parsable",
      "--job-name=" + order.rental.launch_name(),
      fmt::format("--time={}", std::max<std::int64_t>(order.rental.seconds() / 60, 1)),
      "--no-requeue",
      "--nodes=1",
      "--export=NONE",
      "--chdir=/tmp"};
  if (Lookup(settings, "exclusive") != "no") argv.insert(argv.end(), {"--exclusive", "--mem=0"});
  for (const std::string key : {"partition", "gpus", "constraint", "account", "qos", "output"})
    AddSettingAsOption(settings, key, "--" + key, argv);
  AddSettingAsOption(settings, "cpus", "--cpus-per-task", argv);
  AddSettingAsOption(settings, "memory", "--mem", argv);
  argv.push_back(file);
  return argv;
}

std::optional<Ending> ReadSlurmRefusal(std::string_view output) {
  // After one of these, the controller may have the job all the same.
  static const RE2 kLostAnswer("(?i)timed out|unable to contact|zero bytes|communication|connection",
                               RE2::Latin1);
  if (!absl::StrContains(output, "sbatch: error:") || RE2::PartialMatch(output, kLostAnswer))
    return std::nullopt;
  const bool over_limit = absl::StrContains(output, "violates accounting/QOS policy");
  return Ending{over_limit ? rental_reason::kQuota : rental_reason::kRefused, SummarizeOutput(output)};
}

// [[DAYS-]HOURS:]MINUTES:SECONDS. Absent for `INVALID`, which a skewed clock gives.
std::optional<std::chrono::seconds> ReadSlurmTime(std::string_view text) {
  static const RE2 kTime(R"((?:(?:(\d{1,5})-)?(\d\d?):)?(\d\d?):(\d\d))");
  std::optional<int> days;
  std::optional<int> hours;
  int minutes = 0;
  int seconds = 0;
  if (!RE2::FullMatch(text, kTime, &days, &hours, &minutes, &seconds)) return std::nullopt;
  return std::chrono::days(days.value_or(0)) + std::chrono::hours(hours.value_or(0)) +
         std::chrono::minutes(minutes) + std::chrono::seconds(seconds);
}

void ReadSlurmState(const std::string& state, const std::string& why, ListedMachine& machine) {
  static const std::set<std::string> kEnded = {"COMPLETED", "CANCELLED", "FAILED",
                                               "TIMEOUT",   "BOOT_FAIL", "NODE_FAIL",
                                               "DEADLINE",  "PREEMPTED", "OUT_OF_MEMORY"};
  // A job that waits for one of these would wait for ever.
  static const RE2 kNeverStarts(
      R"(Partition(Time|Node)Limit|PartitionConfig|BadConstraints|Invalid\w+|\w+Max\w+PerJob\w*)");
  if (state == "PENDING") {
    machine.state = ListedMachine::State::kQueued;
    machine.waits_for = why == "None" ? "" : why;
    if (RE2::FullMatch(why, kNeverStarts)) {
      machine.ending = {rental_reason::kRefused,
                        fmt::format("Slurm would never start the job, because of {}{}", why,
                                    absl::StrContains(why, "Time") || absl::StrContains(why, "Wall")
                                        ? ". Give the provider a max_time that Slurm allows"
                                        : "")};
    }
  } else if (state == "COMPLETING") {
    machine.state = ListedMachine::State::kStopped;
  } else if (kEnded.contains(state)) {
    machine.state = ListedMachine::State::kEnded;
    if (state != "COMPLETED" && state != "FAILED" && state != "TIMEOUT")
      machine.ending = {rental_reason::kInterrupted, "Slurm ended the job as " + state};
  }
}

std::vector<ListedMachine> ReadSlurmList(std::string_view output, const std::string& tag) {
  // The header shows that this is a list, even if it is empty. Other jobs' names may hold anything.
  static const RE2 kJob(R"((\d+)\|([\w-]+)\|([A-Z_]+)\|([^|]*)\|(.*))", RE2::Latin1);
  if (!absl::StrContains(output, "JOBID|NAME|STATE|"))
    throw Failed("`squeue` printed no list of jobs: {}", SummarizeOutput(output));
  std::vector<ListedMachine> machines;
  for (const std::string_view line : absl::StrSplit(output, '\n')) {
    ListedMachine machine;
    std::string state;
    std::string used;
    std::string why;
    if (!RE2::FullMatch(line, kJob, &machine.id, &machine.name, &state, &used, &why) ||
        !HasInstallationTag(machine.name, tag))
      continue;
    ReadSlurmState(state, SummarizeOutput(why), machine);
    if (machine.state != ListedMachine::State::kQueued) machine.used = ReadSlurmTime(used);
    machines.push_back(std::move(machine));
  }
  return machines;
}

}  // namespace

const ProviderKind& SlurmKind() {
  static const ProviderKind kKind{
      .name = "slurm",
      .keys = {"partition", "gpus", "constraint", "account", "qos", "exclusive", "cpus", "memory", "output"},
      .is_cloud = false,
      // Slurm looks at its limits twice a minute, and then gives a job half a minute to end.
      .margin = std::chrono::minutes(2),
      .launch_leases = 10,
      .launch_file = [](const LaunchOrder& order) { return order.script; },
      .launch = LaunchOnSlurm,
      .read_refusal = ReadSlurmRefusal,
      .list = [](const Params&, const std::string&) -> std::vector<std::string> {
        return {"squeue", "--me", "--all", "--states=all", "--format=%i|%j|%T|%M|%r"};
      },
      .read_list = ReadSlurmList,
      .terminate = [](const Params&, const ListedMachine& machine) -> std::vector<std::string> {
        return {"scancel", machine.id};
      }};
  return kKind;
}

}  // namespace regatta
